// Package preview works out what a change would do, by asking the manager's own rules before and after it.
package preview

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/espalier-k8s/espalier/internal/cli/survey"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// Change is the world as it would be.
type Change struct {
	Graph tree.Graph
	// Rules are those of the kinds to compare. Their objects must have been read.
	Rules []propagate.Rule
	// Namespaces are all that the change can touch.
	Namespaces []string
	// Deleted are those that would go, and Orphaned their children that stay.
	Deleted, Orphaned []string
}

// Effects are what a change does.
type Effects struct {
	Parents            []ParentChange   `json:"parents,omitempty"`
	DeletedNamespaces  []string         `json:"deletedNamespaces,omitempty"`
	OrphanedNamespaces []string         `json:"orphanedNamespaces,omitempty"`
	AccessGained       []Access         `json:"accessGained,omitempty"`
	AccessLost         []Access         `json:"accessLost,omitempty"`
	Objects            []ObjectChange   `json:"objects,omitempty"`
	Labels             []MetadataChange `json:"labels,omitempty"`
	Annotations        []MetadataChange `json:"annotations,omitempty"`
}

// ParentChange is a namespace's new place. An empty parent stands for none.
type ParentChange struct {
	Namespace string `json:"namespace"`
	From      string `json:"from"`
	To        string `json:"to"`
}

// ObjectChange is an object that comes, goes, changes or collides.
type ObjectChange struct {
	Namespace string           `json:"namespace"`
	Kind      string           `json:"kind"`
	Name      string           `json:"name"`
	Action    propagate.Action `json:"action"`
	// From is where it would come from, or for a deletion where it came from.
	From string `json:"from"`
}

// MetadataChange is a label or annotation of a namespace. A nil value stands for its absence.
type MetadataChange struct {
	Namespace string  `json:"namespace"`
	Key       string  `json:"key"`
	From      *string `json:"from,omitempty"`
	To        *string `json:"to,omitempty"`
}

// Compute compares the snapshot with the change.
func Compute(now *survey.Snapshot, change Change) (Effects, error) {
	effects := Effects{DeletedNamespaces: change.Deleted, OrphanedNamespaces: change.Orphaned}
	for _, name := range change.Namespaces {
		before := propagate.To(now.Settings.Trace(now, name))
		if !before.Self().Active() {
			continue
		}
		if !change.Graph.Node(name).Exists() {
			effects.AccessLost = append(effects.AccessLost, difference(accessThrough(name, bindingsIn(now, name)), nil)...)
			continue
		}
		after := propagate.To(now.Settings.Trace(change.Graph, name))
		if from, to := before.Self().Parent(), after.Self().Parent(); from != to {
			effects.Parents = append(effects.Parents, ParentChange{Namespace: name, From: from, To: to})
		}
		was, will := before.Metadata(), after.Metadata()
		effects.Labels = append(effects.Labels, compareMetadata(name, was.Labels, will.Labels)...)
		effects.Annotations = append(effects.Annotations, compareMetadata(name, was.Annotations, will.Annotations)...)

		var steps []propagate.Step
		for _, rule := range change.Rules {
			// What is pending or stuck already is not the change's doing.
			pending := sets.New[ObjectChange]()
			for _, step := range now.Plan(now, before, propagate.RuleFor(now.Rules, rule.Kind)) {
				pending.Insert(describe(name, step))
			}
			for _, step := range now.Plan(change.Graph, after, rule) {
				if object := describe(name, step); !pending.Has(object) {
					steps, effects.Objects = append(steps, step), append(effects.Objects, object)
				}
			}
		}
		if err := effects.addAccess(now, name, steps); err != nil {
			return effects, err
		}
	}
	return effects, nil
}

// Source names where a placed object comes from: a namespace, an add-on or the quotas.
func Source(origin propagate.Origin) string {
	switch origin.Mark {
	case propagate.MarkAddon:
		return "add-on " + origin.Name
	case propagate.MarkQuota:
		return "hierarchical quotas"
	default:
		return origin.Name
	}
}

func describe(namespace string, step propagate.Step) ObjectChange {
	change := ObjectChange{Namespace: namespace, Kind: step.Kind.Name, Name: step.Name, Action: step.Action}
	if step.Want != nil {
		change.From = Source(step.Want.Origin)
	} else {
		change.From = Source(step.Have.Origin)
	}
	return change
}

// compareMetadata leaves out this API's own keys, which only restate the place in the tree.
func compareMetadata(namespace string, before, after map[string]string) []MetadataChange {
	either := maps.Clone(before)
	maps.Copy(either, after)
	var changes []MetadataChange
	for _, key := range slices.Sorted(maps.Keys(either)) {
		from, had := before[key]
		to, has := after[key]
		if tree.OwnKey(key) || had == has && from == to {
			continue
		}
		change := MetadataChange{Namespace: namespace, Key: key}
		if had {
			change.From = &from
		}
		if has {
			change.To = &to
		}
		changes = append(changes, change)
	}
	return changes
}
