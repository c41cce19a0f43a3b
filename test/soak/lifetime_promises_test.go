package soak

import (
	"io"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/soak/model"
)

func subnamespace(name, parent string) change {
	namespace := named(model.NamespaceRef(name))
	namespace.SetAnnotations(model.Labels{api.AnnotationSubnamespaceOf: parent, api.AnnotationMaxTTL: "7d"})
	namespace.SetLabels(model.Labels{model.TreeLabel(name): "0", model.TreeLabel(parent): "1"})
	return change{ref: model.NamespaceRef(name), after: namespace}
}

func protection(name string, on bool) change {
	return stored(model.HierarchyRef(name), "1", edit(func(hierarchy *api.HierarchyConfiguration) { hierarchy.Spec.DeletionProtection = on }))
}

func TestWitnessJudgesExpiry(t *testing.T) {
	// step is a version of the anchor. Its times are seconds since the first was asked for, and zero stands for none.
	type step struct {
		asked, expires, notice, deleted int
		renewal, reason                 string
	}
	const soon = api.ReasonExpiresSoon
	ref, start := model.AnchorRef("north", "a"), time.Now().Truncate(time.Second)
	at := func(second int) metav1.Time { return metav1.NewTime(start.Add(time.Duration(second) * time.Second)) }
	anchor := func(s step) client.Object {
		a := &api.SubnamespaceAnchor{Status: api.SubnamespaceAnchorStatus{ExpiresAt: new(at(s.expires))}}
		a.Annotations = model.Labels{stampKey: "1", api.AnnotationRenew: s.renewal}
		if s.notice != 0 {
			a.Status.Conditions = []metav1.Condition{{Type: api.ConditionExpiring, Reason: s.reason, LastTransitionTime: at(s.notice)}}
		}
		if s.deleted != 0 {
			a.DeletionTimestamp = new(at(s.deleted))
		}
		return a
	}
	warned := step{expires: 10, notice: 9, reason: soon}

	for name, test := range map[string]struct {
		steps           []step
		child, retained bool
		broken          string
	}{
		"on time":          {steps: []step{warned, {deleted: 10}}},
		"before expiresAt": {steps: []step{{expires: 15, notice: 9, reason: soon}, {deleted: 14}}, broken: "before its expiresAt"},
		"no notice":        {steps: []step{{expires: 10}, {deleted: 10}}, broken: "no notice"},
		"no new notice":    {steps: []step{{expires: 10, notice: 9, reason: api.ReasonWouldOrphan}, {deleted: 30}}, broken: "no notice"},
		"notice cut short": {steps: []step{{expires: 10, notice: 20, reason: soon}, {deleted: 20}}, broken: "before the end of the notice"},
		"renewal lost": {
			steps: []step{warned, {asked: 9, renewal: "x", expires: 10, notice: 9, reason: soon}, {renewal: "x", deleted: 10}}, broken: "had started again",
		},
		"renewal ran out":  {steps: []step{warned, {asked: 9, renewal: "x", expires: 19, notice: 18, reason: soon}, {renewal: "x", deleted: 19}}},
		"renewal too late": {steps: []step{warned, {deleted: 10}, {deleted: 10, renewal: "x"}}, broken: "renewed after its deletion"},
		"obstacle ignored": {steps: []step{warned, {deleted: 10}}, child: true, broken: "north/a was deleted"},
		"Retain ignored":   {steps: []step{warned, {deleted: 10}}, retained: true, broken: "namespaces a was deleted"},
	} {
		t.Run(name, func(t *testing.T) {
			world := model.NewWorld()
			world.Namespaces["a"] = model.Namespace{Parent: "north", Sub: true, TTL: model.ShortTTL, Retained: test.retained}
			if test.child {
				world.Namespaces["b"] = model.Namespace{Parent: "a", Sub: true}
			}
			w := newWitness(history{}, io.Discard)
			w.expect(world, world)
			w.take(placed("north", "north"))
			w.take(subnamespace("a", "north"))
			for _, s := range test.steps {
				w.lifetimes.asked = at(s.asked).Time
				w.take(change{ref: ref, after: anchor(s)})
			}
			w.take(change{ref: model.NamespaceRef("a")})
			wantBroken(t, test.broken, w.broken...)
		})
	}
}

func TestAShedMaxTTLIsNoticed(t *testing.T) {
	const name = "her-0"
	anchor := func(left time.Duration) change {
		return stored(model.AnchorRef(herRoot, name), "", edit(func(a *api.SubnamespaceAnchor) {
			a.Status.ExpiresAt = new(metav1.NewTime(time.Now().Add(left)))
		}))
	}
	deleted := anchor(day)
	deleted.after.SetDeletionTimestamp(new(metav1.Now()))
	for title, test := range map[string]struct {
		changes []change
		broken  string
	}{
		"in order":        {},
		"record gone":     {changes: []change{placed(name, herRoot)}, broken: "has shed the record"},
		"end too late":    {changes: []change{anchor(8 * day)}, broken: "would outlive"},
		"no end":          {changes: []change{stored(model.AnchorRef(herRoot, name), "", func(client.Object) {})}, broken: "would outlive"},
		"deletion stuck":  {changes: []change{deleted, subnamespace("her-1", herRoot)}, broken: "would outlive"},
		"awaits a child":  {changes: []change{deleted, subnamespace("her-1", name)}},
		"protected below": {changes: []change{subnamespace("her-1", name), protection("her-1", true)}, broken: "she has protected her-1"},
		"protected above": {changes: []change{placed(herRoot, department), protection(herRoot, true)}},
	} {
		t.Run(title, func(t *testing.T) {
			cluster := snapshot{}
			for _, c := range append([]change{subnamespace(name, herRoot), anchor(day)}, test.changes...) {
				cluster[c.ref] = c.after
			}
			wantBroken(t, test.broken, checkEnd(cluster, name))
		})
	}
}

func TestAForgedAnchorIsNoticed(t *testing.T) {
	authorship := func(annotations model.Labels) error {
		return checkAuthorship(&metav1.ObjectMeta{Annotations: annotations}, "eve")
	}
	wantBroken(t, "", authorship(model.Labels{api.AnnotationCreatedBy: "eve"}))
	wantBroken(t, "forged", authorship(nil))
	wantBroken(t, "forged", authorship(model.Labels{api.AnnotationCreatedBy: "admin"}))
	wantBroken(t, "forged", authorship(model.Labels{api.AnnotationCreatedBy: "eve", api.AnnotationOperatorClaim: "true"}))
}
