package core

import (
	"errors"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func limitRange(namespace, name, maxCPU string) *corev1.LimitRange {
	return &corev1.LimitRange{ObjectMeta: e2e.Meta(namespace, name), Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{
		{Type: corev1.LimitTypeContainer, Max: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(maxCPU)}},
	}}}
}

func quota(namespace, name string, limited corev1.ResourceName, limit string) *corev1.ResourceQuota {
	return &corev1.ResourceQuota{ObjectMeta: e2e.Meta(namespace, name), Spec: corev1.ResourceQuotaSpec{
		Hard: corev1.ResourceList{limited: resource.MustParse(limit)},
	}}
}

// policyKinds has an object of each built-in kind that holds policy rather than data.
func policyKinds(namespace, name string) []client.Object {
	return []client.Object{
		role(namespace, name, "pods"), e2e.Binding(namespace, name, "view", namespace),
		&corev1.ServiceAccount{ObjectMeta: e2e.Meta(namespace, name)}, &networkingv1.NetworkPolicy{ObjectMeta: e2e.Meta(namespace, name)},
		limitRange(namespace, name, "1"), quota(namespace, name, corev1.ResourcePods, "5"),
	}
}

func TestEveryBuiltInKindFollowsItsSource(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	middle := e2e.Child(t, c, root)
	leaf := e2e.Subnamespace(t, c.Admin, middle)
	sources := append(policyKinds(middle, "shared"), e2e.ConfigMap(middle, "shared", ""), e2e.Secret(middle, "shared", ""))
	e2e.Create(t, c.Admin, sources...)
	for _, source := range sources {
		first := e2e.AwaitCopy(t, c, source, leaf)
		e2e.Must(t, setLabel(t, c.Admin, source, "edition", "2"))
		second := e2e.AwaitCopy(t, c, source, leaf, func(stored client.Object) error { return e2e.Equal(stored.GetLabels()["edition"], "2") })
		e2e.Must(t, e2e.Equal(second.GetUID(), first.GetUID()))
		e2e.Must(t, e2e.Absent(t, c.Admin, e2e.In(root, source)))

		e2e.Must(t, c.Admin.Delete(t.Context(), source))
		e2e.AwaitGone(t, c.Admin, first)
	}
	e2e.Eventually(t, "no event but the one that says who made the leaf", func() error {
		return e2e.Equal([]int{len(writesIn(t, c, middle, "events")), len(writesIn(t, c, leaf, "events"))}, []int{1, 0})
	})
}

func TestAccessFollowsTheTree(t *testing.T) {
	c := parallel(t)
	tenant, guest := e2e.NewTenant(t, c), e2e.NewUser(t, c)
	middle := e2e.Child(t, c, tenant.Root)
	leaf := e2e.Subnamespace(t, c.Admin, middle)
	binding := e2e.Binding(tenant.Root, "guest", "reader", guest.Name)
	binding.RoleRef.Kind = "Role"
	e2e.Create(t, tenant, role(tenant.Root, "reader", "pods"), binding)
	reads := func() error {
		return e2e.May(t, guest, authorizationv1.ResourceAttributes{Namespace: leaf, Verb: "get", Resource: "pods"})
	}
	e2e.Eventually(t, "access", reads)

	e2e.Refused(t, e2e.SetParent(t, tenant, middle, ""), 403, "a root", "create namespaces")
	e2e.Must(t, e2e.SetParent(t, c.Admin, middle, ""))
	e2e.Eventually(t, "access to end", func() error { return e2e.Equal(reads() == nil, false) })
}

func TestWhatACopyCarries(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	leaf := e2e.Child(t, c, e2e.Child(t, c, root))
	owner := &corev1.ServiceAccount{ObjectMeta: e2e.Meta(root, "owner")}
	e2e.Create(t, c.Admin, owner)
	source := e2e.Binding(root, "", "view", "")
	source.Subjects = []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: root, Name: "robot"}}
	source.GenerateName = "generated-"
	source.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "ServiceAccount", Name: owner.Name, UID: owner.UID}}
	source.Labels = map[string]string{
		"app": "cart", "local-label": "x", "local-label-2": "x", "app.kubernetes.io/managed-by": "Helm", "other.hnc.x-k8s.io/a": "x",
		"argocd.argoproj.io/instance": "x", "kustomize.toolkit.fluxcd.io/name": "x", "helm.toolkit.fluxcd.io/name": "x",
		"applyset.kubernetes.io/part-of": "x",
	}
	source.Annotations = map[string]string{
		"note": "kept", "local-note": "x", api.AnnotationAll: "true", corev1.LastAppliedConfigAnnotation: "{}",
		"argocd.argoproj.io/tracking-id": "x", "argocd.argoproj.io/sync-wave": "1", "meta.helm.sh/release-name": "x",
	}
	e2e.Create(t, c.Admin, source)

	got := e2e.AwaitCopy(t, c, source, leaf)
	e2e.Must(t, errors.Join(
		e2e.Equal(got.Labels, map[string]string{
			"app": "cart", "local-label-2": "x", "app.kubernetes.io/managed-by": "hnc.x-k8s.io", "hnc.x-k8s.io/inherited-from": root,
		}),
		e2e.Equal(got.Annotations, map[string]string{"note": "kept", "argocd.argoproj.io/sync-wave": "1"}),
		e2e.Equal(got.Subjects, source.Subjects), e2e.Equal(got.RoleRef, source.RoleRef),
		e2e.Equal(got.OwnerReferences, nil), e2e.Equal(got.GenerateName, ""),
		e2e.Unchanged(t, c, source)))
}

func TestRemovalsReachTheCopy(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	child := e2e.Child(t, c, root)
	source := annotated(labelled(e2e.ConfigMap(root, "shrinking", ""), "old", "x"), "old", "x")
	source.BinaryData = map[string][]byte{"blob": {0, 255}}
	e2e.Create(t, c.Admin, source)
	e2e.Must(t, e2e.Equal(e2e.AwaitCopy(t, c, source, child).BinaryData, source.BinaryData))

	e2e.Must(t, c.Admin.Update(t.Context(), &corev1.ConfigMap{ObjectMeta: e2e.Meta(root, source.Name)}))
	e2e.AwaitCopy(t, c, source, child, func(got *corev1.ConfigMap) error {
		return errors.Join(e2e.Equal(got.Data, nil), e2e.Equal(got.BinaryData, nil), e2e.Equal(got.Labels["old"], ""), e2e.Equal(got.Annotations, nil))
	})
}

func TestSomeObjectsNeverTravel(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	child := e2e.Child(t, c, root)
	token, release := annotated(e2e.Secret(root, "token", ""), corev1.ServiceAccountNameKey, "robot"), e2e.Secret(root, "release", "")
	token.Type, release.Type = corev1.SecretTypeServiceAccountToken, "helm.sh/release.v1"
	homebodies := []client.Object{
		token, release, e2e.ConfigMap(root, "istio-ca-root-cert", ""),
		annotated(e2e.ConfigMap(root, "openshift", ""), "openshift.io/description", "x"),
		labelled(e2e.ConfigMap(root, "rancher", ""), "cattle.io/creator", "norman"),
	}
	e2e.Create(t, c.Admin, &corev1.ServiceAccount{ObjectMeta: e2e.Meta(root, "robot")})
	for _, source := range homebodies {
		e2e.Create(t, c.Admin, annotated(source, api.AnnotationAll, "true"))
	}
	traveller := labelled(e2e.Secret(root, "traveller", ""), "cattle.io/creator", "other")
	e2e.Create(t, c.Admin, traveller)

	e2e.AwaitCopy(t, c, traveller, child)
	e2e.Flush(t, c, root, child)
	for _, source := range homebodies {
		e2e.Must(t, e2e.Absent(t, c.Admin, e2e.In(child, source)))
	}
	rootCA := e2e.Await(t, c.Admin, e2e.ConfigMap(child, "kube-root-ca.crt", ""))
	e2e.Must(t, e2e.Equal(rootCA.Labels, nil))
	e2e.AwaitHealthy(t, c, child)
}

func TestFinalizerOnASourceStopsOnlyNewCopies(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	early := e2e.Child(t, c, root)
	source := e2e.ConfigMap(root, "pinned", "old")
	e2e.Create(t, c.Admin, source)
	first := e2e.AwaitCopy(t, c, source, early)

	setFinalizers(t, c.Admin, source, pin)
	awaitEvent(t, c, source, api.EventCannotPropagate, "finalizer")
	e2e.Must(t, setValue(t, c.Admin, source, "new"))
	synced := e2e.AwaitCopy(t, c, source, early, e2e.Holds("new"), withFinalizers[*corev1.ConfigMap]())
	e2e.Must(t, e2e.Equal(synced.UID, first.UID))
	late := e2e.Subnamespace(t, c.Admin, root)
	e2e.Must(t, e2e.Absent(t, c.Admin, e2e.In(late, source)))

	e2e.Must(t, c.Admin.Delete(t.Context(), source))
	e2e.Flush(t, c, root, early)
	e2e.Must(t, e2e.Unchanged(t, c, synced))
	setFinalizers(t, c.Admin, source)
	e2e.AwaitGone(t, c.Admin, synced)
}

func TestNearestEligibleSourceToTheRootWins(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	middle := e2e.Child(t, c, root)
	left, right := e2e.Child(t, c, middle), e2e.Child(t, c, middle)
	upper, lower := annotated(e2e.ConfigMap(root, "same", "upper"), api.AnnotationTreeSelect, left), e2e.ConfigMap(middle, "same", "lower")
	e2e.Create(t, c.Admin, lower, upper)
	e2e.AwaitCopy(t, c, upper, left, e2e.Holds("upper"))
	e2e.AwaitCopy(t, c, lower, right, e2e.Holds("lower"))
	e2e.Must(t, e2e.Unchanged(t, c, lower))

	e2e.Must(t, c.Admin.Delete(t.Context(), upper))
	e2e.AwaitCopy(t, c, lower, left, e2e.Holds("lower"))
}

func TestImmutableObjectsAreReplaced(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	child := e2e.Child(t, c, root)
	generation := func(value, clusterRole string) []client.Object {
		configMap, secret, typed := e2e.ConfigMap(root, "fixed", value), e2e.Secret(root, "fixed", value), e2e.Secret(root, "typed", "")
		configMap.Immutable, secret.Immutable, typed.Type = new(true), new(true), corev1.SecretType("example.com/"+value)
		return []client.Object{configMap, secret, typed, e2e.Binding(root, "fixed", clusterRole, "bob")}
	}
	// A source that lies higher takes a copy over, with no moment in which the copy has none.
	top := e2e.Root(t, c)
	e2e.Must(t, e2e.SetParent(t, c.Admin, root, top))
	old := generation("old", "view")
	e2e.Create(t, c.Admin, old...)
	for i, source := range generation("new", "edit") {
		first := e2e.AwaitCopy(t, c, old[i], child)
		source = annotated(e2e.In(top, source), api.AnnotationTreeSelect, child)
		e2e.Create(t, c.Admin, source)
		if second := e2e.AwaitCopy(t, c, source, child); second.GetUID() == first.GetUID() {
			t.Errorf("%T %s kept its old content: %v", second, second.GetName(), second)
		}
	}
	e2e.AwaitHealthy(t, c, child)
}
