package addon

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/addon"
	"github.com/espalier-k8s/espalier/internal/controller"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// progress records how far the add-ons have got in each namespace. Until an add-on changes, only the namespaces that change are
// counted again, so a new namespace costs the same among five targets as among thousands.
type progress struct {
	revision uint64
	// behind are the namespaces that have no report for this revision yet.
	behind  sets.Set[string]
	tallies map[string]*tally
}

// tally is one add-on's progress. Its keys are namespaces.
type tally struct {
	targets  sets.Set[string]
	waiting  map[string]string
	failures map[string][]api.AddonFailure
}

// updateProgress counts the namespaces that have changed, and returns the snapshot that it used.
func (c *Controller) updateProgress() snapshot {
	c.mu.Lock()
	names, recount := c.dirty.UnsortedList(), c.recount
	c.dirty, c.recount = sets.New[string](), false
	c.mu.Unlock()
	current := c.registry.snapshot()
	if current.idle() {
		c.progress = progress{}
		return current
	}
	if recount || c.progress.revision != current.revision {
		c.progress, names = progress{revision: current.revision, behind: sets.New[string](), tallies: map[string]*tally{}}, c.View.Names()
		for _, a := range current.set.All() {
			c.progress.tallies[a.Name] = &tally{targets: sets.New[string](), waiting: map[string]string{}, failures: map[string][]api.AddonFailure{}}
		}
	}
	for _, name := range names {
		c.progress.count(c.Env, current, name)
	}
	return current
}

func (c progress) count(env *controller.Env, current snapshot, name string) {
	c.behind.Delete(name)
	for _, t := range c.tallies {
		t.targets.Delete(name)
		delete(t.waiting, name)
		delete(t.failures, name)
	}
	lineage := env.View.Trace(name)
	if !lineage.Self().Active() {
		return
	}
	fail := func(addon, reason, message string) {
		if t := c.tallies[addon]; t != nil {
			t.failures[name] = append(t.failures[name], api.AddonFailure{Namespace: name, Reason: reason, Message: tree.Clip(message)})
		}
	}
	outline := current.set.Outline(lineage, current)
	for _, targeting := range outline.Targeting {
		c.tallies[targeting].targets.Insert(name)
	}
	for _, conflict := range outline.Conflicts {
		fail(conflict.Addon, api.ReasonConflict, conflict.Message)
	}
	report, reported := env.Reports.Get(lineage.Self())
	if !reported || report.AddonRevision < current.revisionIn[name] {
		c.behind.Insert(name)
		return
	}
	for _, a := range current.set.All() {
		placesHere := slices.Contains(outline.Targeting, a.Name) || a.On() && a.HomeName() == name
		grantsHere := placesHere && slices.ContainsFunc(a.Kinds(), func(kind schema.GroupVersionKind) bool { return kind.Group == rbacv1.GroupName })
		if report.Waiting != "" && placesHere {
			c.tallies[a.Name].waiting[name] = report.Waiting
		}
		for _, failure := range report.Failures {
			// A failure without an origin is about the namespace's own labels.
			if failure.Origin == (propagate.Origin{Mark: propagate.MarkAddon, Name: a.Name}) || failure.BlocksGrants && grantsHere ||
				failure.Origin == (propagate.Origin{}) && len(a.Spec.NamespaceLabels) > 0 && a.Targets(addon.Consider(lineage)) {
				fail(a.Name, failure.Reason, failure.Message)
			}
		}
	}
}
