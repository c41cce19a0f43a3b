package soak

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/espalier-k8s/espalier/test/soak/model"
)

// request is one write by a user.
type request struct {
	user string
	ref  model.Ref
	// detail is for the log.
	detail string
	// write fills in the object, which is created or patched. Without it the object is deleted.
	write func(client.Object)
	// create sends a creation even if the name is taken.
	create bool
	// effect is what the request does to the world. One that has none must be refused.
	effect func(*model.World)
	// releases are what may be deleted as a result, besides the object of a deletion.
	releases []model.Ref
	// redundant is set on a deletion that the manager may make too. Only its answer tells whether it was admitted.
	redundant bool
	// hold, if set, is placed once the request has been stored.
	hold *hold
}

// edit is a request's write for objects of one type.
func edit[T client.Object](change func(T)) func(client.Object) {
	return func(object client.Object) { change(object.(T)) }
}

// refusedIf takes a request's effect away if it must be refused.
func (q request) refusedIf(refused bool) request {
	if refused {
		q.detail, q.effect, q.releases = q.detail+" (to be refused)", nil, nil
	}
	return q
}

func (q request) String() string {
	verb := "writes"
	if q.write == nil {
		verb = "deletes"
	}
	return strings.TrimSpace(fmt.Sprintf("%s %s %s %s", q.user, verb, q.ref, q.detail))
}

func (q request) released() []model.Ref {
	if q.write == nil && !q.redundant {
		return append([]model.Ref{q.ref}, q.releases...)
	}
	return q.releases
}

// attempt is a request that has been sent.
type attempt struct {
	request

	stamp string
	// target is the object as it was stored beforehand, or nil.
	target client.Object
	answer error
}

// perform sends requests all at once, finds out which were stored, and applies those to the world. It returns their number.
func (r *run) perform(ctx context.Context, operation string, requests ...request) (stored int, err error) {
	attempts := make([]attempt, len(requests))
	var sending sync.WaitGroup
	for i, q := range requests {
		r.sent++
		a := &attempts[i]
		*a = attempt{request: q, stamp: strconv.Itoa(r.sent), target: r.cluster[q.ref]}
		if q.effect != nil {
			r.witness.expect(r.world, r.world.After(q.effect))
			r.witness.allow(true, q.released())
		}
		sending.Go(func() { a.answer = r.send(ctx, a) })
	}
	sending.Wait()
	for _, a := range attempts {
		landed, err := r.readBack(ctx, a)
		r.journal.request(operation, a, landed)
		switch {
		case landed && a.effect == nil:
			return stored, errors.Join(fmt.Errorf("request #%s should have been refused: %s", a.stamp, a.request), err)
		case err != nil:
			return stored, err
		case !landed:
			r.witness.allow(false, a.released())
			continue
		case a.hold != nil:
			r.holds = append(r.holds, *a.hold)
		}
		a.effect(r.world)
		stored++
	}
	return stored, nil
}

func (r *run) send(ctx context.Context, a *attempt) error {
	user, object := r.users[a.user], named(a.ref)
	if a.write == nil {
		return user.Delete(ctx, object)
	}
	exists := a.target != nil && !a.create
	if exists {
		object = a.target.DeepCopyObject().(client.Object)
	}
	a.write(object)
	annotations := map[string]string{}
	maps.Copy(annotations, object.GetAnnotations())
	annotations[stampKey] = a.stamp
	object.SetAnnotations(annotations)
	if exists {
		return user.Patch(ctx, object, client.MergeFrom(a.target))
	}
	return user.Create(ctx, object)
}

// readBack reports whether a request was stored. One that got no verdict may have been.
func (r *run) readBack(ctx context.Context, a attempt) (bool, error) {
	var status apierrors.APIStatus
	unknown := a.answer != nil && (!errors.As(a.answer, &status) || status.Status().Code >= http.StatusInternalServerError)
	if unknown {
		// A write can still be on its way to etcd. Waiting also keeps an outage from using up the round.
		if err := wait.PollUntilContextTimeout(ctx, 500*time.Millisecond, patience, false, r.serving); err != nil {
			return false, fmt.Errorf("waiting for the API server: %w", err)
		}
	}
	err := r.look(ctx)
	switch {
	case !unknown || a.redundant:
		return a.answer == nil, err
	case a.write == nil:
		return live(a.target) && !live(r.cluster[a.ref]), err
	}
	return r.witness.stored(a.stamp), err
}

func (r *run) serving(ctx context.Context) (bool, error) {
	return r.local.Admin.Clientset.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error() == nil, nil
}

// insist repeats each request until it is stored.
func (r *run) insist(ctx context.Context, operation string, requests ...request) error {
	for _, q := range requests {
		if err := wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
			stored, err := r.perform(ctx, operation, q)
			return stored > 0, errors.Join(err, r.revive(ctx))
		}); err != nil {
			return fmt.Errorf("insisting that %s: %w", q, err)
		}
	}
	return nil
}
