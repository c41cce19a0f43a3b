package controller

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
	"github.com/espalier-k8s/espalier/internal/work"
)

// Report is how propagation into a namespace last ended. Only the leader has reports.
type Report struct {
	// UID and Parent say which namespace, and in which place, the report is about.
	UID    types.UID
	Parent string
	// Waiting says what is still to come. If it is empty, the namespace has all that it inherits but for Failures.
	Waiting  string
	Failures []Failure
	// AddonRevision is that of the add-ons' supply that was planned from.
	AddonRevision uint64
}

// Failure is something that lastingly cannot be written.
type Failure struct {
	// Reason is that of the PropagationFailed condition.
	Reason  string
	Message string
	// Origin is zero when it is the namespace's own labels that cannot be written.
	Origin propagate.Origin
}

// Problems are the PropagationFailed conditions: one for each reason, quoting the first few failures.
func (r Report) Problems() []tree.Problem {
	const quoted = 5
	var problems []tree.Problem
	for _, reason := range []string{api.ReasonCollision, api.ReasonWriteRefused} {
		var messages []string
		for _, failure := range r.Failures {
			if failure.Reason == reason {
				messages = append(messages, failure.Message)
			}
		}
		if more := len(messages) - quoted; more > 0 {
			messages = append(messages[:quoted], fmt.Sprintf("and %d more", more))
		}
		if len(messages) > 0 {
			problems = append(problems, tree.Problem{Type: api.ConditionPropagationFailed, Reason: reason, Message: strings.Join(messages, "; ")})
		}
	}
	return problems
}

// Reports holds the latest report on each namespace. Only the leader has any.
type Reports struct {
	changes work.Topic[string]

	mu          sync.RWMutex
	byNamespace map[string]Report
}

// Get returns the namespace's report, unless the namespace has been replaced or moved since.
func (r *Reports) Get(node tree.Node) (Report, bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	report, found := r.byNamespace[node.Name]
	if !found || !node.Exists() || report.UID != node.Namespace.UID || report.Parent != node.Parent() {
		return Report{}, false
	}
	return report, true
}

// FailureCount returns the number of failures in all reports.
func (r *Reports) FailureCount() (count int) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, report := range r.byNamespace {
		count += len(report.Failures)
	}
	return count
}

// Set stores a namespace's report. The zero Report removes it.
func (r *Reports) Set(namespace string, report Report) {
	r.mu.Lock()
	old := r.byNamespace[namespace]
	if r.byNamespace == nil {
		r.byNamespace = map[string]Report{}
	}
	if r.byNamespace[namespace] = report; report.UID == "" {
		delete(r.byNamespace, namespace)
	}
	r.mu.Unlock()
	if old.UID != report.UID || old.Parent != report.Parent || old.Waiting != report.Waiting ||
		old.AddonRevision != report.AddonRevision || !slices.Equal(old.Failures, report.Failures) {
		r.changes.Publish(namespace)
	}
}
