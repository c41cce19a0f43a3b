package delete

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/internal/policy"
)

// Searching a namespace takes one request for each kind, so these bound the cost.
const (
	maxSearchedNamespaces = 8
	concurrentLists       = 8
)

// noteObstacles records what could hold up a namespace's deletion. It must run first, because a tenant's RoleBindings go
// before Kubernetes reports what remains. The notes only explain a timeout, so whatever cannot be read is left out.
func (c *deleteCommand) noteObstacles(ctx context.Context, d *deletion) {
	defer c.Progress("Reading " + d.anchor.Name)()
	ctx = cmdutil.WithoutWarnings(ctx)
	var namespace corev1.Namespace
	if c.Client.Get(ctx, client.ObjectKey{Name: d.anchor.Name}, &namespace) != nil {
		return
	}
	d.namespaceUID = namespace.UID
	finalizers := slices.Concat(namespace.Finalizers, cmdutil.Map(namespace.Spec.Finalizers, func(name corev1.FinalizerName) string { return string(name) }))
	if finalizers = slices.DeleteFunc(finalizers, func(name string) bool { return name == string(corev1.FinalizerKubernetes) }); len(finalizers) > 0 {
		d.obstacles = append(d.obstacles, "the namespace had "+finalizerList(finalizers))
	}
	subtree := []string{namespace.Name}
	var held, pods []string
	for i := 0; i < min(len(subtree), maxSearchedNamespaces); i++ {
		for _, object := range c.content(ctx, subtree[i]) {
			name := fmt.Sprintf("%s/%s in %s", object.Kind, object.Name, object.Namespace)
			switch foreign := slices.DeleteFunc(object.Finalizers, policy.IsAnchorFinalizer); {
			case len(foreign) > 0:
				held = append(held, name+" with "+finalizerList(foreign))
			case object.APIVersion == "v1" && object.Kind == "Pod":
				pods = append(pods, name)
			}
			if object.GroupVersionKind().GroupKind() == (schema.GroupKind{Group: api.Group, Kind: "SubnamespaceAnchor"}) && !slices.Contains(subtree, object.Name) {
				subtree = append(subtree, object.Name)
			}
		}
	}
	if content := slices.Concat(held, pods); len(content) > 0 {
		d.obstacles = append(d.obstacles, "when the deletion began there was "+cmdutil.FirstFew(content))
	}
	if len(subtree) > 1 {
		d.obstacles = append(d.obstacles, "its subnamespaces must go first: "+cmdutil.FirstFew(subtree[1:]))
	}
}

// content returns the metadata of what the user may list in a namespace, up to one page of each kind.
func (c *deleteCommand) content(ctx context.Context, namespace string) []metav1.PartialObjectMetadata {
	served, _ := discovery.ServerPreferredNamespacedResources(c.Discovery)
	var kinds []schema.GroupVersionKind
	for _, group := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, served) {
		for _, resource := range group.APIResources {
			if resource.Name != "events" {
				kinds = append(kinds, schema.FromAPIVersionAndKind(group.GroupVersion, resource.Kind))
			}
		}
	}
	slices.SortFunc(kinds, func(a, b schema.GroupVersionKind) int { return strings.Compare(a.Kind, b.Kind) })
	found := make([][]metav1.PartialObjectMetadata, len(kinds))
	var lists errgroup.Group
	lists.SetLimit(concurrentLists)
	for i, kind := range kinds {
		lists.Go(func() error {
			var list metav1.PartialObjectMetadataList
			list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
			err := c.Client.List(ctx, &list, client.InNamespace(namespace), client.Limit(snapshot.PageSize))
			for _, object := range list.Items {
				object.SetGroupVersionKind(kind)
				found[i] = append(found[i], object)
			}
			return err
		})
	}
	_ = lists.Wait()
	return slices.Concat(found...)
}
