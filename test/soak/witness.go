package soak

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/espalier-k8s/espalier/test/soak/model"
)

// snapshot is the cluster at one revision. Its objects are shared, and must not be changed.
type snapshot map[model.Ref]client.Object

// witness mirrors the cluster, and judges each write by the promises that hold throughout.
type witness struct {
	history history
	log     io.Writer

	mu       sync.Mutex
	revision int64
	objects  snapshot
	// stamps are those of all requests that have been stored.
	stamps map[string]bool
	// released are the objects and namespaces whose deletion a user has asked for.
	released map[model.Ref]bool
	// ignored are the kinds that have been in mode Ignore since the last rest.
	ignored    map[model.Resource]bool
	budgets    budgets
	lifetimes  lifetimes
	homeCopies homeCopies
	// certificates are those that the manager has issued.
	certificates map[string]bool
	broken       []error
}

func newWitness(h history, log io.Writer) *witness {
	return &witness{
		history: h, log: log, objects: snapshot{}, stamps: map[string]bool{}, released: map[model.Ref]bool{}, certificates: map[string]bool{},
		lifetimes: lifetimes{started: map[model.Ref]time.Time{}}, homeCopies: homeCopies{values: map[string][]string{}},
	}
}

func (w *witness) watch(ctx context.Context) {
	err := w.history.follow(ctx, w.take)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.broken = append(w.broken, fmt.Errorf("following etcd: %w", err))
}

func (w *witness) take(c change) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.revision = c.revision
	if c.ref.Resource == "" {
		return
	}
	before, text := w.objects[c.ref], "gone"
	if c.after == nil {
		delete(w.objects, c.ref)
	} else {
		w.objects[c.ref], w.stamps[stampOf(c.after)] = c.after, true
		text = fmt.Sprintf("#%s %v", stampOf(c.after), factOf(c.after))
	}
	if secret, is := c.after.(*corev1.Secret); is && c.ref.Name == certificateSecret && len(secret.Data) > 0 {
		w.certificates[string(secret.Data[corev1.TLSCertKey])] = true
	}
	at := fmt.Sprintf("%s revision %d", time.Now().UTC().Format(clock), c.revision)
	fmt.Fprintf(w.log, "%s %s: %s\n", at, c.ref, text)
	if err := errors.Join(w.checkExpiry(c, before), w.checkLoss(c, before), w.checkProtection(c, before), w.checkIgnored(c, before), w.checkRights(c),
		w.budgets.check(c, before, w.objects), checkOwnEntries(c), w.homeCopies.check(c)); err != nil {
		w.broken = append(w.broken, fmt.Errorf("at %s, %w", at, err))
	}
}

// look waits until every write so far has been judged. It returns the cluster, or the promises that were broken.
func (w *witness) look(ctx context.Context) (snapshot, error) {
	latest, err := w.history.revision(ctx)
	if err != nil {
		return nil, err
	}
	var objects snapshot
	err = wait.PollUntilContextTimeout(ctx, 2*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.revision >= latest {
			objects = maps.Clone(w.objects)
		}
		return objects != nil, errors.Join(w.broken...)
	})
	return objects, err
}

func (w *witness) stored(stamp string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.stamps[stamp]
}

// allow says whether users want these objects gone.
func (w *witness) allow(gone bool, refs []model.Ref) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, ref := range refs {
		w.released[ref] = gone
	}
}

// expect is told of a change before it is asked for, and stops holding the manager to what it would alter.
func (w *witness) expect(before, after *model.World) {
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.DeleteFunc(w.ignored, func(kind model.Resource, _ bool) bool { return after.Rules[kind].Mode != model.Ignore })
	w.lifetimes.expect(before, after)
	w.homeCopies.expect(before, after)
	// An expiry frees its share of a quota with no request to announce it.
	w.budgets.expect(before, after.After(func(world *model.World) {
		for _, name := range after.Expiring() {
			if !after.Namespaces[name].Retained {
				world.Delete(name)
			}
		}
	}))
}

// rest is told that the cluster equals the world, so that all of the world is now in force.
func (w *witness) rest(world *model.World) {
	w.mu.Lock()
	defer w.mu.Unlock()
	clear(w.released)
	w.ignored = map[model.Resource]bool{}
	for kind, rule := range world.Rules {
		w.ignored[kind] = rule.Mode == model.Ignore
	}
	w.budgets, w.homeCopies.kept = newBudgets(world), world.SubtreeCopies()
}

func (w *witness) checkRenewal() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.certificates) < 2 {
		return errors.New("the first has not been renewed")
	}
	return nil
}
