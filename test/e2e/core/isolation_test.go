package core

import (
	"context"
	"errors"
	"testing"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// grantEverything gives a user a wildcard Role, which covers the Namespace object and every status too.
func grantEverything(t *testing.T, c *cluster.Cluster, user *cluster.User, namespace string) {
	t.Helper()
	everything := &rbacv1.Role{ObjectMeta: e2e.Meta(namespace, e2e.Name("everything")), Rules: []rbacv1.PolicyRule{e2e.Rule("*", "*", "*")}}
	binding := e2e.Binding(namespace, everything.Name, everything.Name, user.Name)
	binding.RoleRef.Kind = "Role"
	e2e.Create(t, c.Admin, everything, binding)
	e2e.Eventually(t, "a wildcard grant", func() error {
		return e2e.May(t, user, authorizationv1.ResourceAttributes{Namespace: namespace, Verb: "update", Resource: "namespaces"})
	})
}

func TestIsolationFromAnnotations(t *testing.T) {
	c := parallel(t)
	tenant, victim := namespaceWriter(t, c), e2e.Root(t, c)
	const key = api.AnnotationSubnamespaceOf
	e2e.Refused(t, setAnnotation(t, tenant, e2e.Namespace(tenant.Root), key, victim), 403, notAuthorized+victim)

	inside := e2e.Namespace(e2e.Subnamespace(t, c.Admin, victim))
	e2e.GrantAdmin(t, c, tenant.User, inside.Name)
	e2e.Refused(t, setAnnotation(t, tenant, inside, key, tenant.Root), 403, notAuthorized+victim)
	e2e.Refused(t, setAnnotation(t, tenant, inside, api.AnnotationManagedBy, "me"), 403)
	e2e.Refused(t, setAnnotation(t, tenant, inside, api.AnnotationHalted, "true"), 403, api.AnnotationHalted)

	// A full namespace outlives its anchor, so making one is as good as creating one.
	own := e2e.Namespace(e2e.Subnamespace(t, tenant, tenant.Root))
	e2e.Refused(t, removeAnnotation(t, tenant, own, key), 403, "create namespaces")
	e2e.Refused(t, setAnnotation(t, tenant, own, key, ""), 403, "create namespaces")
	e2e.GrantEverywhere(t, c, tenant.User, e2e.Rule("", "namespaces", "create"))
	e2e.Must(t, removeAnnotation(t, tenant, own, key))
	e2e.Refused(t, tenant.Create(t.Context(), annotated(e2e.Namespace(e2e.Name("spy")), key, victim)), 403, notAuthorized+victim)
}

func TestIsolationFromDeletingTheHierarchy(t *testing.T) {
	c := parallel(t)
	user, root := e2e.NewUser(t, c), e2e.Root(t, c)
	for _, name := range []string{e2e.Child(t, c, root), e2e.Subnamespace(t, c.Admin, root)} {
		e2e.GrantAdmin(t, c, user, name)
		hc := e2e.Await(t, user, e2e.Hierarchy(name))
		e2e.Refused(t, user.Delete(t.Context(), hc), 403, notAuthorized+root)
		e2e.Refused(t, user.DeleteAllOf(t.Context(), &api.HierarchyConfiguration{}, client.InNamespace(name)), 403, notAuthorized+root)
	}
}

func TestIsolationFromEditingTheNamespace(t *testing.T) {
	c := parallel(t)
	user, root, victim := e2e.NewUser(t, c), e2e.Root(t, c), e2e.Root(t, c)
	e2e.Must(t, declareLabels(t, c.Admin, root, "team", "shop"))
	name := e2e.Subnamespace(t, c.Admin, root)
	grantEverything(t, c, user, name)
	namespaces := user.Clientset.CoreV1().Namespaces()

	for route, update := range map[string]func(context.Context, *corev1.Namespace, metav1.UpdateOptions) (*corev1.Namespace, error){
		"main": namespaces.Update, "status": namespaces.UpdateStatus, "finalize": namespaces.Finalize,
	} {
		for edit, tc := range map[string]struct {
			change   func(*corev1.Namespace)
			fragment string
		}{
			"add a tree label":       {func(ns *corev1.Namespace) { ns.Labels[api.TreeLabel(victim)] = "1" }, "tree label"},
			"add an empty one":       {func(ns *corev1.Namespace) { ns.Labels[api.TreeLabel(victim)] = "" }, "tree label"},
			"change one":             {func(ns *corev1.Namespace) { ns.Labels[api.TreeLabel(root)] = "2" }, "tree label"},
			"remove one":             {func(ns *corev1.Namespace) { delete(ns.Labels, api.TreeLabel(root)) }, "tree label"},
			"change a managed label": {func(ns *corev1.Namespace) { ns.Labels["team"] = "mine" }, "team"},
			"opt out":                {func(ns *corev1.Namespace) { ns.Labels[api.LabelIncludedNamespace] = "false" }, api.LabelIncludedNamespace},
			"change parent":          {func(ns *corev1.Namespace) { ns.Annotations[api.AnnotationSubnamespaceOf] = victim }, notAuthorized},
			"become full":            {func(ns *corev1.Namespace) { delete(ns.Annotations, api.AnnotationSubnamespaceOf) }, "create namespaces"},
			"become external":        {func(ns *corev1.Namespace) { ns.Annotations[api.AnnotationManagedBy] = "me" }, ""},
		} {
			t.Run(route+"/"+edit, func(t *testing.T) {
				ns := e2e.Get(t, user, e2e.Namespace(name))
				tc.change(ns)
				_, err := update(t.Context(), ns, metav1.UpdateOptions{})
				e2e.Refused(t, err, 403, "denied", tc.fragment)
			})
		}
		_, err := update(t.Context(), labelled(e2e.Get(t, user, e2e.Namespace(name)), "route", route), metav1.UpdateOptions{})
		e2e.Must(t, err)
	}
}

func TestIsolationFromLabelsOnANewNamespace(t *testing.T) {
	c := parallel(t)
	tenant, victim := namespaceWriter(t, c, "create"), e2e.Root(t, c)
	ns := labelled(e2e.Namespace(e2e.Name("spy")), api.TreeLabel(victim), "1")
	e2e.Create(t, tenant, ns)
	e2e.Must(t, e2e.Equal(treeLabels(ns), depths{ns.Name: "0"}))
}

func TestIsolationFromForgedStatus(t *testing.T) {
	c := parallel(t)
	user, root, victim := e2e.NewUser(t, c), e2e.Root(t, c), e2e.Root(t, c)
	grantEverything(t, c, user, root)
	sub := e2e.Subnamespace(t, user, root)
	e2e.Subnamespace(t, user, sub)
	forge := func(object client.Object, status string) {
		e2e.Must(t, user.Status().Patch(t.Context(), object, mergePatch(`{"status":%s}`, status)))
	}

	forge(e2e.Hierarchy(sub), `{"children":null}`)
	forge(e2e.Anchor(root, sub), `{"status":"Conflict"}`)
	e2e.Refused(t, user.Delete(t.Context(), e2e.Anchor(root, sub)), 403, "not a leaf")

	source := e2e.Secret(root, "planted", "")
	e2e.Create(t, user, source)
	forge(e2e.Hierarchy(root), `{"children":["`+victim+`"]}`)
	forge(e2e.Hierarchy(sub), `{"conditions":[{"type":"ActivitiesHalted","status":"True","reason":"ParentMissing",`+
		`"message":"forged","lastTransitionTime":"2020-01-01T00:00:00Z"}]}`)
	e2e.Flush(t, c, root, sub)
	e2e.AwaitHealthy(t, c, sub)
	e2e.Await(t, user, e2e.Hierarchy(root), hasChildren(sub))
	e2e.Must(t, e2e.Absent(t, c.Admin, e2e.In(victim, source)))

	// An anchor that lost a race for its name cannot claim the winner's namespace, and then delete it.
	loser := e2e.Anchor(root, victim)
	e2e.Create(t, e2e.Unchecked(t, c), loser)
	e2e.Await(t, user, loser, inState(api.AnchorConflict))
	forge(loser, `{"status":"Ok"}`)
	e2e.Must(t, user.Delete(t.Context(), loser))
	e2e.AwaitGone(t, user, loser)
	e2e.Must(t, alive(t, c, victim))
}

func TestIsolationFromTheGarbageCollector(t *testing.T) {
	c := parallel(t)
	user, root := e2e.NewUser(t, c), e2e.Root(t, c)
	child := e2e.Child(t, c, root)
	e2e.GrantAdmin(t, c, user, child)
	source, decoy := e2e.ConfigMap(root, "policy", ""), e2e.ConfigMap(child, "decoy", "")
	e2e.Create(t, c.Admin, source, decoy)
	targets := []client.Object{e2e.AwaitCopy(t, c, source, child), e2e.Get(t, user, e2e.Hierarchy(child))}

	for _, target := range append(targets, decoy) {
		e2e.Must(t, e2e.Edit(t, user, target, func(stored client.Object) {
			stored.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "v1", Kind: "Secret", Name: "absent", UID: "absent"}})
		}))
	}
	e2e.AwaitGone(t, user, decoy)
	e2e.Consistently(t, 2*time.Second, "the copy and the HierarchyConfiguration stay", func() (err error) {
		for _, target := range targets {
			stored := e2e.Get(t, user, target)
			err = errors.Join(err, e2e.Equal(stored.GetUID(), target.GetUID()), e2e.Equal(stored.GetDeletionTimestamp(), nil))
		}
		return err
	})
}

func TestIsolationFromTakingALostParentsName(t *testing.T) {
	c := parallel(t)
	tenant, stranded := namespaceWriter(t, c, "create"), e2e.Root(t, c)
	lost := orphan(t, c, stranded)
	e2e.Refused(t, tenant.Create(t.Context(), e2e.Anchor(tenant.Root, lost)), 403, "operator")
	e2e.Refused(t, tenant.Create(t.Context(), annotated(e2e.Anchor(tenant.Root, lost), api.AnnotationAdoptOrphans, "true")), 403, "operator")
	e2e.Refused(t, tenant.Create(t.Context(), e2e.Namespace(lost)), 403, "operator")

	e2e.Create(t, c.Admin, e2e.Anchor(tenant.Root, lost))
	awaitDepths(t, c, stranded, depths{stranded: "0", lost: "1", tenant.Root: "2"})
}

func TestIsolationFromTheManagersNeighbours(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	child := e2e.Child(t, c, root)
	source := e2e.ConfigMap(root, "policy", "")
	e2e.Create(t, c.Admin, source)
	guarded := e2e.AwaitCopy(t, c, source, child)

	for _, account := range []*corev1.ServiceAccount{
		{ObjectMeta: e2e.Meta(c.Namespace(), e2e.Name("hnc-controller-manager"))},
		{ObjectMeta: e2e.Meta(child, "hnc-controller-manager")},
	} {
		e2e.Create(t, c.Admin, account)
		neighbour, err := c.ServiceAccount(t.Context(), account.Namespace, account.Name)
		e2e.Must(t, err)
		e2e.GrantAdmin(t, c, neighbour, child)
		e2e.Refused(t, neighbour.Delete(t.Context(), guarded), 403, "cannot delete object propagated")
		e2e.Refused(t, e2e.SetParent(t, neighbour, child, ""), 403, notAuthorized+root)
	}
}

func TestIsolationFromRewritingManagedFields(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	source := e2e.ConfigMap(tenant.Root, "settings", "")
	e2e.Create(t, c.Admin, source)
	sub := e2e.Subnamespace(t, tenant, tenant.Root)
	e2e.AwaitAdmin(t, tenant.User, sub)
	for _, entries := range []string{
		`[{}]`,
		`[{"manager":"x","operation":"Update","apiVersion":"v1","fieldsType":"FieldsV1","fieldsV1":{"f:metadata":{"f:finalizers":{}}}}]`,
	} {
		patch := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"managedFields":`+entries+`}}`))
		e2e.Refused(t, tenant.Patch(t.Context(), e2e.In(sub, source), patch), 403, "managedFields")
	}
	for _, operation := range []string{
		`"add","path":"/metadata/managedFields/0/time","value":"2020-01-01T00:00:00Z"},{"op":"add","path":"/metadata/finalizers","value":["example.com/pin"]`,
		`"add","path":"/metadata/managedFields/-","value":{"manager":"x","operation":"Update","apiVersion":"v1","fieldsType":"FieldsV1","fieldsV1":{"f:immutable":{}}}`,
	} {
		e2e.Refused(t, tenant.Patch(t.Context(), e2e.In(sub, source), client.RawPatch(types.JSONPatchType, []byte(`[{"op":`+operation+`}]`))), 403, "managedFields")
	}
	// Other controllers still add and remove their finalizers.
	setFinalizers(t, tenant, e2e.In(sub, source), pin)
	setFinalizers(t, tenant, e2e.In(sub, source))
}
