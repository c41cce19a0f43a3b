package soak

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/espalier-k8s/espalier/test/soak/model"
)

// checkOwnEntries holds that an account never lacks a pull secret that its user listed.
func checkOwnEntries(c change) error {
	account, is := c.after.(*corev1.ServiceAccount)
	if !is {
		return nil
	}
	for _, own := range splitList(account.Annotations[ownEntriesKey]) {
		if !slices.Contains(factOf(account).PullSecrets, own) {
			return fmt.Errorf("%s has lost its own entry %s", c.ref, own)
		}
	}
	return nil
}

// homeCopies hold that a copy from an add-on's home has only ever what its source has had, and stays whatever becomes of that source.
type homeCopies struct {
	// values are all that each source has held, by its name.
	values map[string][]string
	// kept are the copies in the namespaces that have stayed in place since the last rest, and in their add-on's subtrees.
	kept map[model.Ref]bool
}

func (h *homeCopies) expect(before, after *model.World) {
	wanted := after.SubtreeCopies()
	maps.DeleteFunc(h.kept, func(ref model.Ref, _ bool) bool {
		return !wanted[ref] || !slices.Equal(before.Path(ref.Namespace), after.Path(ref.Namespace))
	})
}

func (h *homeCopies) check(c change) error {
	switch {
	case !model.IsHomeSource(c.ref.Name):
	case !live(c.after) && h.kept[c.ref]:
		return fmt.Errorf("the copy %s was deleted, though its namespace is still a target", c.ref)
	case !live(c.after):
	case c.ref.Namespace == addonHome:
		h.values[c.ref.Name] = append(h.values[c.ref.Name], valueOf(c.after))
	case !slices.Contains(h.values[c.ref.Name], valueOf(c.after)):
		return fmt.Errorf("the copy %s holds %q, which its source never did", c.ref, valueOf(c.after))
	}
	return nil
}
