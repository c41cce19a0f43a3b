package soak

import (
	"cmp"
	"errors"
	"io"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/espalier-k8s/espalier/test/e2e"
	"github.com/espalier-k8s/espalier/test/soak/model"
)

func stored(ref model.Ref, stamp string, write func(client.Object)) change {
	object := named(ref)
	write(object)
	object.SetAnnotations(model.Labels{stampKey: stamp})
	return change{ref: ref, after: object}
}

func placed(name, root string) change {
	return stored(model.NamespaceRef(name), "", func(o client.Object) { o.SetLabels(model.Labels{model.TreeLabel(root): "1"}) })
}

func holding(ref model.Ref, stamp, value string, labels model.Labels) change {
	return stored(ref, stamp, func(o client.Object) { fill(o, model.Source{Value: value, Labels: labels}) })
}

func pod(namespace, name string) change {
	return stored(model.Ref{Resource: model.Pods, Namespace: namespace, Name: name}, "1",
		edit(func(pod *corev1.Pod) { pod.Spec.Containers = []corev1.Container{{}} }))
}

func counted(namespace string, pods int64) change {
	return stored(model.BackingRef(namespace), "", edit(func(quota *corev1.ResourceQuota) {
		quota.Status.Used = corev1.ResourceList{corev1.ResourcePods: *resource.NewQuantity(pods, resource.DecimalSI)}
	}))
}

func account(own string, entries ...string) change {
	object := e2e.Account("a", "app", entries...)
	object.Annotations = model.Labels{ownEntriesKey: own}
	return change{ref: model.Ref{Resource: model.Accounts, Namespace: "a", Name: "app"}, after: object}
}

// A healthy manager never trips the witness, so these made-up histories show that each of its checks can fail.
func TestWitnessTellsBrokenPromisesFromKeptOnes(t *testing.T) {
	own := model.Ref{Resource: model.ConfigMaps, Namespace: "a", Name: "own"}
	secret := model.Ref{Resource: model.Secrets, Namespace: "a", Name: "token"}
	fromNorth := model.Labels{model.InheritedFrom: "north"}
	world := model.NewWorld()
	world.Namespaces = map[string]model.Namespace{"north": {}, "a": {Parent: "north"}, "b": {Parent: "north"}}
	world.Quotas[model.Ref{Resource: model.Quotas, Namespace: "north", Name: "budget"}] = model.Usage{Pods: 1}
	world.Rules[model.Secrets] = model.Rule{Mode: model.Ignore}
	world.Addons["mesh"] = model.Addon{Subtrees: []string{"b"}, Home: addonHome, Copies: true}
	bundle := func(namespace string) model.Ref { return model.HomeSources("mesh", namespace)[1] }
	copied := func(namespace, value string) []change {
		return []change{holding(bundle(addonHome), "1", "v1", nil), holding(bundle(namespace), "", value, nil)}
	}
	anchor, oldAnchor := model.AnchorRef("north", "a"), model.AnchorRef("b", "a")
	deleting := func(ref model.Ref, protected bool) []change {
		nothing := func(client.Object) {}
		return []change{subnamespace("a", "north"), stored(anchor, "", nothing), stored(oldAnchor, "", nothing), protection("a", protected), {ref: ref}}
	}

	for name, test := range map[string]struct {
		released []model.Ref
		changes  []change
		broken   string
	}{
		"namespace lost":       {changes: []change{{ref: model.NamespaceRef("a")}}, broken: "namespaces a was deleted"},
		"namespace given up":   {released: []model.Ref{model.NamespaceRef("a")}, changes: []change{{ref: model.NamespaceRef("a")}, {ref: own}}},
		"object lost":          {changes: []change{{ref: own}}, broken: "configmaps a/own was deleted"},
		"object overwritten":   {changes: []change{holding(own, "", "theirs", fromNorth)}, broken: "was overwritten"},
		"object changed":       {changes: []change{holding(own, "1", "theirs", nil)}, broken: "changed by someone else"},
		"object edited":        {changes: []change{holding(own, "2", "new", nil)}},
		"ignored copy written": {changes: []change{holding(secret, "", "x", fromNorth)}, broken: "its kind is ignored"},
		"right kept in a move": {changes: []change{holding(ownersRef("a"), "", "ann,ned", fromNorth), placed("a", "south")}, broken: "ned holds a right"},
		"right in both trees":  {changes: []change{holding(ownersRef("a"), "", "ann", fromNorth), placed("a", "south")}},
		"quota overshot":       {changes: []change{counted("a", 1), pod("a", "x"), counted("b", 1), pod("b", "y")}, broken: "overshot"},
		"quota not yet there":  {changes: []change{pod("a", "x"), pod("b", "y")}, broken: "overshot"},
		"charge erased":        {changes: []change{counted("a", 1), counted("a", 0), pod("a", "x"), counted("b", 1), pod("b", "y")}},

		"protected namespace lost": {released: []model.Ref{model.NamespaceRef("a")}, changes: deleting(model.NamespaceRef("a"), true), broken: "a is protected"},
		"protected hierarchy lost": {released: []model.Ref{model.HierarchyRef("a")}, changes: deleting(model.HierarchyRef("a"), true), broken: "a is protected"},
		"protected anchor lost":    {changes: deleting(anchor, true), broken: "a is protected"},
		"old anchor dropped":       {changes: deleting(oldAnchor, true)},
		"unprotected anchor gone":  {changes: deleting(anchor, false)},
		"own entry lost":           {changes: []change{account("mine", "login-0")}, broken: "lost its own entry mine"},
		"own entry kept":           {changes: []change{account("mine", "mine", "login-0")}},
		"home copy lost":           {changes: append(copied("b", "v1"), change{ref: bundle("b")}), broken: "still a target"},
		"home copy withdrawn":      {changes: append(copied("a", "v1"), change{ref: bundle("a")})},
		"home copy emptied":        {changes: copied("b", ""), broken: "its source never did"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWitness(history{}, io.Discard)
			w.rest(world)
			w.allow(true, test.released)
			for _, c := range append([]change{placed("a", "north"), placed("b", "north"), holding(own, "1", "mine", nil)}, test.changes...) {
				w.take(c)
			}
			wantBroken(t, test.broken, w.broken...)
		})
	}
}

// wantBroken wants a failure that has this text, or none if the text is empty.
func wantBroken(t *testing.T, text string, failures ...error) {
	t.Helper()
	if err := errors.Join(failures...); text == "" {
		e2e.Must(t, err)
	} else {
		e2e.Must(t, e2e.Contains(cmp.Or(err, errors.New("nothing")).Error(), text))
	}
}
