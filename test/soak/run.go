// Package soak sends seeded random requests to a local cluster, as several tenants and an operator, while replicas
// and the API server are killed and certificates expire. It judges the outcome by a model of its own.
package soak

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/serializer"

	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/soak/model"
)

const (
	// patience covers a failover, a controller's back-off after the API server's restart, and a busy machine.
	patience = 3 * time.Minute
	// pace is the pause between operations.
	pace = 80 * time.Millisecond
	// roundLength is the number of operations between two rests.
	roundLength = 120
	// shortSilence ends each rest. The last one can be longer.
	shortSilence = 2 * time.Second

	certificateSecret = "hnc-webhook-ca"
)

// plan bounds a run, which ends with the round in which it reaches either bound.
type plan struct {
	duration   time.Duration
	operations int
	// silence, if set, is how long the manager must write nothing at the end, and again after a restart.
	silence time.Duration
}

// clusterOptions describe the cluster that a run needs.
func clusterOptions() cluster.Options {
	return cluster.Options{
		Replicas: replicas,
		Args: []string{
			"--managed-namespace-label=" + strings.Join(managedKeys(), "|"), "--unpropagated-annotation=" + stampKey,
			"--leader-election-lease-duration=" + leaseDuration.String(), "--shutdown-delay=1s",
			"--cert-duration=40s", "--cert-renew-before=25s", "--ca-duration=70s", "--ca-overlap=30s",
		},
		// A charge whose pod was never stored stays until Kubernetes counts again, by default after 5 minutes.
		ControllerManagerArgs: []string{"--resource-quota-sync-period=5s"},
	}
}

// run is one soak. Only its journal, its saboteur and its cluster's processes are used by a second goroutine.
type run struct {
	local    *cluster.Cluster
	users    map[string]*cluster.User
	witness  *witness
	journal  *journal
	saboteur saboteur
	// bystanders are the namespaces outside the model, with "" for what is in none.
	bystanders []string

	seed       uint64
	operations deck[operation]
	// dice are new for each operation, so that one that goes another way does not change all the rest.
	dice        *rand.Rand
	drawn, sent int

	world *model.World
	// cluster is what was stored at the last look.
	cluster snapshot
	holds   []hold
	claims  map[route]int32
}

// newRun writes every change in the cluster to changes, once its witness watches.
func newRun(local *cluster.Cluster, seed uint64, changes io.Writer) *run {
	r := &run{
		local: local, users: map[string]*cluster.User{operator: local.Admin}, journal: newJournal(),
		witness:    newWitness(history{local.EtcdURL(), serializer.NewCodecFactory(local.Admin.Scheme()).UniversalDeserializer()}, changes),
		bystanders: []string{"", addonHome}, seed: seed, world: model.NewWorld(), claims: map[route]int32{},
	}
	source := rand.New(rand.NewPCG(seed, 0))
	fork := func() *rand.Rand { return rand.New(rand.NewPCG(source.Uint64(), source.Uint64())) }
	r.operations.dice, r.saboteur = fork(), saboteur{dice: fork(), faults: deck[fault]{dice: fork(), cards: faults()}}
	for _, o := range operations() {
		r.operations.cards = append(r.operations.cards, slices.Repeat([]operation{o}, o.weight)...)
	}
	return r
}

// soak returns the first broken promise. It tells progress of each round.
func (r *run) soak(ctx context.Context, p plan, progress func(string)) error {
	start := time.Now()
	if err := r.prepare(ctx); err != nil {
		return err
	}
	for round := 1; round == 1 || r.drawn < p.operations && time.Since(start) < p.duration; round++ {
		r.journal.note(fmt.Sprint("ROUND ", round))
		if err := r.stir(ctx); err != nil {
			return err
		}
		stirred := time.Now()
		if err := r.rest(ctx, shortSilence); err != nil {
			return err
		}
		progress(fmt.Sprintf("round %d, %s: %d requests so far; %d namespaces and %d objects came to rest in %s",
			round, time.Since(start).Round(time.Second), r.sent, len(r.world.Namespaces), len(r.facts()), time.Since(stirred).Round(time.Second)))
	}
	if p.silence > 0 {
		if err := r.rest(ctx, p.silence); err != nil {
			return err
		}
		if err := r.restartAtRest(ctx, p.silence); err != nil {
			return err
		}
	}
	return errors.Join(r.journal.checkProgress(), r.await(ctx, "a new certificate", r.witness.checkRenewal))
}

// prepare gives each root its tenants, a quota and a few subnamespaces, and lets the cluster come to rest.
func (r *run) prepare(ctx context.Context) error {
	if err := r.look(ctx); err != nil {
		return err
	}
	for ref := range r.cluster {
		if ref.Resource == model.Namespaces {
			r.bystanders = append(r.bystanders, ref.Name)
		}
	}
	for _, kind := range []model.Resource{model.ConfigMaps, model.Secrets} {
		if err := r.insist(ctx, "prepare", r.setRule(kind, model.Rule{Mode: model.Propagate})); err != nil {
			return err
		}
	}
	for _, root := range slices.Sorted(maps.Keys(admins())) {
		if err := r.plant(ctx, root); err != nil {
			return err
		}
	}
	if err := r.plantAddon(ctx); err != nil {
		return err
	}
	return r.rest(ctx, 0)
}

// stir sends a round's operations while the faults strike.
func (r *run) stir(ctx context.Context) error {
	var sabotage errgroup.Group
	stop := make(chan struct{})
	sabotage.Go(func() error { return r.sabotage(ctx, stop) })
	err := r.openRound(ctx)
	for i := 0; i < roundLength && err == nil; i++ {
		err = r.operate(ctx)
	}
	close(stop)
	return errors.Join(err, sabotage.Wait())
}

// openRound makes a short-lived subnamespace, whose time is up while the faults still strike.
func (r *run) openRound(ctx context.Context) error {
	r.dice = rand.New(rand.NewPCG(uint64(r.drawn), r.seed))
	_, err := r.perform(ctx, "create preview", r.subnamespaceWith(model.ShortTTL, func(parent string) bool { return admins()[parent] != nil })...)
	return err
}

func (r *run) operate(ctx context.Context) error {
	pause(ctx, pace)
	if err := r.look(ctx); err != nil {
		return err
	}
	r.followExpiries()
	r.drawn++
	r.dice = rand.New(rand.NewPCG(r.seed, uint64(r.drawn)))
	o := r.operations.draw()
	if _, err := r.perform(ctx, o.name, o.compose(r)...); err != nil {
		return err
	}
	q, at, found := r.lateRenewal()
	if !found {
		return nil
	}
	pause(ctx, time.Until(at))
	_, err := r.perform(ctx, "renew at the last moment", q)
	return err
}

func (r *run) look(ctx context.Context) (err error) {
	if r.cluster, err = r.witness.look(ctx); err == nil {
		r.liftHolds()
	}
	return err
}
