// Package audit records who changed a tree: one log line for each change, and an event in the parent.
// It follows what the API server has stored, and so never records a dry run, or a request that was refused after we admitted it.
package audit

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/controller"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/rollout"
	"github.com/espalier-k8s/espalier/internal/view"
	"github.com/espalier-k8s/espalier/internal/write"
)

const (
	// standbyChanges is how many changes a replica that does not lead keeps, in case the leader has died without recording them.
	standbyChanges = 1024
	// leaderBacklog is how long before its last sign of life a leader may have stopped recording.
	leaderBacklog = 10 * time.Second
)

// Controller runs on every replica, so that a new leader knows of the changes that were made while nobody led.
type Controller struct {
	*controller.Env

	log     logr.Logger
	elected <-chan struct{}
	// deleters holds who deleted a namespace or an anchor, by UID, for the deletions that follow from that one.
	deleters *lru.Cache

	mu      sync.Mutex
	waiting []change
	woken   chan struct{}
}

// New returns a controller that records changes once elected is closed. Call it before the view starts.
func New(env *controller.Env, log logr.Logger, elected <-chan struct{}) *Controller {
	const deletions = 4096
	c := &Controller{Env: env, log: log, elected: elected, deleters: lru.New(deletions), woken: make(chan struct{}, 1)}
	env.View.TreeChanges.Subscribe(c.treeChanged)
	return c
}

func (c *Controller) treeChanged(step view.TreeChange) {
	happened := classify(step.Before, step.After)
	if happened == "" {
		return
	}
	next := change{action: happened, before: step.Before, after: step.After, seen: c.Clock.Now()}
	// The first list is not a change, and neither is the loss of every parent along with the CRD.
	if settings := c.View.Settings(); !c.View.Synced() || settings.HierarchyCRDGone || !settings.Manages(next.subject()) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiting = append(c.waiting, next)
	select {
	case c.woken <- struct{}{}:
	default:
	}
}

// Start runs the controller until ctx ends.
func (c *Controller) Start(ctx context.Context) error {
	var held []change
	for election := c.elected; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-election:
			c.record(ctx, slices.DeleteFunc(held, func(old change) bool { return c.alreadyRecorded(ctx, old) }))
			election, held = nil, nil
		case <-c.woken:
			if changes := c.takeWaiting(ctx); election == nil {
				c.record(ctx, changes)
			} else {
				held = append(held, changes...)
				held = slices.Delete(held, 0, max(0, len(held)-standbyChanges))
			}
		}
	}
}

// takeWaiting returns the changes that are waiting, each with its user. One read of the record of requests serves them all.
func (c *Controller) takeWaiting(ctx context.Context) (changes []change) {
	c.mu.Lock()
	changes, c.waiting = c.waiting, nil
	c.mu.Unlock()

	requests := sync.OnceValue(func() (pending policy.PendingMoves) {
		c.try(ctx, "Could not read who asked for a change", func() (err error) { pending, err = c.Moves.Read(ctx); return err })
		return pending
	})
	for i := range changes {
		next := &changes[i]
		switch next.user = c.requester(ctx, *next, requests); next.action {
		case anchorDeleted:
			c.deleters.Add(next.after.Anchor.UID, next.user)
		case deleted:
			c.deleters.Add(next.before.Namespace.UID, next.user)
		default:
		}
	}
	return slices.DeleteFunc(changes, func(next change) bool { return next.action == anchorDeleted })
}

// requester returns the user who asked for a change, or "".
func (c *Controller) requester(ctx context.Context, next change, requests func() policy.PendingMoves) string {
	if next.byAnchor() {
		anchor := next.after.Anchor
		if parent := next.after.Parent(); anchor == nil {
			// The watch of anchors can be behind that of namespaces.
			c.try(ctx, "Could not read who created an anchor", func() error { return c.View.Anchors.Refresh(ctx, parent, next.after.Name) })
			anchor = cmp.Or(c.View.Anchors.Get(parent, next.after.Name), &api.SubnamespaceAnchor{})
		}
		return anchor.Annotations[api.AnnotationCreatedBy]
	}
	var user string
	if anchorTerminating(next.before) && (next.action == deleted || next.action == released) {
		user = c.deleter(next.before.Anchor.UID)
	}
	// In a cascade, whoever deleted the parent asked for this too.
	if parent := c.View.Node(next.before.SubnamespaceOf()); user == "" && parent.Terminating() && next.action != moved {
		user = c.deleter(parent.Namespace.UID)
	}
	if user == "" {
		user = requests().Requester(next.request(), next.after)
	}
	return user
}

func (c *Controller) deleter(uid types.UID) string {
	remembered, _ := c.deleters.Get(uid)
	user, _ := remembered.(string)
	return user
}

// alreadyRecorded reports whether the previous leader has recorded a change.
func (c *Controller) alreadyRecorded(ctx context.Context, old change) bool {
	if old.seen.Before(c.PreviousLeaderSeen().Add(-leaderBacklog)) {
		return true
	}
	events := old.events(c.View)
	return len(events) > 0 && c.Write.Client.Get(ctx, client.ObjectKeyFromObject(events[0]), &corev1.Event{}) == nil
}

func (c *Controller) record(ctx context.Context, changes []change) {
	var pending []*corev1.Event
	for _, next := range changes {
		_, verb := next.wording()
		log := c.log.WithValues("action", next.action, "namespace", next.after.Name, "user", next.user, "parent", next.subject().Parent())
		if previous := next.previousParent(); previous != "" {
			log = log.WithValues("previousParent", previous)
		}
		log.Info("Namespace " + verb)
		pending = append(pending, next.events(c.View)...)
	}
	var writes errgroup.Group
	writes.SetLimit(4)
	for _, event := range pending {
		writes.Go(func() error {
			c.try(ctx, "Could not record an event", func() error { return client.IgnoreAlreadyExists(c.Write.Client.Create(ctx, event)) })
			return nil
		})
	}
	_ = writes.Wait() // Each failure has been logged.
}

// try repeats a request a few times, unless it is refused. A failure is only logged, so that it holds up no later change.
func (c *Controller) try(ctx context.Context, failure string, request func() error) {
	mayPass := func(err error) bool { return ctx.Err() == nil && write.ResultOf(err).Outcome == rollout.Failed }
	if err := retry.OnError(retry.DefaultBackoff, mayPass, request); mayPass(err) {
		logr.FromContextOrDiscard(ctx).Error(err, failure)
	}
}
