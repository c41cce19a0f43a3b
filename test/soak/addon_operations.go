package soak

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/soak/model"
)

// addonHome is outside the model: no tree holds it, and no add-on targets it.
const addonHome = "tools"

func (r *run) someAddon() model.Ref {
	return model.Ref{Resource: model.Addons, Name: oneOf(r, "ingress", "mesh", "scanner")}
}

func (r *run) setAddon() []request {
	ref := r.someAddon()
	addon, exists := r.world.Addons[ref.Name]
	switch {
	case exists && r.chance(4):
		addon.Disabled = !addon.Disabled
	case exists && r.chance(3):
		addon.Value = "v" + strconv.Itoa(r.sent+1)
	default:
		addon = model.Addon{
			Subtrees: r.someNamespaces(r.dice.IntN(3)), Exclude: r.someNamespaces(r.dice.IntN(2)),
			Match:    r.labels(oneOf(r, append(managedKeys(), plainKey)...)),
			LabelKey: "soak.example/" + ref.Name, Value: "v" + strconv.Itoa(r.sent+1), Home: oneOf(r, "", addonHome, addonHome),
		}
		addon.Copies = addon.Home != "" && !r.chance(3)
	}
	return []request{putAddon(ref.Name, addon)}
}

func putAddon(name string, addon model.Addon) request {
	ref := model.Ref{Resource: model.Addons, Name: name}
	return request{
		user: operator, ref: ref, detail: fmt.Sprintf("%+v", addon),
		write:  edit(func(object *api.Addon) { object.Spec = addonSpec(ref.Name, addon) }),
		effect: func(w *model.World) { w.Addons[ref.Name] = addon },
	}
}

func addonSpec(name string, addon model.Addon) api.AddonSpec {
	spec := api.AddonSpec{
		Enabled:         new(!addon.Disabled),
		Targets:         api.AddonTargets{Subtrees: addon.Subtrees, Exclude: addon.Exclude},
		NamespaceLabels: map[string]string{addon.LabelKey: "$(ROOT)"},
		Objects: []runtime.RawExtension{{Object: &corev1.ConfigMap{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}, ObjectMeta: metav1.ObjectMeta{Name: name},
			Data: map[string]string{valueKey: addon.Value + "@$(NAMESPACE)"},
		}}},
	}
	if len(addon.Match) > 0 {
		spec.Targets.NamespaceSelector = &metav1.LabelSelector{MatchLabels: addon.Match}
	}
	if addon.Home != "" {
		spec.Home, spec.Rules = &api.AddonHome{Namespace: addon.Home, ServiceAccount: api.AddonAccount{Name: name}}, readRule(addon.Value)
	}
	if addon.Copies {
		sources := model.HomeSources(name, addon.Home)
		spec.CopyFromHome = []api.AddonSource{{Kind: "Secret", Name: sources[0].Name}, {Kind: "ConfigMap", Name: sources[1].Name}}
	}
	return spec
}

func (r *run) deleteAddon() []request {
	ref := r.someAddon()
	if _, exists := r.world.Addons[ref.Name]; !exists {
		return nil
	}
	return []request{{
		user: operator, ref: ref, effect: func(w *model.World) { delete(w.Addons, ref.Name) },
	}}
}

// plantAddon starts the run with an add-on whose targets have copies from its home. The manager makes that home.
func (r *run) plantAddon(ctx context.Context) error {
	const name = "mesh"
	requests := []request{putAddon(name, model.Addon{
		Subtrees: []string{"north", "south"}, LabelKey: "soak.example/" + name, Value: "v0", Home: addonHome, Copies: true,
	})}
	for _, ref := range model.HomeSources(name, addonHome) {
		requests = append(requests, putHomeSource(ref, model.Source{Value: "v0", Pull: ref.Resource == model.Secrets}))
	}
	return r.insist(ctx, "prepare", requests...)
}

// changeHomeSource writes, rotates or deletes what an add-on copies.
func (r *run) changeHomeSource() []request {
	name, found := pick(r, slices.DeleteFunc(slices.Sorted(maps.Keys(r.world.Addons)), func(name string) bool { return !r.world.Addons[name].Copies }))
	if !found {
		return nil
	}
	ref := oneOf(r, model.HomeSources(name, addonHome)...)
	if _, exists := r.world.HomeSources[ref]; exists && r.chance(3) {
		return []request{{user: operator, ref: ref, effect: func(w *model.World) { delete(w.HomeSources, ref) }}}
	}
	return []request{putHomeSource(ref, model.Source{Value: "v" + strconv.Itoa(r.sent+1), Pull: r.pulls(ref)})}
}

func putHomeSource(ref model.Ref, source model.Source) request {
	q := putSource(operator, ref, source)
	q.effect = func(w *model.World) { w.HomeSources[ref] = source }
	return q
}
