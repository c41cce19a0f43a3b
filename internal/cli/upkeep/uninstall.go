package upkeep

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// Removal is what an uninstall would do.
type Removal struct {
	// Objects are in the order to delete them.
	Objects []Object
	// Pinned counts the objects that carry a finalizer of ours.
	Pinned int
	// HelmRelease is the arguments that name the release to Helm, if Helm installed it.
	HelmRelease string
}

// PlanRemoval finds all that the chart installed, but for the namespace, the CRDs and objects of our own kinds.
func (c *Cluster) PlanRemoval(ctx context.Context) (*Removal, error) {
	if c.runsHNC() {
		return nil, fmt.Errorf("the Deployment %s/%s is HNC's, not Espalier's; remove it the way it was installed", c.namespace, managerName)
	}
	removal := &Removal{HelmRelease: c.helmRelease()}
	for _, kind := range []schema.GroupVersionKind{
		// The manager loses its rights first, so that it never acts on a request that admission has not seen.
		rbac("ClusterRole"), apps("Deployment"),
		admission("MutatingWebhookConfiguration"), admission("ValidatingWebhookConfiguration"),
		admission("ValidatingAdmissionPolicyBinding"), admission("ValidatingAdmissionPolicy"),
		v1("flowcontrol.apiserver.k8s.io", "FlowSchema"), v1("policy", "PodDisruptionBudget"),
		v1("monitoring.coreos.com", "ServiceMonitor"), v1("monitoring.coreos.com", "PrometheusRule"),
		certManager("Certificate"), certManager("Issuer"),
		core("Service"), core("ConfigMap"), rbac("RoleBinding"), rbac("Role"), core("ServiceAccount"),
		// Last, since they tell a second run where the manager was.
		rbac("ClusterRoleBinding"),
	} {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(kind)
		if err := c.list(ctx, &list, client.InNamespace(c.namespace), client.MatchingLabels{chartLabel: chartName}); err != nil {
			return nil, err
		}
		for i, item := range list.Items {
			// The manager's account is the one object whose name is the operator's choice.
			if item.GetDeletionTimestamp() == nil && (strings.HasPrefix(item.GetName(), "hnc-") || kind == core("ServiceAccount")) {
				removal.Objects = append(removal.Objects, Object{&list.Items[i]})
			}
		}
	}
	pinned, err := c.pinned(ctx)
	removal.Pinned = len(pinned)
	return removal, err
}

func ourFinalizer(finalizer string) bool { return finalizer == api.Group || tree.OwnKey(finalizer) }

// pinned lists the objects, of every kind in our group, that carry a finalizer of ours.
func (c *Cluster) pinned(ctx context.Context) ([]*metav1.PartialObjectMetadata, error) {
	var definitions metav1.PartialObjectMetadataList
	definitions.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinitionList"))
	if err := c.client.List(ctx, &definitions); err != nil {
		return nil, err
	}
	var pinned []*metav1.PartialObjectMetadata
	for _, definition := range definitions.Items {
		if _, group, _ := strings.Cut(definition.Name, "."); group != api.Group {
			continue
		}
		crd, err := find[apiextensionsv1.CustomResourceDefinition](ctx, c, "", definition.Name)
		if err != nil {
			return nil, err
		}
		if crd == nil {
			continue
		}
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(api.GroupVersion().WithKind(crd.Spec.Names.ListKind))
		if err := c.list(ctx, &list); err != nil {
			return nil, err
		}
		for i, item := range list.Items {
			if slices.ContainsFunc(item.Finalizers, ourFinalizer) {
				list.Items[i].SetGroupVersionKind(api.GroupVersion().WithKind(crd.Spec.Names.Kind))
				pinned = append(pinned, &list.Items[i])
			}
		}
	}
	return pinned, nil
}

// FreeFinalizers takes ours off every object, and leaves everybody else's. It goes on until it finds none:
// for a moment the API server may still call a webhook that was just deleted, which fails or puts one back.
func (c *Cluster) FreeFinalizers(ctx context.Context) error {
	var refusal error
	err := wait.ExponentialBackoffWithContext(ctx, wait.Backoff{Duration: 250 * time.Millisecond, Factor: 1.5, Steps: 10},
		func(ctx context.Context) (bool, error) {
			pinned, err := c.pinned(ctx)
			var writes errgroup.Group
			writes.SetLimit(8)
			for _, before := range pinned {
				writes.Go(func() error {
					after := before.DeepCopy()
					after.Finalizers = slices.DeleteFunc(after.Finalizers, ourFinalizer)
					return client.IgnoreNotFound(c.client.Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})))
				})
			}
			refusal = writes.Wait()
			return len(pinned) == 0, err
		})
	if wait.Interrupted(err) && ctx.Err() == nil {
		if err = refusal; err == nil {
			err = errors.New("something puts them back; stop any manager that still runs")
		}
	}
	if err != nil {
		return fmt.Errorf("cannot remove the finalizers; run the command again to go on: %w", err)
	}
	return nil
}
