package soak

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/espalier-k8s/espalier/test/cluster"
)

// hostileRoundLength is the number of steps between two checks.
const hostileRoundLength = 250

// hostileRun is a soak in which one tenant sends whatever RBAC lets her, while the platform team changes its policy.
// It shares the faults and the journal with an ordinary run.
type hostileRun struct {
	*run

	eve *cluster.User
	// policies are the versions of the platform's objects, by name.
	policies map[string]int
	// admitted counts her stored requests, and ended her namespaces that were seen terminating.
	admitted, ended int
}

func newHostileRun(local *cluster.Cluster, seed uint64) (*hostileRun, error) {
	r := &run{local: local, journal: newJournal(), seed: seed, dice: rand.New(rand.NewPCG(seed, 0))}
	r.saboteur = saboteur{dice: rand.New(rand.NewPCG(seed, 1)), faults: deck[fault]{dice: rand.New(rand.NewPCG(seed, 2)), cards: faults()}}
	eve, err := local.NewUser("eve")
	return &hostileRun{run: r, eve: eve, policies: map[string]int{}}, err
}

// soak returns the first broken promise. It tells progress of each round.
func (h *hostileRun) soak(ctx context.Context, p plan, progress func(string)) error {
	start := time.Now()
	if err := h.prepare(ctx); err != nil {
		return err
	}
	for round := 1; round == 1 || h.drawn < p.operations && time.Since(start) < p.duration; round++ {
		h.journal.note(fmt.Sprint("ROUND ", round))
		if err := h.giveFullChildren(ctx, round); err != nil {
			return err
		}
		if err := errors.Join(h.stir(ctx), h.revive(ctx)); err != nil {
			return err
		}
		if err := h.check(ctx); err != nil {
			return err
		}
		progress(fmt.Sprintf("round %d, %s: %d requests so far, of which %d were admitted; %d namespaces have ended",
			round, time.Since(start).Round(time.Second), h.sent, h.admitted, h.ended))
	}
	if h.admitted < h.sent/10 {
		return fmt.Errorf("only %d of her %d requests were admitted, so the run proves little", h.admitted, h.sent)
	}
	return nil
}

func (h *hostileRun) stir(ctx context.Context) (err error) {
	var sabotage errgroup.Group
	stop := make(chan struct{})
	sabotage.Go(func() error { return h.sabotage(ctx, stop) })
	for i := 0; i < hostileRoundLength && err == nil; i++ {
		pause(ctx, pace/4)
		h.drawn++
		if h.chance(15) {
			err = h.changePolicy(ctx)
		} else {
			err = h.attack(ctx)
		}
	}
	close(stop)
	return errors.Join(err, sabotage.Wait())
}

// attack sends one request, or two at the same instant. Any answer is acceptable, except an anchor that she must not have.
func (h *hostileRun) attack(ctx context.Context) error {
	var requests []hostileRequest
	if err := h.persist(ctx, "a look at the cluster", func() (err error) {
		requests, err = h.compose(ctx)
		return err
	}); err != nil {
		return err
	}
	answers, stored := make([]error, len(requests)), make([]*unstructured.Unstructured, len(requests))
	var sending sync.WaitGroup
	for i, q := range requests {
		stored[i] = q.object.DeepCopy()
		sending.Go(func() { answers[i] = q.send(ctx, h.eve, stored[i]) })
	}
	sending.Wait()
	var broken error
	for i, q := range requests {
		if h.sent++; answers[i] == nil {
			h.admitted++
		}
		h.journal.note(fmt.Sprintf("#%d.%d %.400s: %.250v", h.drawn, i, q, answers[i]))
		if answers[i] == nil && stored[i].GetKind() == "SubnamespaceAnchor" {
			broken = errors.Join(broken, checkAuthorship(stored[i], h.eve.Name), checkTTL(stored[i]))
		}
	}
	return broken
}

// persist repeats something until it succeeds, because the API server or admission may be down.
func (h *hostileRun) persist(ctx context.Context, what string, attempt func() error) error {
	var failure error
	if err := wait.PollUntilContextTimeout(ctx, 250*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		failure = attempt()
		return failure == nil, nil
	}); err != nil {
		return fmt.Errorf("waited %s for %s: %w", patience, what, failure)
	}
	return nil
}
