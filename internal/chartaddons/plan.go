// Package chartaddons decides how the stored Addons follow the add-ons in the chart's values, which reach the manager in a ConfigMap.
package chartaddons

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

// ConfigMapName is the ConfigMap, in the manager's namespace, that holds the add-ons of the values.
const ConfigMapName = "hnc-chart-addons"

// Reasons of the events on the ConfigMap.
const (
	// EventRefused says why an add-on does not follow its values.
	EventRefused api.EventReason = "CannotApplyAddon"
	// EventWarning passes on a warning of admission about an add-on that was applied.
	EventWarning api.EventReason = "AddonWarning"
)

// Change is what one add-on needs. Before is nil for a create, and After for a delete. If Err is set, both are nil.
type Change struct {
	Name          string
	Before, After *api.Addon
	// Err says why the add-on cannot follow its values.
	Err error
}

// Prefix starts every message about the add-on. It is the add-on's path in the values.
func (c Change) Prefix() string { return "addons." + c.Name + ": " }

// Plan lists the changes that bring the stored Addons in line. Deletions come last, so that a renamed add-on leaves no gap.
// It returns an error, and no changes, if it cannot tell which add-ons are wanted.
func Plan(source *corev1.ConfigMap, stored []api.Addon) ([]Change, error) {
	wanted, err := readSpecs(source)
	if err != nil {
		return nil, err
	}
	byName := map[string]*api.Addon{}
	for i := range stored {
		byName[stored[i].Name] = &stored[i]
	}
	var changes []Change
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		before := byName[name]
		switch after, err := follow(source, name, wanted[name], before); {
		case err != nil:
			changes = append(changes, Change{Name: name, Err: err})
		case after != nil:
			changes = append(changes, Change{Name: name, Before: before, After: after})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		a := byName[name]
		if _, kept := wanted[name]; !kept && a.DeletionTimestamp == nil && (Owned(a) || leftoverHook(source, a)) {
			changes = append(changes, Change{Name: name, Before: a})
		}
	}
	return changes, nil
}

// follow returns the next version of an Addon, or nil if the stored one is right.
func follow(source *corev1.ConfigMap, name string, values any, stored *api.Addon) (*api.Addon, error) {
	after := cmp.Or(stored, &api.Addon{}).DeepCopy()
	after.Name = name
	mark(source, after)
	switch {
	case stored == nil:
	case !Owned(stored) && !fromRelease1(source, stored):
		return nil, errors.New("an Addon of this name exists that the chart did not make, so it is left alone; delete it, or take the add-on out of the values")
	case stored.DeletionTimestamp != nil:
		return nil, errors.New("the Addon is being deleted, and is made again once it is gone; remove its finalizers")
	case !equality.Semantic.DeepEqual(stored.ObjectMeta, after.ObjectMeta):
		// The marks go first and alone. They keep Helm from deleting the Addon, so a bad spec must not hold them up.
		return after, nil
	}
	spec, err := decodeSpec(values)
	if err != nil {
		return nil, fmt.Errorf("%w; correct the values", err)
	}
	// The switch belongs to whoever disabled the add-on, so no upgrade turns it back on.
	spec.Enabled = after.Spec.Enabled
	if stored != nil && sameSpec(stored.Spec, spec) {
		return nil, nil
	}
	after.Spec = spec
	return after, nil
}
