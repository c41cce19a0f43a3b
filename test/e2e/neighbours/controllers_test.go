package neighbours

import (
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func merge(t *testing.T, user client.Client, object client.Object, patch string) error {
	t.Helper()
	return user.Patch(t.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch)))
}

// External Secrets makes a Secret from each object of its own, and hands the labels on.
func TestAnOperatorMakesAnObjectFromEachCopy(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	source := e2e.ConfigMap(tenant.Root, "recipe", "")
	e2e.Create(t, tenant, source)
	child := e2e.Subnamespace(t, tenant, tenant.Root)
	leaf := e2e.Subnamespace(t, tenant, child)
	e2e.AwaitAdmin(t, tenant.User, leaf)

	var made []client.Object
	for _, namespace := range []string{leaf, child, tenant.Root} {
		owner, secret := e2e.Get(t, tenant, e2e.In(namespace, source)), e2e.Secret(namespace, "made", namespace)
		secret.Labels = owner.DeepCopy().Labels
		secret.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, corev1.SchemeGroupVersion.WithKind("ConfigMap"))}
		e2e.Create(t, tenant, secret)
		secret.Labels, secret.Data["value"] = owner.Labels, []byte("refreshed")
		e2e.Must(t, tenant.Update(t.Context(), secret))
		e2e.Must(t, e2e.Equal(secret.Labels[api.LabelInheritedFrom], ""))
		made = append(made, secret)
	}
	e2e.Flush(t, c, tenant.Root, child, leaf)
	e2e.Must(t, e2e.Unchanged(t, c, made...))
	e2e.Await(t, tenant, e2e.Anchor(child, leaf), e2e.AnchorReady)

	// An owner does not turn a copy into an object of her own.
	e2e.Refused(t, merge(t, tenant, e2e.In(leaf, source), `{"metadata":{"labels":{"`+api.LabelInheritedFrom+`":null},`+
		`"ownerReferences":[{"apiVersion":"v1","kind":"Secret","name":"made","uid":"`+string(made[0].GetUID())+`"}]}}`), 403, "cannot modify the label")
	e2e.Must(t, tenant.Delete(t.Context(), made[0]))
}

func TestUnpropagatedKeysOnACopyAreLocal(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	source := e2e.ConfigMap(tenant.Root, "settings", "first")
	e2e.Create(t, tenant, source)
	sub := e2e.Subnamespace(t, tenant, tenant.Root)
	e2e.AwaitAdmin(t, tenant.User, sub)

	e2e.Must(t, merge(t, tenant, e2e.In(sub, source), `{"metadata":{"labels":{"example.com/seen":"yes"},"annotations":{"example.com/checked":"yes"}}}`))
	e2e.Refused(t, merge(t, tenant, e2e.In(sub, source), `{"metadata":{"labels":{"example.com/checked":"yes"}}}`), 403, "cannot modify")
	e2e.Must(t, merge(t, tenant, source, `{"data":{"value":"second"}}`))
	placed := e2e.AwaitCopy(t, c, source, sub, e2e.Holds("second"))
	e2e.Must(t, e2e.Equal(placed.Labels["example.com/seen"]+placed.Annotations["example.com/checked"], "yesyes"))
	e2e.Must(t, merge(t, tenant, placed, `{"metadata":{"labels":{"example.com/seen":null}}}`))
}

func TestOpenShiftsTokensStayInTheirNamespace(t *testing.T) {
	c := parallel(t)
	root, joining := e2e.Root(t, c), e2e.Root(t, c)
	giveToken := func(namespace, account, token string) {
		secret := e2e.Secret(namespace, token, "")
		secret.Annotations = map[string]string{"openshift.io/internal-registry-auth-token.service-account": account}
		e2e.Create(t, c.Admin, secret)
		e2e.Must(t, e2e.Edit(t, c.Admin, &corev1.ServiceAccount{ObjectMeta: e2e.Meta(namespace, account)}, func(stored *corev1.ServiceAccount) {
			metav1.SetMetaDataAnnotation(&stored.ObjectMeta, "openshift.io/internal-registry-pull-secret-ref", token)
			stored.Secrets = append(stored.Secrets, corev1.ObjectReference{Name: token})
			stored.ImagePullSecrets = append(stored.ImagePullSecrets, corev1.LocalObjectReference{Name: token})
		}))
	}
	for _, namespace := range []string{root, joining} {
		e2e.Create(t, c.Admin, e2e.ConfigMap(namespace, "openshift-service-ca.crt", ""), &corev1.ServiceAccount{ObjectMeta: e2e.Meta(namespace, "builder")},
			&corev1.ResourceQuota{ObjectMeta: e2e.Meta(namespace, "gke-resource-quotas")})
		giveToken(namespace, "builder", "builder-dockercfg-"+namespace[len(namespace)-5:])
	}
	loader := &corev1.ServiceAccount{ObjectMeta: e2e.Meta(root, "loader"), ImagePullSecrets: []corev1.LocalObjectReference{{Name: "registry"}}}
	e2e.Create(t, c.Admin, loader)
	giveToken(root, "loader", "loader-dockercfg-aaaaa")
	builder := e2e.Get(t, c.Admin, &corev1.ServiceAccount{ObjectMeta: e2e.Meta(joining, "builder")})

	e2e.Must(t, e2e.SetParent(t, c.Admin, joining, root))
	placed := e2e.AwaitCopy(t, c, loader, joining)
	e2e.Must(t, errors.Join(e2e.Equal(placed.ImagePullSecrets, loader.ImagePullSecrets), e2e.Equal(placed.Secrets, nil), e2e.Equal(placed.Annotations, nil)))
	giveToken(joining, "loader", "loader-dockercfg-bbbbb")
	e2e.Refused(t, merge(t, c.Admin, placed, `{"imagePullSecrets":[{"name":"loader-dockercfg-bbbbb"}]}`), 403, "cannot modify")
	e2e.Must(t, merge(t, c.Admin, loader, `{"imagePullSecrets":[{"name":"mirror"},{"name":"loader-dockercfg-aaaaa"}]}`))
	e2e.AwaitCopy(t, c, loader, joining, func(stored *corev1.ServiceAccount) error {
		return e2e.Equal(stored.ImagePullSecrets, []corev1.LocalObjectReference{{Name: "mirror"}, {Name: "loader-dockercfg-bbbbb"}})
	})
	e2e.Flush(t, c, root, joining)
	e2e.Must(t, errors.Join(e2e.Absent(t, c.Admin, e2e.Secret(joining, "loader-dockercfg-aaaaa", "")), e2e.Unchanged(t, c, builder)))
}

func TestADetachedSubnamespaceStaysDeleted(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	sub := e2e.Namespace(e2e.Subnamespace(t, c.Admin, root))
	e2e.Must(t, merge(t, c.Admin, sub, `{"metadata":{"annotations":{"`+api.AnnotationSubnamespaceOf+`":null}}}`))
	e2e.Must(t, c.Admin.Delete(t.Context(), sub))
	e2e.Await(t, c.Admin, e2e.Anchor(root, sub.Name), func(anchor *api.SubnamespaceAnchor) error {
		return e2e.Condition(anchor.Status.Conditions, api.ConditionReady, api.ReasonDetached, "not made again")
	})
	e2e.Must(t, e2e.Absent(t, c.Admin, sub))
	e2e.Must(t, c.Admin.Delete(t.Context(), e2e.Namespace(root)))
	e2e.AwaitGone(t, c.Admin, e2e.Namespace(root))
}

func TestGeneratedNames(t *testing.T) {
	c := parallel(t)
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "job-" + strings.Repeat("x", 57) + "-"}}
	e2e.Create(t, c.Admin, namespace)
	e2e.Must(t, errors.Join(e2e.Equal(namespace.Labels[api.TreeLabel(namespace.Name)], "0"), e2e.Equal(namespace.Labels[corev1.LabelMetadataName], namespace.Name)))

	source := e2e.ConfigMap(namespace.Name, "", "")
	source.GenerateName, source.Annotations = "settings-", map[string]string{api.AnnotationTreeSelect: ""}
	e2e.Refused(t, c.Admin.Create(t.Context(), source), 400, "quote the value")
}

func TestOnlyASlipDrawsAWarning(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	sub := e2e.Subnamespace(t, tenant, tenant.Root)
	e2e.Must(t, e2e.Equal(tenant.Warnings(), nil))

	user := e2e.NewUser(t, c, "system:masters")
	e2e.Must(t, merge(t, user, e2e.Namespace(sub), `{"metadata":{"labels":{"example.com/tier":"gold"}}}`))
	e2e.Must(t, e2e.Contains(strings.Join(user.Warnings(), ""), "does not stay; list it in spec.labels"))
	e2e.Refused(t, tenant.Create(t.Context(), parse(t, `{apiVersion: hnc.x-k8s.io/v1alpha2, kind: SubnamespaceAnchor, `+
		`metadata: {name: x, namespace: `+tenant.Root+`}, spec: {labels: [{key: example.com/tier, value: 1}]}}`)), 422, "spec.labels[0].value", "must be of type string")
}
