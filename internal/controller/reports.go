package controller

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/rollout"
	"github.com/espalier-k8s/espalier/internal/tree"
	"github.com/espalier-k8s/espalier/internal/work"
)

// Report is how the latest rollout in a namespace ended.
type Report struct {
	rollout.Report

	// UID and Parent say which namespace the report is about, and where in the tree it was.
	UID    types.UID
	Parent string
	// AddonRevision is the revision of the add-ons that the plan was made from.
	AddonRevision uint64
	// TooLarge names the namespace's own sources that were stored past a limit, or is "".
	TooLarge string

	settled bool
}

// Problems returns the conditions of the namespace's HierarchyConfiguration.
func (r Report) Problems() []tree.Problem {
	problems := r.Report.Problems()
	if r.TooLarge != "" {
		problems = append(problems, tree.Problem{Type: api.ConditionBadConfiguration, Reason: api.ReasonTooLarge, Message: r.TooLarge})
	}
	return problems
}

// Reports holds the latest report on each namespace. Only the leader has any.
type Reports struct {
	changes, revisions work.Topic[string]

	mu          sync.RWMutex
	byNamespace map[string]Report
	// hierarchyErrors say why a namespace's HierarchyConfiguration cannot be written.
	hierarchyErrors sync.Map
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

// Settled reports whether a rollout in the namespace has ended with nothing left to wait for, under any parent.
func (r *Reports) Settled(node tree.Node) bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	report := r.byNamespace[node.Name]
	return report.UID == node.Namespace.UID && report.settled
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
	report.settled = report.Waiting == "" || old.settled && old.UID == report.UID
	if r.byNamespace == nil {
		r.byNamespace = map[string]Report{}
	}
	if r.byNamespace[namespace] = report; report.UID == "" {
		delete(r.byNamespace, namespace)
	}
	r.mu.Unlock()
	if old.UID != report.UID || old.Parent != report.Parent || old.Waiting != report.Waiting ||
		old.TooLarge != report.TooLarge || !slices.Equal(old.Failures, report.Failures) {
		r.changes.Publish(namespace)
	} else if old.AddonRevision != report.AddonRevision {
		r.revisions.Publish(namespace)
	}
}

// SetReady sets an object's Ready condition. It is true for the reason Ready, and for an add-on's reason Disabled.
func SetReady(conditions *[]metav1.Condition, generation int64, reason, message string) {
	status := metav1.ConditionFalse
	if reason == api.ReasonReady || reason == api.ReasonDisabled {
		status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(conditions, metav1.Condition{Type: api.ConditionReady, Status: status, Reason: reason, Message: tree.Clip(message), ObservedGeneration: generation})
}

// HierarchyError returns why the namespace's HierarchyConfiguration cannot be written, or nil.
func (r *Reports) HierarchyError(namespace string) error {
	stored, _ := r.hierarchyErrors.Load(namespace)
	err, _ := stored.(error)
	return err
}

// SetHierarchyError keeps the first error in a row, so that conditions do not churn. nil clears it.
func (r *Reports) SetHierarchyError(namespace string, err error) {
	if err == nil {
		r.hierarchyErrors.Delete(namespace)
	} else if _, known := r.hierarchyErrors.LoadOrStore(namespace, err); !known {
		r.changes.Publish(namespace)
	}
}
