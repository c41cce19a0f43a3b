// Package kinds watches the kinds that propagate or that add-ons and quotas place, and reports their health.
// Each kind has its own watch, so that one which is forbidden or gone does not hold up the others.
package kinds

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/rollout"
	"github.com/espalier-k8s/espalier/internal/view"
	"github.com/espalier-k8s/espalier/internal/work"
)

// crdDelay lets the CRDs of one installation share a discovery. Namespaces are planned again only if that changes the kinds in use.
const crdDelay = time.Second

// Options are what a Watcher needs.
type Options struct {
	View      *view.View
	Copier    propagate.Copier
	Discovery discovery.DiscoveryInterface
	// Client checks the manager's own rights. NewClient makes a client for the kinds that a mapper knows.
	Client    client.Client
	NewClient func(meta.RESTMapper) (client.WithWatch, error)
}

// ObjectChange is a change to an object of a watched kind. Either version can be nil.
type ObjectChange struct {
	Kind          propagate.Kind
	Before, After *propagate.Object
}

// Watcher starts and stops watches as the HNCConfiguration changes. Every replica runs one.
type Watcher struct {
	Options

	ObjectChanges work.Topic[ObjectChange]
	// Resets fires when the kinds, their rules or our own CRDs have changed, which can affect any namespace.
	Resets work.Topic[struct{}]

	current atomic.Pointer[Set]
	synced  chan struct{}
	woken   chan struct{}
	// crdChanged says that the cluster may serve other kinds now.
	crdChanged chan struct{}
	// outdated tells Start to make a new Set when it next wakes.
	outdated atomic.Bool
	// watches is used only by the goroutine of Start.
	watches map[propagate.Kind]watch

	mu       sync.Mutex
	required map[propagate.Mark][]schema.GroupKind
}

type watch struct {
	objects *Objects
	stop    context.CancelFunc
}

// NewWatcher returns a watcher with no kinds. Call it before the view starts.
func NewWatcher(o Options) *Watcher {
	w := &Watcher{
		Options: o, synced: make(chan struct{}), woken: make(chan struct{}, 1), crdChanged: make(chan struct{}, 1),
		watches: map[propagate.Kind]watch{}, required: map[propagate.Mark][]schema.GroupKind{},
	}
	w.current.Store(&Set{})
	o.View.SetupChanges.Subscribe(func(struct{}) { w.wake(true) })
	o.View.OtherCRDChanges.Subscribe(func(struct{}) { signal(w.crdChanged) })
	return w
}

// Current returns the kinds that are now in use.
func (w *Watcher) Current() *Set { return w.current.Load() }

// Require replaces the kinds that are watched for one supplier.
func (w *Watcher) Require(supplier propagate.Mark, kinds ...schema.GroupKind) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Equal(w.required[supplier], kinds) {
		w.required[supplier] = kinds
		w.wake(true)
	}
}

// Catalog asks the API server what it serves.
func (w *Watcher) Catalog() propagate.Catalog {
	lists, err := discovery.ServerPreferredResources(w.Discovery)
	return propagate.Catalog{Lists: lists, Err: err}
}

// Synced is closed once the view has synced, and each kind has been listed or has failed to be.
func (w *Watcher) Synced() <-chan struct{} { return w.synced }

// Ready is a readiness check.
func (w *Watcher) Ready(*http.Request) error {
	select {
	case <-w.synced:
		return nil
	default:
		return errors.New("the caches have not synced yet")
	}
}

// wake has Start publish a reset, and first make a new Set if the current one is outdated.
func (w *Watcher) wake(outdated bool) {
	if outdated {
		w.outdated.Store(true)
	}
	signal(w.woken)
}

func signal(pending chan<- struct{}) {
	select {
	case pending <- struct{}{}:
	default:
	}
}

// Start keeps the watches in line with the configuration until ctx ends.
func (w *Watcher) Start(ctx context.Context) error {
	announceSync := sync.OnceFunc(func() { close(w.synced) })
	var retry, rediscover <-chan time.Time
	for attempts := 0; ; {
		woken := false
		select {
		case <-ctx.Done():
			return nil
		case <-w.woken:
			woken, attempts = true, 0
		case <-retry:
			w.outdated.Store(true)
		case <-w.crdChanged:
			if rediscover == nil {
				rediscover = time.After(crdDelay)
			}
			continue
		case <-rediscover:
			rediscover, attempts = nil, 0
			w.outdated.Store(true)
		}
		if !w.View.Synced() {
			continue
		}
		previous := w.Current()
		if w.outdated.Swap(false) {
			w.current.Store(w.resolve(ctx, previous))
		}
		set := w.Current()
		if woken || !set.equal(previous) {
			w.Resets.Publish(struct{}{})
		}
		if !set.Loading() {
			announceSync()
		}
		// Poll while something is wrong: no event says that a right was granted, or that discovery has found a CRD.
		if retry = nil; len(set.Problems)+len(set.Unavailable) > 0 {
			attempts++
			retry = time.After(min(rollout.Backoff(attempts), 5*time.Second))
		}
	}
}
