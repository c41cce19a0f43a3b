// Package preview implements --dry-run. It applies the manager's own rules before and after a change, and prints the difference.
package preview

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// Change describes the cluster after a proposed change.
type Change struct {
	Graph tree.Graph
	// Rules are the rules after the change, for the kinds to compare. Their objects must have been read.
	Rules []propagate.Rule
	// Namespaces are those that the change can affect.
	Namespaces []string
	// Created are the namespaces that would be made. They are not among Namespaces.
	Created []string
	// Deleted are the namespaces that would be deleted, and Orphaned their children that would remain.
	Deleted, Orphaned []string

	// after is the snapshot with other add-ons, or nil if they stay as they are. WithAddons sets it, and addonNotes.
	after      *snapshot.Snapshot
	addonNotes []string
}

// Effects are what a change does.
type Effects struct {
	Parents            []ParentChange   `json:"parents,omitempty"`
	CreatedNamespaces  []string         `json:"createdNamespaces,omitempty"`
	DeletedNamespaces  []string         `json:"deletedNamespaces,omitempty"`
	OrphanedNamespaces []string         `json:"orphanedNamespaces,omitempty"`
	AccessGained       []Access         `json:"accessGained,omitempty"`
	AccessLost         []Access         `json:"accessLost,omitempty"`
	Objects            []ObjectChange   `json:"objects,omitempty"`
	Labels             []MetadataChange `json:"labels,omitempty"`
	Annotations        []MetadataChange `json:"annotations,omitempty"`
}

// ParentChange is a namespace that gets another parent. An empty name means no parent.
type ParentChange struct {
	Namespace string `json:"namespace"`
	From      string `json:"from"`
	To        string `json:"to"`
}

// ObjectChange is an object that would be created, updated or deleted, or that would collide.
type ObjectChange struct {
	Namespace string           `json:"namespace"`
	Kind      string           `json:"kind"`
	Name      string           `json:"name"`
	Action    propagate.Action `json:"action"`
	// From is where it would come from, or for a deletion where it came from.
	From string `json:"from"`
}

// MetadataChange is a changed label or annotation of a namespace. A nil value means that the key is absent.
type MetadataChange struct {
	Namespace string  `json:"namespace"`
	Key       string  `json:"key"`
	From      *string `json:"from,omitempty"`
	To        *string `json:"to,omitempty"`
}

// Compute compares the snapshot with the change.
func Compute(snap *snapshot.Snapshot, change Change) (Effects, error) {
	effects := Effects{CreatedNamespaces: change.Created, DeletedNamespaces: change.Deleted, OrphanedNamespaces: change.Orphaned}
	for _, name := range change.Created {
		if err := effects.addCreated(snap, change, name); err != nil {
			return effects, err
		}
	}
	changed := cmp.Or(change.after, snap)
	for _, name := range change.Namespaces {
		before := propagate.To(snap.Settings.Trace(snap, name))
		if !before.Self().Active() {
			continue
		}
		if !change.Graph.Node(name).Exists() {
			effects.AccessLost = append(effects.AccessLost, difference(accessThrough(name, bindingsIn(snap, name)), nil)...)
			continue
		}
		after := propagate.To(changed.Settings.Trace(change.Graph, name))
		if from, to := before.Self().Parent(), after.Self().Parent(); from != to {
			effects.Parents = append(effects.Parents, ParentChange{Namespace: name, From: from, To: to})
		}
		current, proposed := before.Metadata(), after.Metadata()
		effects.Labels = append(effects.Labels, CompareMetadata(name, current.Labels, proposed.Labels)...)
		effects.Annotations = append(effects.Annotations, CompareMetadata(name, current.Annotations, proposed.Annotations)...)

		var steps []propagate.Step
		for _, rule := range change.Rules {
			// Leave out steps that are already pending, since the change does not cause them.
			// An object with a field that the API server fills in always seems pending, so compare the content too.
			pending := map[ObjectChange]propagate.Digest{}
			for _, step := range snap.Plan(snap, before, propagate.RuleFor(snap.Rules, rule.Kind)) {
				pending[objectChange(name, step)] = wantedDigest(step)
			}
			for _, step := range changed.Plan(change.Graph, after, rule) {
				object := objectChange(name, step)
				if digest, isPending := pending[object]; !isPending || digest != wantedDigest(step) {
					steps, effects.Objects = append(steps, step), append(effects.Objects, object)
				}
			}
		}
		if err := effects.addAccess(snap, name, steps); err != nil {
			return effects, err
		}
	}
	return effects, nil
}

func wantedDigest(step propagate.Step) propagate.Digest {
	return cmp.Or(step.Want, &propagate.Want{}).Digest
}

// addCreated adds all that a new namespace would inherit.
func (e *Effects) addCreated(snap *snapshot.Snapshot, change Change, name string) error {
	to := propagate.To(snap.Settings.Trace(change.Graph, name))
	e.Labels = append(e.Labels, CompareMetadata(name, map[string]string{corev1.LabelMetadataName: name}, to.Metadata().Labels)...)
	e.Annotations = append(e.Annotations, CompareMetadata(name, nil, to.Metadata().Annotations)...)
	var steps []propagate.Step
	for _, rule := range change.Rules {
		steps = append(steps, snap.Plan(change.Graph, to, rule)...)
	}
	e.Objects = append(e.Objects, cmdutil.Map(steps, func(step propagate.Step) ObjectChange { return objectChange(name, step) })...)
	return e.addAccess(snap, name, steps)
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

func objectChange(namespace string, step propagate.Step) ObjectChange {
	return ObjectChange{Namespace: namespace, Kind: step.Kind.Name, Name: step.Name, Action: step.Action, From: Source(step.Origin())}
}

// CompareMetadata lists the changed keys, sorted. It skips Espalier's own keys, which only repeat the place in the tree.
func CompareMetadata(namespace string, before, after map[string]string) []MetadataChange {
	var changes []MetadataChange
	for _, key := range slices.Sorted(maps.Keys(labels.Merge(before, after))) {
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

// Access is a role that a subject has in a namespace, through one or more RoleBindings.
type Access struct {
	Namespace string `json:"namespace"`
	// Subject is like "User/ana" or "ServiceAccount/shop/deployer".
	Subject string `json:"subject"`
	// Role is like "ClusterRole/admin".
	Role string `json:"role"`
	// RoleChanges is true if the subject stays bound to the role, and gains or loses rights because its rules change.
	RoleChanges bool `json:"roleChanges,omitempty"`
}

func (e *Effects) addAccess(snap *snapshot.Snapshot, namespace string, steps []propagate.Step) error {
	bindings := bindingsIn(snap, namespace)
	before := accessThrough(namespace, bindings)
	for _, step := range steps {
		switch {
		case step.Kind != propagate.RoleBindings():
		case step.Want == nil:
			delete(bindings, step.Name)
		case step.Want.Source != nil:
			bindings[step.Name] = snap.Binding(step.Want.Source)
		default:
			bindings[step.Name] = &rbacv1.RoleBinding{}
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(step.Want.Body.Object, bindings[step.Name]); err != nil {
				return err
			}
		}
	}
	after := accessThrough(namespace, bindings)
	e.AccessGained = append(e.AccessGained, difference(after, before)...)
	e.AccessLost = append(e.AccessLost, difference(before, after)...)
	e.addRoleChanges(snap, steps, before.Intersection(after))
	return nil
}

func bindingsIn(snap *snapshot.Snapshot, namespace string) map[string]*rbacv1.RoleBinding {
	bindings := map[string]*rbacv1.RoleBinding{}
	for object := range snap.Objects(propagate.RoleBindings()).In(namespace) {
		bindings[object.Name] = snap.Binding(object)
	}
	return bindings
}

func accessThrough(namespace string, bindings map[string]*rbacv1.RoleBinding) sets.Set[Access] {
	held := sets.New[Access]()
	for _, binding := range bindings {
		maps.Copy(held, AccessThrough(namespace, binding))
	}
	return held
}

// AccessThrough returns what a RoleBinding, or its copy, gives in a namespace.
func AccessThrough(namespace string, binding *rbacv1.RoleBinding) sets.Set[Access] {
	held := sets.New[Access]()
	for _, subject := range binding.Subjects {
		name := subject.Name
		if subject.Kind == rbacv1.ServiceAccountKind {
			name = cmp.Or(subject.Namespace, namespace) + "/" + name
		}
		held.Insert(Access{Namespace: namespace, Subject: subject.Kind + "/" + name, Role: binding.RoleRef.Kind + "/" + binding.RoleRef.Name})
	}
	return held
}

func difference(all, less sets.Set[Access]) []Access {
	rest := all.Difference(less).UnsortedList()
	slices.SortFunc(rest, func(a, b Access) int { return cmp.Or(cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Role, b.Role)) })
	return rest
}
