package preview

import (
	"cmp"
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/addon"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// RunAddons is Run for Addons that are created or changed.
func (d Flags) RunAddons(ctx context.Context, s *cmdutil.Session, answer error, proposed ...*api.Addon) error {
	return d.Run(ctx, s, answer, func(snap *snapshot.Snapshot) (Change, error) {
		return Change{Graph: snap}.WithAddons(ctx, snap, proposed...)
	})
}

// WithAddons returns the change with these Addons created or replaced too. An add-on can reach any namespace, so it sets
// Namespaces and Rules to all that the user may read. The Addons need only a name and a spec.
func (c Change) WithAddons(ctx context.Context, snap *snapshot.Snapshot, proposed ...*api.Addon) (Change, error) {
	stored, err := snap.StoredAddons(ctx)
	if err != nil {
		return c, err
	}
	if !snap.ListsNamespaces() {
		snap.Forbidden.Add("namespaces", snapshot.WholeCluster)
	}
	set := stored
	for _, object := range proposed {
		a := addon.Compile(asStored(object, set))
		set = set.With(a)
		if made, err := addHome(ctx, snap, c.Graph, a); err != nil {
			return c, err
		} else if made {
			c.addonNotes = append(c.addonNotes, fmt.Sprintf("%s gets the new namespace %s as its home", a.Name, a.HomeName()))
		}
	}
	if c.Namespaces, err = snap.IncludeSubtrees(ctx, snap.Names()...); err != nil {
		return c, err
	}
	if err := snap.UseAddons(ctx, stored); err != nil {
		return c, err
	}
	c.after = snap.Fork()
	if err := c.after.UseAddons(ctx, set); err != nil {
		return c, err
	}
	c.Rules = c.after.ActiveRules()
	return c, nil
}

// asStored gives an Addon what the server would keep or fill in: its switch, and its age, which decides conflicts.
func asStored(proposed *api.Addon, set addon.Set) *api.Addon {
	next := &api.Addon{ObjectMeta: metav1.ObjectMeta{Name: proposed.Name}}
	if old := set.Find(proposed.Name); old != nil {
		next = old.DeepCopy()
	} else if all := set.All(); len(all) > 0 {
		next.CreationTimestamp = metav1.NewTime(all[len(all)-1].CreationTimestamp.Add(time.Second))
	}
	enabled := cmp.Or(proposed.Spec.Enabled, next.Spec.Enabled)
	next.Spec = proposed.Spec
	next.Spec.Enabled = enabled
	return next
}

// addHome puts an empty namespace into the snapshot, if the manager would create it as the add-on's home.
// The add-on's rights depend on it.
func addHome(ctx context.Context, snap *snapshot.Snapshot, graph tree.Graph, a *addon.Addon) (made bool, err error) {
	home := a.HomeName()
	if !a.On() || home == "" || len(a.Problems) > 0 || !a.Spec.Home.IsCreated() || !snap.Writable(home) {
		return false, nil
	}
	if err := snap.Read(ctx, home); err != nil || snap.Hidden(home) || graph.Node(home).Exists() || len(graph.Children(home)) > 0 {
		return false, err
	}
	snap.SetNamespace(home, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: home, Labels: map[string]string{corev1.LabelMetadataName: home}}})
	return true, nil
}
