package soak

import (
	"cmp"
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/espalier-k8s/espalier/test/e2e"
	"github.com/espalier-k8s/espalier/test/soak/model"
)

// checkLoss holds that a namespace, or an object that a user wrote, goes or changes only at a user's request.
func (w *witness) checkLoss(c change, before client.Object) error {
	if !live(before) || stampOf(before) == "" && c.ref.Resource != model.Namespaces || w.emptying(c.ref.Namespace) {
		return nil
	}
	switch {
	case !live(c.after) && !w.released[c.ref]:
		return fmt.Errorf("%s was deleted, and no user had asked for that", c.ref)
	case !live(c.after):
		delete(w.released, c.ref)
	case stampOf(before) != "" && stampOf(c.after) == "":
		return fmt.Errorf("%s, a user's own, was overwritten with %+v", c.ref, factOf(c.after))
	case stampOf(before) == stampOf(c.after) && valueOf(before) != "":
		if err := e2e.Equal(factOf(c.after), factOf(before)); err != nil {
			return fmt.Errorf("%s, a user's own, was changed by someone else %w", c.ref, err)
		}
	}
	return nil
}

func (w *witness) emptying(namespace string) bool {
	return namespace != "" && !live(w.objects[model.NamespaceRef(namespace)])
}

// checkIgnored holds that copies of an ignored kind are left alone.
func (w *witness) checkIgnored(c change, before client.Object) error {
	if w.ignored[c.ref.Resource] && originOf(cmp.Or(before, c.after)) != "" && !w.emptying(c.ref.Namespace) {
		return fmt.Errorf("the copy %s was written, though its kind is ignored", c.ref)
	}
	return nil
}

// checkRights holds that nobody inherits a right in a namespace from outside the ancestry that its tree labels show.
// A namespace has finished a move, at the earliest, when those labels change.
func (w *witness) checkRights(c change) error {
	name := c.ref.Namespace
	if c.ref.Resource == model.Namespaces {
		name = c.ref.Name
	} else if c.ref.Resource != model.RoleBindings {
		return nil
	}
	if w.emptying(name) {
		return nil
	}
	labels := w.objects[model.NamespaceRef(name)].GetLabels()
	for ref, object := range w.objects {
		binding, isBinding := object.(*rbacv1.RoleBinding)
		if !isBinding || ref.Namespace != name || originOf(binding) == "" || labels[model.TreeLabel(originOf(binding))] != "" {
			continue
		}
		for _, user := range subjectsOf(binding) {
			// A copy from the old root may keep those whom the new root's binding of that name has too.
			if !slices.ContainsFunc(rootsOf(user), func(root string) bool { return labels[model.TreeLabel(root)] != "" }) {
				return fmt.Errorf("%s holds a right outside her tree: %s comes from %s, and the namespace's labels are %v",
					user, ref, originOf(binding), labels)
			}
		}
	}
	return nil
}
