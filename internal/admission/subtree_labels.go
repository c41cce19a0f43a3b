package admission

import (
	"maps"
	"slices"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/addon"
)

// reservedName keeps a tenant from getting another subtree's labels, such as a looser Pod Security level, by taking its name.
func reservedName(f Facts, name string) Step {
	a := f.Addons.Set().Reserving(name)
	if a == nil {
		return Step{}
	}
	return operatorOnly(api.RefusalOperatorOnly, "the name %q is reserved, because the add-on %q treats that namespace differently from others", name, a.Name)
}

// subtreeSlips looks for new entries of spec.subtreeLabels that reach no namespace.
func (c addonChange) subtreeSlips(f Facts) Step {
	var found slips
	for _, name := range slices.Sorted(maps.Keys(c.proposed.Spec.SubtreeLabels)) {
		_, known := c.old.Spec.SubtreeLabels[name]
		switch lineage := f.trace(name); {
		case known:
		case !lineage.Self().Exists():
			found.add("spec.subtreeLabels[%s]: there is no such namespace; check the spelling, or create it", name)
		case !c.proposed.Targets(addon.Consider(lineage)):
			found.add("spec.subtreeLabels[%s]: the namespace is not a target, so it does not get these labels; check spec.targets", name)
		}
	}
	return found.step()
}
