package main

import (
	"cmp"
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/espalier-k8s/espalier/test/e2e"
)

// sources returns five Roles and five RoleBindings with names of their own.
func sources(namespace string) (objects []client.Object) {
	for range 5 {
		objects = append(objects, role(namespace, e2e.Name("source")), binding(namespace, e2e.Name("source")))
	}
	return objects
}

func role(namespace, name string) *rbacv1.Role {
	return &rbacv1.Role{ObjectMeta: e2e.Meta(namespace, name), Rules: []rbacv1.PolicyRule{e2e.Rule("", "pods", "get")}}
}

// fanOut returns the milliseconds until ten new sources have reached a tree of that size. It then takes them back.
// If beside is set, it runs for as long as the copies are being made.
func (l *lab) fanOut(root string, size int, beside func(context.Context) error) (float64, error) {
	objects := sources(root)
	everywhere := func(send func(client.Object) error, seen func(string) sighting) (err error) {
		for _, object := range objects {
			err = cmp.Or(err, send(object))
		}
		for _, object := range objects {
			if err == nil {
				err = l.seen.await(l.ctx, seen(object.GetName()), size)
			}
		}
		return err
	}
	ctx, stop := context.WithCancel(l.ctx)
	var other errgroup.Group
	if beside != nil {
		other.Go(func() error { return beside(ctx) })
	}
	took, err := milliseconds(func() error {
		return everywhere(func(object client.Object) error { return l.Admin.Create(l.ctx, object) }, placed)
	})
	stop()
	if err := cmp.Or(err, other.Wait()); err != nil {
		return 0, err
	}
	return took, everywhere(func(object client.Object) error { return l.Admin.Delete(l.ctx, object) }, removed)
}

// fanOuts compares a fan-out with its floor, in a small tree and in a large one.
func fanOuts(l *lab) error {
	for _, span := range [][2]int{{0, l.small}, {l.small, l.large}} {
		size := span[1]
		if err := l.widen("org", span[0], size); err != nil {
			return err
		}
		if err := l.row(fmt.Sprintf("floors for ten sources to reach %d namespaces", size), 1.4, func(int) (float64, error) {
			floor, err := l.floor(size, sources("")...)
			took, errFanOut := l.fanOut("org", size, nil)
			return took / floor.create, cmp.Or(err, errFanOut)
		}); err != nil {
			return err
		}
		peak, err := l.peakMiB()
		if err != nil {
			return err
		}
		l.limit(fmt.Sprintf("peak MiB with %d copies:", 10*size), peak, 128)
	}
	return l.anchorAdmission("org")
}

// anchorAdmission compares a wide parent with one that has a tenth of its children. They take turns, so that both meet the same noise.
func (l *lab) anchorAdmission(wide string) error {
	if err := cmp.Or(l.widen("tenth", 0, l.small), l.settle()); err != nil {
		return err
	}
	times := map[string][]float64{}
	for range 10 * samples {
		for _, parent := range []string{"tenth", wide} {
			took, err := milliseconds(func() error { return l.Admin.Create(l.ctx, e2e.Anchor(parent, "probe"), client.DryRunAll) })
			if err != nil {
				return err
			}
			times[parent] = append(times[parent], took)
		}
	}
	l.compare(fmt.Sprintf("ms to admit an anchor, beside %d -> %d others", l.small, l.large), middle(times["tenth"]), middle(times[wide]), 1.2)
	return nil
}
