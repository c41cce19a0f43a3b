package main

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// The trees of the scenario operations, which have 2,000 namespaces together.
const (
	teamSize = 500
	orgSize  = 1100
	restSize = 400
)

// operations measures everyday work other than a plain fan-out.
func operations(l *lab) error {
	if err := cmp.Or(l.root("previews"), l.root("old"), l.root("new"), l.onboard("old", "team")); err != nil {
		return err
	}
	alone, err := l.repeat(l.deleteAnchors)
	if err != nil {
		return err
	}
	if err := cmp.Or(l.widen("team", 1, teamSize), l.widen("org", 0, orgSize), l.widen("rest", 0, restSize)); err != nil {
		return err
	}
	if err := l.row("API server's CPU to delete 40 anchors among 2,000, over that in an empty cluster", 1.5, func(round int) (float64, error) {
		cpu, err := l.deleteAnchors(round)
		return cpu / middle(alone), err
	}); err != nil {
		return err
	}
	for _, rows := range []func() error{l.moves, l.addons, l.disturbedFanOuts, l.slowedRevocations, l.unrelatedCRDs} {
		if err := rows(); err != nil {
			return err
		}
	}
	return nil
}

// deleteAnchors returns the API server's CPU time until 40 subnamespaces are gone. A deletion that fails ends the scenario.
func (l *lab) deleteAnchors(int) (float64, error) {
	const count = 40
	prefix := e2e.Name("preview")
	name := func(i int) string { return fmt.Sprint(prefix, "-", i) }
	if err := cmp.Or(each(0, count, func(i int) error { return l.onboard("previews", name(i)) }), l.settle()); err != nil {
		return 0, err
	}
	before, errBefore := cpuMilliseconds(l.APIServerPID())
	if err := eachOn(floorClients, 0, count, func(i int) error { return l.Admin.Delete(l.ctx, e2e.Anchor("previews", name(i))) }); err != nil {
		return 0, err
	}
	// The anchor and the namespace have the same name.
	err := each(0, count, func(i int) error { return l.seen.await(l.ctx, removed(name(i)), 2) })
	after, errAfter := cpuMilliseconds(l.APIServerPID())
	return after - before, cmp.Or(errBefore, err, errAfter)
}

// moves takes the team from one root to the other and back. Its floor counts only the deletions of the old team's binding.
func (l *lab) moves() error {
	parents, team := [2]string{"old", "new"}, &corev1.Namespace{}
	for _, parent := range parents {
		if err := l.Admin.Create(l.ctx, binding(parent, parent+"-admins")); err != nil {
			return err
		}
	}
	if err := l.Admin.Get(l.ctx, client.ObjectKey{Name: "team"}, team); err != nil {
		return err
	}
	var reads []float64
	err := l.row("floors to move 500 namespaces, until the old team is out", 1.5, func(round int) (took float64, _ error) {
		from, claim := parents[round%2], e2e.Anchor(parents[1-round%2], "team")
		claim.Spec.Claim = &api.Claim{UID: team.UID, FromParent: from, Repeat: int32(round / 2)}
		floor, err := l.floor(teamSize, binding("", ""))
		work, errMove := l.workOf(func() (err error) {
			took, err = l.timeUntil(removed(from+"-admins"), teamSize, func() error { return l.Admin.Create(l.ctx, claim) })
			return err
		})
		reads = append(reads, float64(work.Reads)/teamSize)
		return took / floor.delete, cmp.Or(err, errMove)
	})
	if err == nil {
		l.judge("reads for each moved namespace", reads, 2)
	}
	return err
}

// timeUntil returns the milliseconds from the start of a step until something has been seen so many more times.
func (l *lab) timeUntil(what sighting, count int, step func() error) (float64, error) {
	count += l.seen.count(what)
	return milliseconds(func() error {
		if err := step(); err != nil {
			return err
		}
		return l.seen.await(l.ctx, what, count)
	})
}

// slowedRevocations takes a binding back while a webhook holds each copy of a new Role for two seconds.
func (l *lab) slowedRevocations() error {
	var held atomic.Int32
	webhook, stop := e2e.SlowWebhook("org", "roles", func(ctx context.Context) {
		held.Add(1)
		defer held.Add(-1)
		select {
		case <-ctx.Done():
		case <-time.After(2 * time.Second):
		}
	})
	defer stop()
	if err := l.Admin.Create(l.ctx, webhook); err != nil {
		return err
	}
	err := l.row("floors for a revocation while a webhook slows other copies", 1.5, func(int) (float64, error) {
		grant, slow := binding("org", e2e.Name("guest")), role("org", e2e.Name("slow"))
		if _, err := l.timeUntil(placed(grant.Name), orgSize, func() error { return l.Admin.Create(l.ctx, grant) }); err != nil {
			return 0, err
		}
		floor, err := l.floor(orgSize, grant)
		if err := cmp.Or(err, l.Admin.Create(l.ctx, slow), l.poll(func() (bool, error) { return held.Load() > 1, nil })); err != nil {
			return 0, err
		}
		took, err := l.timeUntil(removed(grant.Name), orgSize, func() error { return l.Admin.Delete(l.ctx, grant) })
		return took / floor.delete, cmp.Or(err, l.Admin.Delete(l.ctx, slow))
	})
	return cmp.Or(err, l.Admin.Delete(l.ctx, webhook))
}

func (l *lab) poll(done func() (bool, error)) error {
	return wait.PollUntilContextCancel(l.ctx, 50*time.Millisecond, true, func(context.Context) (bool, error) { return done() })
}

func (l *lab) unrelatedCRDs() error {
	if err := l.settle(); err != nil {
		return err
	}
	work, err := l.workOf(func() error {
		return eachOn(1, 0, 50, func(int) error { return l.Admin.Create(l.ctx, e2e.NewCustomKind().CRD()) })
	})
	l.limit("reconciles for 50 unrelated CRDs:", float64(work.Turns), 0)
	return err
}
