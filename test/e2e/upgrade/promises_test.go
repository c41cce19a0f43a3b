package upgrade

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// promisesHold tries the guards and budgets of the story's trees. It uses up what room the budgets have left.
func promisesHold(t *testing.T, c *cluster.Cluster) {
	ana := user(t, c, "ana")
	t.Run("guards", func(t *testing.T) { guardsHold(t, c, ana) })
	t.Run("rights", func(t *testing.T) { rightsHold(t, c) })
	t.Run("budgets", func(t *testing.T) { budgetsHold(t, ana) })
	t.Run("a new subnamespace inherits", func(t *testing.T) { newSubnamespaceInherits(t, ana) })
}

// user is one of the story's tenants: ana is admin of shop, and ben of lab.
func user(t *testing.T, c *cluster.Cluster, name string) *cluster.User {
	t.Helper()
	tenant, err := c.NewUser(name)
	e2e.Must(t, err)
	return tenant
}

func hrq(namespace, name string) *api.HierarchicalResourceQuota {
	return &api.HierarchicalResourceQuota{ObjectMeta: e2e.Meta(namespace, name)}
}

// job is a pod in the scope Terminating.
func job(namespace, name string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: e2e.Meta(namespace, name), Spec: corev1.PodSpec{
		ActiveDeadlineSeconds: new(int64(3600)), Containers: []corev1.Container{{Name: "main", Image: "example.com/job"}},
	}}
}

func guardsHold(t *testing.T, c *cluster.Cluster, ana *cluster.User) {
	dry := client.NewDryRunClient(ana)
	create := func(o client.Object) func() error {
		return func() error { return dry.Create(t.Context(), o.DeepCopyObject().(client.Object)) }
	}
	remove := func(o client.Object) func() error { return func() error { return dry.Delete(t.Context(), o) } }
	patch := func(o client.Object, change string) func() error {
		return func() error { return dry.Patch(t.Context(), o, mergePatch(change)) }
	}
	dropLabel := func(key string) func() error {
		return patch(e2e.Namespace("cart-dev"), fmt.Sprintf(`{"metadata":{"labels":{%q:null}}}`, key))
	}
	replay := e2e.Anchor("search", "checkout")
	replay.Spec.Claim = &api.Claim{UID: e2e.Get(t, ana, e2e.Namespace("checkout")).UID, FromParent: "cart"}
	forged := e2e.ConfigMap("cart", "forged", "")
	forged.Labels = map[string]string{api.LabelInheritedFrom: "shop"}
	borrowed := e2e.Binding("cart", "borrowed", "hnc-addon:agent", "ana")
	borrowed.RoleRef.Kind = "Role"
	privileged := job("ops", "privileged")
	privileged.Spec.HostNetwork = true
	const copied, placed = `propagated from namespace "shop"`, `placed by add-on "agent"`

	for _, test := range []struct {
		name     string
		request  func() error
		code     int
		fragment string
	}{
		{"edit a copy", patch(e2e.ConfigMap("cart-dev", "settings", ""), `{"data":{"value":"mine"}}`), http.StatusForbidden, copied},
		{"delete a copied Secret", remove(e2e.Secret("cart", "registry", "")), http.StatusForbidden, copied},
		{"delete a copied Role", remove(&rbacv1.Role{ObjectMeta: e2e.Meta("legacy", "deployer")}), http.StatusForbidden, copied},
		{"delete a copied RoleBinding", remove(e2e.Binding("checkout", "admins", "", "")), http.StatusForbidden, copied},
		{"delete a copied NetworkPolicy", remove(&networkingv1.NetworkPolicy{ObjectMeta: e2e.Meta("ops", "deny-ingress")}), http.StatusForbidden, copied},
		{"forge a copy", create(forged), http.StatusForbidden, api.LabelInheritedFrom},
		{"collide with a descendant's object", create(e2e.ConfigMap("shop", "own", "")), http.StatusConflict, "cart-dev"},
		{"edit an add-on's object", patch(e2e.ConfigMap("cart", "agent", ""), `{"data":null}`), http.StatusForbidden, placed},
		{"delete an add-on's RoleBinding", remove(e2e.Binding("cart", "hnc-addon:agent", "", "")), http.StatusForbidden, placed},
		{"bind an add-on's Role", create(borrowed), http.StatusForbidden, "for the add-on alone"},
		{"run a pod that an add-on's label forbids", create(privileged), http.StatusForbidden, "PodSecurity"},
		{"drop an add-on's label", dropLabel("pod-security.kubernetes.io/enforce"), http.StatusForbidden, "pod-security.kubernetes.io/enforce"},
		{"drop a managed label", dropLabel("example.com/cost-centre"), http.StatusForbidden, "example.com/cost-centre"},
		{"drop a tree label", dropLabel(api.TreeLabel("shop")), http.StatusForbidden, api.TreeLabel("shop")},
		{"erase the record of claims", patch(e2e.Namespace("checkout"), `{"metadata":{"annotations":{"`+api.AnnotationClaims+`":null}}}`), http.StatusForbidden, api.AnnotationClaims},
		{"replay a claim", create(replay), http.StatusConflict, "only once"},
		{"move into another tenant's tree", patch(e2e.Hierarchy("ops"), `{"spec":{"parent":"lab"}}`), http.StatusForbidden, "lab"},
		{"retain a subnamespace", patch(e2e.Anchor("shop", "search"), `{"spec":{"deletionPolicy":"Retain"}}`), http.StatusForbidden, "create namespaces"},
		{"delete an anchor with children", remove(e2e.Anchor("shop", "cart")), http.StatusForbidden, "allowCascadingDeletion"},
		{"delete a subnamespace directly", remove(e2e.Namespace("legacy")), http.StatusForbidden, "is a subnamespace"},
		{"break the name pattern", create(e2e.Anchor("shop", "v2")), http.StatusForbidden, "[a-z-]+"},
		{"pass the greatest depth", create(e2e.Anchor("cart-dev", "deeper")), http.StatusForbidden, "maxDepth"},
		{"lift her own budget", remove(hrq("shop", "budget")), http.StatusForbidden, "budget"},
	} {
		t.Run(test.name, func(t *testing.T) { e2e.Refused(t, test.request(), test.code, test.fragment) })
	}
	// RBAC keeps a tenant from ResourceQuotas, so only someone with more rights meets this guard.
	e2e.Refused(t, c.Admin.Delete(t.Context(), &corev1.ResourceQuota{ObjectMeta: e2e.Meta("cart", api.BackingQuotaName)}, client.DryRunAll),
		http.StatusForbidden, "backs hierarchical quotas")
}

func mergePatch(text string) client.Patch { return client.RawPatch(types.MergePatchType, []byte(text)) }

// rightsHold checks that the stored bindings reach as far as they did, and no further.
func rightsHold(t *testing.T, c *cluster.Cluster) {
	agent, err := c.ServiceAccount(t.Context(), "agent-home", "agent")
	e2e.Must(t, err)
	for _, test := range []struct {
		user            *cluster.User
		inside, outside string
	}{
		{user(t, c, "ana"), "checkout", "lab-gpu"}, {user(t, c, "ben"), "lab-gpu", "checkout"}, {agent, "cart-dev", "lab"},
	} {
		readsPods := func(namespace string) error {
			return e2e.May(t, test.user, authorizationv1.ResourceAttributes{Namespace: namespace, Verb: "get", Resource: "pods"})
		}
		e2e.Must(t, readsPods(test.inside))
		if readsPods(test.outside) == nil {
			t.Errorf("%s may read pods in %s", test.user.Name, test.outside)
		}
	}
}

// budgetsHold relies on the story to leave room for exactly one more object under each quota. No namespace
// reaches a limit alone, so each refusal rests on the usage that was stored for the others.
func budgetsHold(t *testing.T, ana *cluster.User) {
	for _, test := range []struct {
		quota        *api.HierarchicalResourceQuota
		last, beyond client.Object
		resource     corev1.ResourceName
		used         api.Quantity
	}{
		{hrq("cart", "share"), e2e.Secret("checkout", "last", ""), e2e.Secret("cart-dev", "beyond", ""), "secrets", "5"},
		{hrq("shop", "budget"), e2e.Secret("legacy", "last", ""), e2e.Secret("search", "beyond", ""), "secrets", "8"},
		{hrq("shop", "jobs"), job("search", "last"), job("ops", "beyond"), "pods", "3"},
	} {
		e2e.Create(t, ana, test.last)
		e2e.Refused(t, ana.Create(t.Context(), test.beyond), http.StatusForbidden,
			fmt.Sprintf("exceeded hierarchical quota in namespace %q: %q", test.quota.Namespace, test.quota.Name))
		e2e.Await(t, ana, test.quota, func(stored *api.HierarchicalResourceQuota) error {
			return e2e.Equal(stored.Status.Used[test.resource], test.used)
		})
	}
	server := job("ops", "out-of-scope")
	server.Spec.ActiveDeadlineSeconds = nil
	e2e.Create(t, ana, server)
}

// newSubnamespaceInherits follows budgetsHold, which leaves no room for Secrets.
func newSubnamespaceInherits(t *testing.T, ana *cluster.User) {
	anchor := e2e.Anchor("search", "search-new")
	e2e.Create(t, ana, anchor)
	e2e.Await(t, ana, anchor, e2e.AnchorReady)
	e2e.AwaitAdmin(t, ana, anchor.Name)
	namespace := e2e.Get(t, ana, e2e.Namespace(anchor.Name))
	e2e.Must(t, errors.Join(
		e2e.Equal(namespace.Labels["example.com/cost-centre"], "4711"),
		e2e.Equal(namespace.Labels["pod-security.kubernetes.io/enforce"], "baseline"),
		e2e.Equal(namespace.Annotations["example.com/contact"], "shop@example.com"),
		e2e.Holds("inherited")(e2e.Get(t, ana, e2e.ConfigMap(anchor.Name, "settings", ""))),
		e2e.Holds("shop/search-new")(e2e.Get(t, ana, e2e.ConfigMap(anchor.Name, "agent", "")))))
	e2e.Refused(t, ana.Create(t.Context(), e2e.Secret(anchor.Name, "beyond", "")), http.StatusForbidden, "exceeded hierarchical quota")
	e2e.Refused(t, ana.Create(t.Context(), e2e.Anchor("ops", "beyond")), http.StatusForbidden, "exceeded hierarchical quota")
}
