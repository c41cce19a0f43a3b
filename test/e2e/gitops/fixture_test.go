package gitops

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

type object = *unstructured.Unstructured

const samples = "../../../config/samples/"

func propagateData(t testing.TB, c *cluster.Cluster) {
	e2e.Configure(t, c, api.ResourceSpec{Resource: "configmaps"}, api.ResourceSpec{Resource: "secrets"})
}

// load reads a manifest, with root in place of every "shop".
func load(t testing.TB, path, root string) []object {
	t.Helper()
	content, err := os.ReadFile(path)
	e2e.Must(t, err)
	var objects []object
	for document := range strings.SplitSeq(strings.ReplaceAll(string(content), "shop", root), "\n---\n") {
		var o object
		e2e.Must(t, yaml.Unmarshal([]byte(document), &o))
		if o != nil {
			objects = append(objects, o)
		}
	}
	return objects
}

// kubectl gives objects, in this order, to a kubectl command.
func kubectl(t testing.TB, user *cluster.User, objects []object, args ...string) cluster.Result {
	t.Helper()
	var manifest strings.Builder
	for _, o := range objects {
		e2e.Must(t, json.NewEncoder(&manifest).Encode(o))
	}
	return user.Run(t.Context(), manifest.String(), "kubectl", slices.Concat(args, []string{"--filename=-"})...)
}

// current returns an error unless Flux would go on from this object.
func current(o object) error {
	result, err := status.Compute(o)
	if err == nil && result.Status != status.CurrentStatus {
		return fmt.Errorf("%s is %s: %s", id(o), result.Status, result.Message)
	}
	return err
}

func awaitCurrent(t testing.TB, user *cluster.User, objects []object) {
	t.Helper()
	for _, o := range objects {
		e2e.Await(t, user, o, current)
	}
}

// plantSample applies the sample tree, and returns its root.
func plantSample(t testing.TB, c *cluster.Cluster) string {
	t.Helper()
	root := e2e.Name("root")
	sample := load(t, samples+"tree.yaml", root)
	for _, o := range sample {
		e2e.Create(t, c.Admin, o)
	}
	awaitCurrent(t, c.Admin, sample)
	return root
}

// plant makes a tree with all five kinds, an adopted subnamespace and every sort of placed object, and returns its root.
func plant(t testing.TB, c *cluster.Cluster) string {
	t.Helper()
	root := plantSample(t, c)
	rest := load(t, "testdata/rest-of-tree.yaml", root)
	e2e.Must(t, kubectl(t, c.Admin, rest, "apply", "--server-side").Err)
	adopted, claim := e2e.Namespace(root+"-adopted"), e2e.Anchor(root, root+"-adopted")
	e2e.Create(t, c.Admin, adopted)
	claim.Spec.Claim = &api.Claim{UID: adopted.UID}
	e2e.Create(t, c.Admin, claim)
	e2e.Await(t, c.Admin, claim, e2e.AnchorReady)
	awaitCurrent(t, c.Admin, rest)
	e2e.Flush(t, c, root, root+"-ops", root+"-web", root+"-web-dev", root+"-adopted")
	e2e.AwaitCopy(t, c, e2e.Secret(root, "dev-only", ""), root+"-web-dev")
	return root
}

// stored lists a planted tree as it is now, namespaces first. A kind whose CRD is gone has no objects.
func stored(t testing.TB, c *cluster.Cluster, root string) []object {
	t.Helper()
	var objects []object
	for _, name := range []string{
		"Namespace.v1.", "Role.v1.rbac.authorization.k8s.io", "RoleBinding.v1.rbac.authorization.k8s.io",
		"ConfigMap.v1.", "Secret.v1.", "ResourceQuota.v1.", "LimitRange.v1.",
		"HierarchyConfiguration.v1alpha2.hnc.x-k8s.io", "SubnamespaceAnchor.v1alpha2.hnc.x-k8s.io",
		"HierarchicalResourceQuota.v1alpha2.hnc.x-k8s.io", "Addon.v1alpha2.hnc.x-k8s.io",
	} {
		kind, _ := schema.ParseKindArg(name)
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(*kind)
		e2e.Must(t, client.IgnoreNotFound(c.Admin.List(t.Context(), &list)))
		for _, o := range list.Items {
			if strings.HasPrefix(place(&o), root) && o.GetName() != "kube-root-ca.crt" {
				objects = append(objects, &o)
			}
		}
	}
	return objects
}

// place is an object's namespace, or the name of a cluster-scoped one.
func place(o object) string {
	if o.GetNamespace() == "" {
		return o.GetName()
	}
	return o.GetNamespace()
}

func id(o object) string { return o.GetKind() + " " + client.ObjectKeyFromObject(o).String() }

// portable is an object without what belongs to one cluster, as the manual's export leaves it.
func portable(o object) object {
	o = o.DeepCopy()
	delete(o.Object, "status")
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
		unstructured.RemoveNestedField(o.Object, "metadata", field)
	}
	return o
}

// contents is what must be the same in two clusters that hold the same tree.
func contents(objects []object) map[string]object {
	byID := map[string]object{}
	for _, o := range objects {
		o = portable(o)
		annotations := o.GetAnnotations()
		delete(annotations, corev1.LastAppliedConfigAnnotation)
		if len(annotations) == 0 {
			annotations = nil
		}
		o.SetAnnotations(annotations)
		byID[id(o)] = o
	}
	return byID
}

// healthy returns an error unless the manager has seen each object, and reports no problem with it.
func healthy(objects []object) error {
	var errs []error
	for _, o := range objects {
		errs = append(errs, current(o))
		if conditions, _, _ := unstructured.NestedSlice(o.Object, "status", "conditions"); o.GetKind() == "HierarchyConfiguration" {
			errs = append(errs, e2e.Equal(conditions, nil))
		}
	}
	return errors.Join(errs...)
}

// deletions lists what the manager has asked to delete, as resource/name.
func deletions(t testing.TB, c *cluster.Cluster) []string {
	t.Helper()
	var deleted []string
	for _, write := range e2e.Writes(t, c) {
		if strings.HasPrefix(write.Verb, "delete") && !strings.HasPrefix(write.Name, "marker-") {
			deleted = append(deleted, write.Resource+"/"+write.Name)
		}
	}
	return deleted
}
