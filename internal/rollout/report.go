package rollout

import (
	"slices"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// Report says what a namespace still lacks. If both fields are empty, it has all that it inherits.
type Report struct {
	// Waiting says what is still to come.
	Waiting  string
	Failures []Failure
}

// Failure is something that cannot be written, for a cause that is unlikely to pass by itself.
type Failure struct {
	// Reason is the reason of the PropagationFailed condition.
	Reason  string
	Message string
	// Origin is zero if it is the namespace's own labels that cannot be written.
	Origin propagate.Origin
	// BlocksGrants says that nobody gets new access to the namespace while this failure lasts.
	BlocksGrants bool
}

// FailureReasons lists the reasons that a Failure can have.
func FailureReasons() []string {
	return []string{api.ReasonCollision, api.ReasonWriteRefused, api.ReasonKindUnavailable}
}

func (r Report) blocksGrants() bool {
	return r.Waiting != "" || slices.ContainsFunc(r.Failures, func(f Failure) bool { return f.BlocksGrants })
}

// Message quotes the first few failures.
func (r Report) Message() string {
	messages := make([]string, len(r.Failures))
	for i, failure := range r.Failures {
		if messages[i] = failure.Message; failure.BlocksGrants {
			messages[i] = "New access waits for this: " + failure.Message
		}
	}
	return tree.Abridge(messages, 5, "; ")
}

// Problems returns the PropagationFailed conditions, one for each reason.
func (r Report) Problems() (problems []tree.Problem) {
	for _, reason := range FailureReasons() {
		if failures := slices.DeleteFunc(slices.Clone(r.Failures), func(f Failure) bool { return f.Reason != reason }); len(failures) > 0 {
			problems = append(problems, tree.Problem{Type: api.ConditionPropagationFailed, Reason: reason, Message: Report{Failures: failures}.Message()})
		}
	}
	return problems
}
