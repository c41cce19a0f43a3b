package delegation

import (
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func expiryStopped(reason string) func(*api.SubnamespaceAnchor) error {
	return func(anchor *api.SubnamespaceAnchor) error {
		return e2e.Condition(anchor.Status.Conditions, api.ConditionExpiring, reason)
	}
}

// awaitDeletion does not wait for Kubernetes to empty the namespace.
func awaitDeletion(t *testing.T, c *cluster.Cluster, name string) {
	t.Helper()
	e2e.Eventually(t, "the deletion of "+name, func() error {
		namespace, err := e2e.Read(t, c.Admin, e2e.Namespace(name))
		if err == nil && namespace.DeletionTimestamp == nil {
			return errors.New("it is still there")
		}
		return client.IgnoreNotFound(err)
	})
}

func TestThePreviewsPageWorks(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	lead, errLead := c.NewUser("lee")
	ci, errCI := c.NewUser("system:serviceaccount:web-previews:ci", "system:serviceaccounts")
	e2e.Must(t, errors.Join(errLead, errCI))
	follow(t, page(t, "docs/tasks/tenants/previews.md"), map[string]*cluster.User{"": c.Admin, "lee": lead, "ci": ci})
}

func TestALifetimeSurvivesEditsAndMoves(t *testing.T) {
	c, tenant := parallel(t)
	previews := create(t, tenant.User, tenant.Root, "previews")
	older := create(t, tenant.User, previews, "older")
	succeeds(t, tenant.User, "set", previews, "--max-ttl", "2h")
	preview := create(t, tenant.User, previews, "pr")
	first := e2e.Get(t, tenant, e2e.Anchor(previews, preview))
	e2e.Must(t, e2e.Equal(first.Status.ExpiresAt.Sub(first.CreationTimestamp.Time).Round(10*time.Minute), 2*time.Hour))

	// Somebody who sees only the preview learns of its end too.
	guest := adminOf(t, c, preview)
	for _, args := range [][]string{{"list"}, {"tree", preview}, {"describe", preview}} {
		e2e.Eventually(t, args[0], func() error { return e2e.Contains(succeeds(t, guest, args...).Stdout, "in 11") })
	}
	fails(t, guest, "set", preview, "--protect")("maxTTL is 2h", previews)

	e2e.AwaitNextSecond(t)
	succeeds(t, tenant.User, "move", preview, "--to", tenant.Root, "--wait")
	replacement := e2e.Anchor(tenant.Root, preview)
	stored := e2e.Get(t, tenant, replacement)
	replacement.ResourceVersion = stored.ResourceVersion
	e2e.Must(t, tenant.Update(t.Context(), replacement))
	e2e.Must(t, e2e.Equal(replacement.Annotations[api.AnnotationCreatedBy], tenant.Name))
	e2e.Await(t, tenant, replacement, func(anchor *api.SubnamespaceAnchor) error {
		return errors.Join(e2e.Equal(anchor.Status.ObservedGeneration, int64(2)), e2e.Equal(anchor.Status.ExpiresAt, first.Status.ExpiresAt))
	})
	fails(t, tenant.User, "set", preview, "--ttl", "3h")("maxTTL is 2h")
	succeeds(t, tenant.User, "renew", preview, "-n", tenant.Root)
	e2e.Await(t, tenant, replacement, func(anchor *api.SubnamespaceAnchor) error {
		return e2e.Equal(first.Status.ExpiresAt.Before(anchor.Status.ExpiresAt), true)
	})

	e2e.Must(t, e2e.Equal(e2e.Get(t, tenant, e2e.Anchor(previews, older)).Status.ExpiresAt, nil))
	e2e.Must(t, e2e.Edit(t, c.Admin, e2e.Namespace(preview), func(namespace *corev1.Namespace) { delete(namespace.Annotations, api.AnnotationMaxTTL) }))
	e2e.Await(t, tenant, replacement, func(anchor *api.SubnamespaceAnchor) error { return e2e.Equal(anchor.Status.ExpiresAt, nil) })
}

func TestARacingChildDoesNotFreeANamespaceFromItsAnchor(t *testing.T) {
	c, tenant := parallel(t)
	succeeds(t, tenant.User, "set", tenant.Root, "--max-ttl", "1h")
	preview := create(t, tenant.User, tenant.Root, "pr")
	child := create(t, tenant.User, preview, "child")
	// Skipping admission stands for a deletion that was admitted just before the child was there.
	anchor := e2e.Anchor(tenant.Root, preview)
	e2e.Must(t, e2e.Unchecked(t, c).Delete(t.Context(), anchor))
	e2e.Await(t, tenant, anchor, func(anchor *api.SubnamespaceAnchor) error {
		return e2e.Condition(anchor.Status.Conditions, api.ConditionReady, api.ReasonDeleting, "once its children are gone", child)
	})
	succeeds(t, tenant.User, "delete", child, "-n", preview)
	awaitDeletion(t, c, preview)
}

func TestExpiryWaitsForWhatStopsIt(t *testing.T) {
	c, tenant := parallel(t)
	parent := create(t, tenant.User, tenant.Root, "parent")
	child, retained := create(t, tenant.User, parent, "child"), create(t, tenant.User, tenant.Root, "retained")
	anchor := e2e.Anchor(tenant.Root, parent)
	succeeds(t, tenant.User, "set", child, "--protect")
	succeeds(t, tenant.User, "set", parent, "--ttl", "10s")
	e2e.Must(t, e2e.Edit(t, c.Admin, e2e.Anchor(tenant.Root, retained), func(anchor *api.SubnamespaceAnchor) {
		anchor.Spec.TTL, anchor.Spec.DeletionPolicy = "10s", api.DeletionPolicyRetain
	}))
	for _, object := range []client.Object{e2e.Namespace(child), e2e.Anchor(parent, child), e2e.Hierarchy(child), anchor, e2e.Namespace(tenant.Root)} {
		e2e.Refused(t, c.Admin.Delete(t.Context(), object), http.StatusForbidden, "deletionProtection", child)
	}

	fails(t, c.Admin, "release", child)("deletionProtection")
	e2e.Must(t, e2e.Equal(e2e.Get(t, tenant, e2e.Anchor(parent, child)).Spec.DeletionPolicy, ""))

	e2e.Await(t, tenant, anchor, expiryStopped(api.ReasonDeletionProtected))
	metrics, err := c.Replicas()[0].Metrics(t.Context())
	overdue, _ := metrics.Sum("hnc_anchors_overdue")
	e2e.Must(t, errors.Join(err, e2e.Equal(overdue >= 1, true)))
	succeeds(t, tenant.User, "set", child, "--unprotect")
	e2e.Await(t, tenant, anchor, expiryStopped(api.ReasonCascadeNotAllowed))
	freed := metav1.Now().Rfc3339Copy()
	// A finalizer of her own keeps the anchor to be read, and does not keep the namespace.
	e2e.Must(t, e2e.Edit(t, tenant, anchor, func(anchor *api.SubnamespaceAnchor) {
		anchor.Finalizers = append(anchor.Finalizers, "example.com/hold")
	}))
	succeeds(t, tenant.User, "set", parent, "-a")
	awaitDeletion(t, c, child)

	deleted := e2e.Get(t, tenant, anchor)
	notice := meta.FindStatusCondition(deleted.Status.Conditions, api.ConditionExpiring)
	if notice.Reason != api.ReasonExpiresSoon || notice.LastTransitionTime.Before(&freed) || !notice.LastTransitionTime.Before(deleted.DeletionTimestamp) {
		t.Errorf("freed at %s and deleted at %s, with the notice %+v", freed, deleted.DeletionTimestamp, notice)
	}
	fails(t, tenant.User, "renew", parent, "-n", tenant.Root)("too late")
	e2e.AwaitGone(t, tenant, e2e.Anchor(tenant.Root, retained))
	e2e.Await(t, tenant, e2e.Namespace(retained), subnamespaceOf(""))
	metrics, err = c.Replicas()[0].Metrics(t.Context())
	expired, _ := metrics.Sum("hnc_anchors_expired_total")
	e2e.Must(t, errors.Join(err, e2e.Equal(expired >= 2, true)))
}

func TestANamespaceThatJoinsAfterTheNoticeGetsANewOne(t *testing.T) {
	c, tenant := parallel(t)
	succeeds(t, tenant.User, "set", tenant.Root, "-a")
	parent := create(t, tenant.User, tenant.Root, "parent", "--ttl", "1h")
	anchor := e2e.Anchor(tenant.Root, parent)
	lift := e2e.Impose(t, c, e2e.Ban{
		Operation: admissionv1.Delete, Resource: api.ResourceAnchors, When: fmt.Sprintf("oldObject.metadata.name == %q", parent), Message: "not during the freeze",
		Probe: func() error { return tenant.Delete(t.Context(), anchor, client.DryRunAll) },
	})
	succeeds(t, tenant.User, "set", parent, "--ttl", "10s")
	e2e.Await(t, tenant, anchor, expiryStopped(api.ReasonWriteRefused))
	child := parent + "-child"
	e2e.Must(t, e2e.Contains(succeeds(t, tenant.User, "create", child, "-n", parent, "--wait").Stderr, fmt.Sprintf("will be deleted when %q expires", parent)))
	lift()
	awaitDeletion(t, c, child)
	notices := tenant.Kubectl(t.Context(), "get", "events", "-n", tenant.Root, "--field-selector=reason="+string(api.EventExpiresSoon))
	e2e.Must(t, e2e.Contains(notices.Stdout, ": "+parent+". ", ": "+parent+", "+child+". "))
}

func TestATeamIsHandedToAnotherDepartment(t *testing.T) {
	c, tenant := parallel(t)
	team, department := create(t, tenant.User, tenant.Root, "team"), e2e.Root(t, c)
	e2e.GrantAdmin(t, c, tenant.User, department)
	succeeds(t, c.Admin, "set", department, "--name-pattern", "$(ROOT)-.*")
	fails(t, tenant.User, "move", team, "--to", department)("breaks namePattern")
	e2e.Must(t, e2e.Contains(succeeds(t, c.Admin, "move", team, "--to", department, "--wait").Stderr, "Warning", "breaks namePattern"))

	anchor := e2e.Get(t, tenant, e2e.Anchor(department, team))
	e2e.Must(t, e2e.Edit(t, tenant, anchor, func(anchor *api.SubnamespaceAnchor) { anchor.Spec.Claim = nil }))
	e2e.Refused(t, e2e.Edit(t, tenant, anchor, func(edited *api.SubnamespaceAnchor) { edited.Spec.Claim = anchor.Spec.Claim }), http.StatusUnprocessableEntity, "immutable")

	// The same file, in a cluster that never had the namespace.
	rebuilt := e2e.Anchor(department, fmt.Sprint(department, "-rebuilt"))
	rebuilt.Spec.Claim = anchor.Spec.Claim
	e2e.Create(t, tenant, rebuilt)
	e2e.Await(t, tenant, rebuilt, e2e.AnchorReady)
}
