package soak

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/soak/model"
)

// These are kept few, because a maxTTL refuses most moves below it, and a short ttl holds all above it in place.
const (
	maxTTLRules   = 2
	maxShortLived = 3
)

// someTTL can be zero, which stands for none.
func (r *run) someTTL() time.Duration {
	if len(r.world.Where(r.world.ShortLived)) < maxShortLived && r.chance(3) {
		return model.ShortTTL
	}
	return oneOf(r, 0, 2*time.Hour, 12*time.Hour, 72*time.Hour)
}

// newPreview makes a subnamespace with a ttl. Below a maxTTL it can leave that out, or ask for too much.
func (r *run) newPreview() []request {
	limited := r.chance(2) && len(r.ttlRules()) > 0
	return r.subnamespaceWith(r.someTTL(), func(parent string) bool { return !limited || r.world.MaxTTLBelow(parent) != 0 })
}

func (r *run) ttlRules() []string {
	return r.world.Where(func(name string) bool { return r.world.Namespaces[name].MaxTTL != 0 })
}

func (r *run) setMaxTTL() []request {
	rules := r.ttlRules()
	name, found := r.namespace(func(name string) bool {
		return !r.held(name) && !r.awaitsBirth(name) && (len(rules) < maxTTLRules || slices.Contains(rules, name))
	})
	if !found {
		return nil
	}
	limit := oneOf(r, 2*time.Hour, 24*time.Hour, model.ShortTTL)
	if len(r.world.Children(name)) > 0 && limit == model.ShortTTL {
		// So much of the tree would expire that little else could happen.
		limit = 24 * time.Hour
	}
	if slices.Contains(rules, name) && r.chance(2) {
		limit = 0
	}
	return []request{r.configure(name, fmt.Sprint("maxTTL=", limit),
		func(spec *api.HierarchyConfigurationSpec) {
			spec.Subnamespaces = &api.SubnamespaceRules{MaxTTL: formatTTL(limit)}
		},
		func(n *model.Namespace) { n.MaxTTL = limit })}
}

func (r *run) setTTL() []request { return r.changeTTL(r.someTTL(), r.movable) }

// shorten ends the lifetime of a subnamespace that is no plain leaf, so that it cascades, is retained or meets an obstacle.
func (r *run) shorten() []request {
	if len(r.world.Where(r.world.ShortLived)) >= maxShortLived {
		return nil
	}
	return r.changeTTL(model.ShortTTL, func(name string) bool {
		return r.movable(name) && (len(r.world.Children(name)) > 0 || r.protected(name) || r.world.Namespaces[name].Retained)
	})
}

// reprieve gives a long lifetime, or an endless one, to a subnamespace whose time is up or nearly so.
func (r *run) reprieve() []request { return r.changeTTL(oneOf(r, 0, 2*time.Hour), r.world.ShortLived) }

// changeTTL gives another ttl, or none, to a subnamespace that passes a test.
func (r *run) changeTTL(ttl time.Duration, test func(name string) bool) []request {
	name, found := r.namespace(func(name string) bool { return r.world.Namespaces[name].Sub && test(name) })
	if !found {
		return nil
	}
	old := r.world.Namespaces[name]
	next := model.Namespace{TTL: ttl, BornUnder: old.BornUnder}
	// The time starts again only if the manager sees a lifetime other than the one in the status.
	if anchor := r.anchorOf(name); anchor == nil || next.Lifetime() == old.Lifetime() || next.Lifetime() == parseTTL(anchor.Status.TTL) {
		return nil
	}
	q := request{
		user: r.actor(old.Parent), ref: model.AnchorRef(old.Parent, name), detail: fmt.Sprint("ttl=", ttl),
		write:  edit(func(anchor *api.SubnamespaceAnchor) { anchor.Spec.TTL = formatTTL(ttl) }),
		effect: func(w *model.World) { w.Edit(name, func(n *model.Namespace) { n.TTL = ttl }) },
	}
	limit := r.world.TTLLimit(name)
	return []request{q.refusedIf(limit != 0 && (ttl > limit || next.Lifetime() == 0 && q.user != operator))}
}

func (r *run) anchorOf(name string) *api.SubnamespaceAnchor {
	anchor, _ := r.cluster[model.AnchorRef(r.world.Namespaces[name].Parent, name)].(*api.SubnamespaceAnchor)
	return anchor
}

func (r *run) renew() []request {
	if name, found := pick(r, r.world.Where(r.world.ShortLived)); found {
		return []request{r.renewal(name)}
	}
	return nil
}

// renewal changes nothing in the world, which has no clock. The witness holds the manager to it.
func (r *run) renewal(name string) request {
	parent, value := r.world.Namespaces[name].Parent, strconv.Itoa(r.sent+1)
	return request{
		user: r.actor(parent), ref: model.AnchorRef(parent, name), detail: "renew=" + value, effect: func(*model.World) {},
		write: edit(func(anchor *api.SubnamespaceAnchor) {
			metav1.SetMetaDataAnnotation(&anchor.ObjectMeta, api.AnnotationRenew, value)
		}),
	}
}

// lateRenewal is for an anchor whose time is nearly up, mostly one that was never renewed.
// Sent at the time returned, it races with the deletion.
func (r *run) lateRenewal() (q request, at time.Time, found bool) {
	for _, name := range r.world.Expiring() {
		anchor := r.anchorOf(name)
		if anchor == nil || anchor.Status.ExpiresAt == nil {
			continue
		}
		end, first := anchor.Status.ExpiresAt.Time, anchor.Annotations[api.AnnotationRenew] == ""
		if left := time.Until(end); left > 0 && left < 2*time.Second && (first || r.chance(8)) {
			return r.renewal(name), end.Add(time.Duration(r.dice.IntN(100)) * time.Millisecond), true
		}
	}
	return request{}, time.Time{}, false
}

// followExpiries applies to the world each expiry that has begun. The witness has judged whether it was time.
func (r *run) followExpiries() {
	for _, name := range r.world.Expiring() {
		if ref := model.AnchorRef(r.world.Namespaces[name].Parent, name); !live(r.cluster[ref]) {
			q := r.deletion(name)
			r.journal.end(name, "expired")
			r.witness.expect(r.world, r.world.After(q.effect))
			r.holds = append(r.holds, *q.hold)
			q.effect(r.world)
		}
	}
}
