package soak

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/soak/model"
)

// lifetimes are what the witness knows about expiry. Each time is a lower bound, so a slow machine cannot break a promise.
type lifetimes struct {
	// expiring maps each anchor that may expire to the namespaces that would go with it.
	expiring map[model.Ref][]string
	// asked is a time just before the latest request was sent.
	asked time.Time
	// started holds that time for the request that last started each anchor's lifetime.
	started map[model.Ref]time.Time
}

// expect allows the expiries of both worlds, because the request that leads from one to the other may not be stored.
func (l *lifetimes) expect(before, after *model.World) {
	l.asked, l.expiring = time.Now(), map[model.Ref][]string{}
	for _, world := range []*model.World{before, after} {
		for _, name := range world.Expiring() {
			var deleted []string
			if !world.Namespaces[name].Retained {
				deleted, _ = world.Fallout(name)
			}
			l.expiring[model.AnchorRef(world.Namespaces[name].Parent, name)] = deleted
		}
	}
}

// checkExpiry holds that a stored renewal wins, and that an anchor expires only after its time and its notice.
// It releases what an expiry deletes, so it must run before checkLoss.
func (w *witness) checkExpiry(c change, before client.Object) error {
	old, _ := before.(*api.SubnamespaceAnchor)
	if next, is := c.after.(*api.SubnamespaceAnchor); is &&
		(old == nil || old.Spec.TTL != next.Spec.TTL || old.Annotations[api.AnnotationRenew] != next.Annotations[api.AnnotationRenew]) {
		if !live(next) {
			return fmt.Errorf("%s was renewed after its deletion", c.ref)
		}
		w.lifetimes.started[c.ref] = w.lifetimes.asked
	}
	deleted, mayExpire := w.lifetimes.expiring[c.ref]
	if !mayExpire || !live(before) || live(c.after) {
		return nil
	}
	w.released[c.ref] = true
	for _, name := range deleted {
		w.released[model.NamespaceRef(name)] = true
	}
	at := time.Now()
	if c.after != nil {
		at = c.after.GetDeletionTimestamp().Time
	}
	if err := checkDue(old, w.lifetimes.started[c.ref], at); err != nil {
		return fmt.Errorf("%s expired at %s, %w", c.ref, at.UTC().Format(clock), err)
	}
	return nil
}

// checkDue compares whole seconds, as Kubernetes stores them.
func checkDue(anchor *api.SubnamespaceAnchor, started, at time.Time) error {
	notice := meta.FindStatusCondition(anchor.Status.Conditions, api.ConditionExpiring)
	switch end := anchor.Status.ExpiresAt; {
	case at.Before(started.Add(max(parseTTL(anchor.Spec.TTL), model.ShortTTL)).Truncate(time.Second)):
		return fmt.Errorf("though its time had started again at %s", started.UTC().Format(clock))
	case end == nil || at.Before(end.Time):
		return fmt.Errorf("before its expiresAt of %v", end)
	case notice == nil || obstacleOf(anchor) != "" && notice.Reason != api.ReasonWriteRefused:
		return fmt.Errorf("with no notice: %+v", notice)
	case at.Before(notice.LastTransitionTime.Add(model.ShortTTL / 10)):
		return fmt.Errorf("before the end of the notice that began at %s", notice.LastTransitionTime.UTC().Format(clock))
	}
	return nil
}

// checkProtection holds that nobody deletes a protected namespace, its anchor or its HierarchyConfiguration.
func (w *witness) checkProtection(c change, before client.Object) error {
	if !live(before) || live(c.after) {
		return nil
	}
	hierarchy := before
	namespace := w.objects[model.NamespaceRef(c.ref.Name)]
	if c.ref.Resource == model.Namespaces || c.ref.Resource == model.Anchors && namespace != nil && factOf(namespace).Parent == c.ref.Namespace {
		hierarchy = w.objects[model.HierarchyRef(c.ref.Name)]
	}
	if h, is := hierarchy.(*api.HierarchyConfiguration); is && h.Spec.DeletionProtection {
		return fmt.Errorf("%s was deleted, though %s is protected", c.ref, h.Namespace)
	}
	return nil
}
