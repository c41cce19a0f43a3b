package main

import (
	"cmp"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// networkPolicy admits traffic from one namespace. The API server fills in its port's protocol.
func networkPolicy(name, from string) *networkingv1.NetworkPolicy {
	return &networkingv1.NetworkPolicy{
		TypeMeta: metav1.TypeMeta{APIVersion: "networking.k8s.io/v1", Kind: "NetworkPolicy"}, ObjectMeta: e2e.Meta("", name),
		Spec: networkingv1.NetworkPolicySpec{Ingress: []networkingv1.NetworkPolicyIngressRule{{
			From:  []networkingv1.NetworkPolicyPeer{{NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: from}}}},
			Ports: []networkingv1.NetworkPolicyPort{{Port: new(intstr.FromInt(80))}},
		}}},
	}
}

// policyAddon places a NetworkPolicy that is different in each namespace.
func policyAddon(name string, targets api.AddonTargets) *api.Addon {
	// A NetworkPolicy always encodes.
	manifest, _ := json.Marshal(networkPolicy(name, "$(NAMESPACE)"))
	return &api.Addon{ObjectMeta: e2e.Meta("", name), Spec: api.AddonSpec{Targets: targets, Objects: []runtime.RawExtension{{Raw: manifest}}}}
}

func rightsAddon(name string, targets api.AddonTargets) *api.Addon {
	return &api.Addon{ObjectMeta: e2e.Meta("", name), Spec: api.AddonSpec{
		Targets: targets, Home: &api.AddonHome{Namespace: "tools"}, Rules: []rbacv1.PolicyRule{e2e.Rule("", "pods", "get")},
	}}
}

func subtree(root string) api.AddonTargets { return api.AddonTargets{Subtrees: []string{root}} }

// addons enables and edits add-ons. It leaves one in place, so that the failovers after it have objects to look at.
func (l *lab) addons() error {
	// enable returns the floors that it takes to place objects like these in each target, and deletes the add-on again.
	enable := func(addon *api.Addon, name string, like ...client.Object) (float64, error) {
		floor, err := l.floor(orgSize, like...)
		took, errOn := l.timeUntil(placed(name), len(like)*orgSize, func() error { return l.Admin.Create(l.ctx, addon) })
		if err := cmp.Or(err, errOn); err != nil {
			return 0, err
		}
		_, err = l.timeUntil(removed(name), len(like)*orgSize, func() error { return l.Admin.Delete(l.ctx, addon) })
		return took / floor.create, err
	}
	if err := l.row("floors to enable an add-on with an object in 1,100 namespaces", 1.5, func(int) (float64, error) {
		name := e2e.Name("policy")
		return enable(policyAddon(name, subtree("org")), name, networkPolicy(name, "org"))
	}); err != nil {
		return err
	}
	if err := l.row("floors to enable an add-on with rights in 1,100 namespaces", 1.5, func(int) (float64, error) {
		name := e2e.Name("tool")
		return enable(rightsAddon(name, subtree("org")), "hnc-addon:"+name, role("", ""), binding("", ""))
	}); err != nil {
		return err
	}
	addon := policyAddon("isolation", subtree("org"))
	if _, err := l.timeUntil(placed(addon.Name), orgSize, func() error { return l.Admin.Create(l.ctx, addon) }); err != nil {
		return err
	}
	// The limit leaves room for the admission of the edit, the add-on's status and the leases.
	return l.row("requests for each target when an add-on's object is edited", 1.05, func(round int) (float64, error) {
		patch := fmt.Appendf(nil, `[{"op":"replace","path":"/spec/objects/0/spec/ingress/0/ports/0/port","value":%d}]`, 81+round)
		work, err := l.workOf(func() error {
			_, err := l.timeUntil(edited(addon.Name), orgSize, func() error { return l.Admin.Patch(l.ctx, addon, client.RawPatch(types.JSONPatchType, patch)) })
			return err
		})
		return float64(work.Reads+work.Writes) / orgSize, err
	})
}
