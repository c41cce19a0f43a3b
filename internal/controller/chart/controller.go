// Package chart makes, changes and deletes the Addons that the chart's values ask for.
package chart

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/admission"
	"github.com/espalier-k8s/espalier/internal/chartaddons"
	"github.com/espalier-k8s/espalier/internal/controller"
	"github.com/espalier-k8s/espalier/internal/rollout"
	"github.com/espalier-k8s/espalier/internal/store"
	"github.com/espalier-k8s/espalier/internal/work"
	"github.com/espalier-k8s/espalier/internal/write"
)

// key is the queue's only key. It is not a namespace's name, so its work is not charged to any tenant's tree.
const key = "/chart"

// recheck is how often a refused add-on is tried again. Its cause can pass, as when a CRD arrives.
const recheck = 15 * time.Second

// Controller runs on the leader. Its watches only wake it: every turn reads the ConfigMap and the Addons live.
type Controller struct {
	*controller.Env

	addons admission.Addons
	source client.ObjectKey
	queue  *work.Queue
}

// New returns a controller for the leader to start. namespace is the manager's own.
func New(env *controller.Env, addons admission.Addons, namespace string) *Controller {
	return &Controller{
		Env: env, addons: addons, source: client.ObjectKey{Namespace: namespace, Name: chartaddons.ConfigMapName}, queue: env.Scheduler.NewQueue("chart"),
	}
}

// Start runs the controller until ctx ends.
func (c *Controller) Start(ctx context.Context) error {
	var watches sync.WaitGroup
	defer watches.Wait()
	watches.Go(func() {
		c.watch(ctx, c.source.Name, &corev1.ConfigMap{}, &corev1.ConfigMapList{}, client.InNamespace(c.source.Namespace), client.MatchingFields{"metadata.name": c.source.Name})
	})
	watches.Go(func() { c.watch(ctx, api.ResourceAddons, &api.Addon{}, &api.AddonList{}) })
	return c.Run(ctx, c.queue, c.reconcile, controller.Handlers{Reset: c.wake})
}

func (c *Controller) wake() { c.queue.Add(work.Revoke, key) }

// watch wakes the controller for every change but one to an Addon's status.
func (c *Controller) watch(ctx context.Context, name string, object client.Object, list client.ObjectList, only ...client.ListOption) {
	store.New(store.Feed[*metav1.ObjectMeta]{
		Name: name, Client: c.Write.Client, Object: object, List: list, Only: only,
		Summarize: func(o client.Object) *metav1.ObjectMeta {
			return &metav1.ObjectMeta{
				Name: o.GetName(), Namespace: o.GetNamespace(), UID: o.GetUID(), ResourceVersion: o.GetResourceVersion(),
				Generation: o.GetGeneration(), Labels: o.GetLabels(), Annotations: o.GetAnnotations(),
			}
		},
		Changed: func(before, after *metav1.ObjectMeta) {
			// A ConfigMap has no generation.
			if before == nil || after == nil || after.Generation == 0 || before.UID != after.UID || before.Generation != after.Generation ||
				!maps.Equal(before.Labels, after.Labels) || !maps.Equal(before.Annotations, after.Annotations) {
				c.wake()
			}
		},
	}).Run(ctx)
}

func (c *Controller) reconcile(ctx context.Context, _ work.Turn) (failures error) {
	// The Addons are read first, so that none is judged by values that are older than it.
	var stored api.AddonList
	if err := c.Write.Client.List(ctx, &stored); err != nil {
		return err
	}
	source := &corev1.ConfigMap{}
	if err := c.Write.Client.Get(ctx, c.source, source); err != nil {
		// A missing ConfigMap says nothing about the add-ons.
		return client.IgnoreNotFound(err)
	}
	changes, unreadable := chartaddons.Plan(source, stored.Items)
	if unreadable != nil {
		c.warn(source, unreadable.Error()+"; apply Espalier's manifest again, or run helm upgrade")
	}
	for _, change := range changes {
		refusal := change.Err
		if refusal == nil {
			var err error
			refusal, err = c.apply(ctx, source, change)
			failures = errors.Join(failures, err)
		}
		if refusal != nil {
			logr.FromContextOrDiscard(ctx).Error(refusal, "An add-on of the chart's values was not applied", "addon", change.Name)
			c.warn(source, change.Prefix()+refusal.Error())
			c.queue.AddAfter(work.Retry, key, recheck)
		}
	}
	return failures
}

// apply makes one change. It returns a refusal, which the operator must put right, or an error, which may pass.
func (c *Controller) apply(ctx context.Context, source *corev1.ConfigMap, change chartaddons.Change) (refusal, err error) {
	before, after, live := change.Before, change.After, c.Write.Client
	warnings, refusal := admission.Addon(c.facts(), before, after).Resolve(c.gather(ctx))
	if refusal != nil {
		return refusal, nil
	}
	action := "Updated"
	switch {
	case before == nil:
		action, err = "Created", live.Create(ctx, after)
	case after == nil:
		action, err = "Deleted", live.Delete(ctx, before, client.Preconditions{UID: &before.UID, ResourceVersion: &before.ResourceVersion})
	default:
		err = c.update(ctx, before, after)
	}
	if write.ResultOf(err).Outcome == rollout.Refused {
		return err, nil
	} else if err != nil {
		return nil, err
	}
	logr.FromContextOrDiscard(ctx).Info(action+" an Addon to follow the chart's values", "addon", change.Name)
	for _, warning := range warnings {
		c.Events.Warn(reference(source), chartaddons.EventWarning, change.Prefix()+warning)
	}
	return nil, nil
}

// update writes a new version of an Addon. If Helm has applied the Addon server-side, it then gives up the fields that it wrote.
// Otherwise a rollback to a revision that holds the Addon would conflict.
func (c *Controller) update(ctx context.Context, before, after *api.Addon) error {
	patch := func(from, to *api.Addon) error {
		return c.Write.Client.Patch(ctx, to, client.MergeFromWithOptions(from, client.MergeFromWithOptimisticLock{}))
	}
	applied := func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Operation == metav1.ManagedFieldsOperationApply
	}
	if err := patch(before, after); err != nil || !slices.ContainsFunc(after.ManagedFields, applied) {
		return err
	}
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		written := &api.Addon{}
		if err := c.Write.Client.Get(ctx, client.ObjectKeyFromObject(after), written); err != nil {
			return err
		}
		disowned := written.DeepCopy()
		disowned.ManagedFields = slices.DeleteFunc(disowned.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Manager == api.FieldManager && entry.Subresource == ""
		})
		return patch(written, disowned)
	})
}

func (c *Controller) warn(source *corev1.ConfigMap, message string) {
	c.Events.Warn(reference(source), chartaddons.EventRefused, message)
}

func reference(source *corev1.ConfigMap) corev1.ObjectReference {
	return corev1.ObjectReference{APIVersion: "v1", Kind: "ConfigMap", Namespace: source.Namespace, Name: source.Name, UID: source.UID}
}
