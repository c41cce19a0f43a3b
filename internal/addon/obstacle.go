package addon

import (
	"errors"
	"fmt"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// Obstacle is what keeps the add-on as a whole from being ready, or nil.
func (a *Addon) Obstacle(cluster Cluster) *tree.Problem {
	if len(a.Problems) > 0 {
		return &tree.Problem{Type: api.ConditionReady, Reason: api.ReasonInvalidSpec, Message: a.Problems.ToAggregate().Error()}
	}
	for _, kind := range a.Kinds() {
		if _, err := Resolve(cluster, kind); err != nil && !errors.Is(err, ErrPending) {
			return &tree.Problem{Type: api.ConditionReady, Reason: api.ReasonKindUnavailable, Message: fmt.Sprintf("Cannot place a %s: %v", kind.Kind, err)}
		}
	}
	return a.HomeObstacle(cluster)
}

// HomeObstacle is why the home is not as the spec describes it, or nil.
func (a *Addon) HomeObstacle(cluster Cluster) *tree.Problem {
	home := a.Spec.Home
	if home == nil || cluster.Writable(home.Namespace) {
		return a.HomeProblem(cluster)
	}
	var remedy string
	switch {
	case !cluster.Node(home.Namespace).Exists():
		remedy = fmt.Sprintf("create the namespace and its ServiceAccount %q yourself", a.AccountName())
	case a.AccountName() != defaultName && cluster.Object(propagate.ServiceAccounts(), home.Namespace, a.AccountName()) == nil:
		remedy = fmt.Sprintf("create the ServiceAccount %q there yourself", a.AccountName())
	case len(home.Rules) > 0:
		remedy = "grant spec.home.rules there yourself and leave them out of the Addon"
	default:
		return a.HomeProblem(cluster)
	}
	return &tree.Problem{Type: api.ConditionReady, Reason: api.ReasonHomeExcluded,
		Message: fmt.Sprintf("The home %q is an excluded namespace, where the manager may not write; choose another home, or %s", home.Namespace, remedy)}
}

// AccountNote is for whoever expects the spec's annotations on an account that is the user's own; otherwise "".
func (a *Addon) AccountNote(cluster Cluster) string {
	if a.Spec.Home == nil || len(a.Spec.Home.ServiceAccount.Annotations) == 0 {
		return ""
	}
	if held := cluster.Object(propagate.ServiceAccounts(), a.HomeName(), a.AccountName()); a.AccountName() != defaultName && (held == nil || held.Source == nil) {
		return ""
	}
	return fmt.Sprintf("The ServiceAccount %q in %q is not the add-on's own and is used as it is, so set its annotations yourself", a.AccountName(), a.HomeName())
}
