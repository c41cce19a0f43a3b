package soak

import (
	"fmt"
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
	}
	return []request{{
		user: operator, ref: ref, detail: fmt.Sprintf("%+v", addon),
		write:  edit(func(object *api.Addon) { object.Spec = addonSpec(ref.Name, addon) }),
		effect: func(w *model.World) { w.Addons[ref.Name] = addon },
	}}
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
