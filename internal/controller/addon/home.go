package addon

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/espalier-k8s/espalier/internal/addon"
	"github.com/espalier-k8s/espalier/internal/tree"
	"github.com/espalier-k8s/espalier/internal/work"
)

// makeHomes creates the home namespaces that are missing. Espalier never deletes one.
func (c *Controller) makeHomes(ctx context.Context) (err error) {
	refusals := map[string]string{}
	for _, a := range c.registry.Set().All() {
		home := a.HomeName()
		if !a.On() || home == "" || len(a.Problems) > 0 || !a.Spec.Home.IsCreated() || !c.registry.Writable(home) || c.View.Node(home).Exists() {
			continue
		}
		failure := c.makeHome(ctx, a)
		if failure != nil && !work.Stale(failure) {
			refusals[home] = failure.Error()
		}
		err = errors.Join(err, failure)
	}
	if !maps.Equal(*c.homeErrors.Swap(&refusals), refusals) {
		c.queue.Add(work.Bulk, keyStatus)
	}
	return err
}

func (c *Controller) makeHome(ctx context.Context, a *addon.Addon) error {
	name := a.HomeName()
	// Read the Addon live, so that we do not create the home again for somebody who has just deleted both.
	if err := c.registry.addons.Refresh(ctx, "", a.Name); err != nil {
		return err
	}
	if stored := c.registry.addons.Get("", a.Name); stored == nil || stored.UID != a.UID || stored.Generation != a.Generation {
		return nil
	}
	if orphans := c.View.Children(name); len(orphans) > 0 {
		return fmt.Errorf("orphans (%s) name it as their parent, and would inherit from it; give them another, or create it yourself", strings.Join(orphans, ", "))
	}
	home := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelMetadataName: name}}}
	node := c.View.Node(name)
	node.Namespace = home
	return c.Write.CreateNamespace(ctx, c.View.Settings().Trace(tree.With(c.View, node), name))
}
