package core

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// grantedKind installs a custom kind that the manager may handle, but is not configured to.
func grantedKind(t *testing.T, c *cluster.Cluster) e2e.CustomKind {
	t.Helper()
	kind := e2e.NewCustomKind()
	kind.Install(t, c, kind.CRD())
	kind.Grant(t, c)
	return kind
}

// tryEntries asks whether further entries would be admitted.
func tryEntries(t *testing.T, user client.Client, entries ...api.ResourceSpec) error {
	t.Helper()
	var patch []map[string]any
	for _, entry := range entries {
		patch = append(patch, map[string]any{"op": "add", "path": "/spec/resources/-", "value": entry})
	}
	body, err := json.Marshal(patch)
	e2e.Must(t, err)
	return user.Patch(t.Context(), e2e.Configuration(), client.RawPatch(types.JSONPatchType, body), client.DryRunAll)
}

func awaitResourceStatus(t *testing.T, c *cluster.Cluster, kind e2e.CustomKind, mode api.SynchronizationMode, sources, copies *int) {
	t.Helper()
	e2e.Await(t, c.Admin, e2e.Configuration(), func(config *api.HNCConfiguration) error {
		got, err := e2e.ResourceStatus(config, kind.Resource)
		return cmp.Or(err, e2e.Equal(got, api.ResourceStatus{
			Group: kind.Group, Version: "v1", Resource: kind.Resource, Mode: mode, NumSourceObjects: sources, NumPropagatedObjects: copies,
		}))
	})
}

func specValue(value string) func(*unstructured.Unstructured) error {
	return func(object *unstructured.Unstructured) error {
		got, _, err := unstructured.NestedString(object.Object, "spec", "value")
		return cmp.Or(err, e2e.Equal(got, value))
	}
}

func setSpecValue(t *testing.T, user client.Client, object *unstructured.Unstructured, value string) error {
	t.Helper()
	return user.Patch(t.Context(), object.DeepCopy(), mergePatch(`{"spec":{"value":%q}}`, value))
}

func TestCustomKindGoesThroughEveryMode(t *testing.T) {
	c := parallel(t)
	kind, root := grantedKind(t, c), e2e.Root(t, c)
	child := e2e.Child(t, c, root)
	plain, optedOut := kind.New(root, "plain", "v1"), annotated(kind.New(root, "all-false", ""), api.AnnotationAll, "false")
	optedIn := []*unstructured.Unstructured{
		annotated(kind.New(root, "all", ""), api.AnnotationAll, "true"),
		annotated(kind.New(root, "select", ""), api.AnnotationSelect, "!absent"),
		annotated(kind.New(root, "tree", ""), api.AnnotationTreeSelect, child),
	}
	e2e.Create(t, c.Admin, plain, optedOut, optedIn[0], optedIn[1], optedIn[2], kind.New(unmanaged(t, c), "uncounted", ""))
	e2e.Must(t, c.Admin.Status().Patch(t.Context(), plain, mergePatch(`{"status":{"phase":"source"}}`)))

	e2e.Configure(t, c, kind.Entry(api.AllowPropagate))
	for _, source := range optedIn {
		e2e.AwaitCopy(t, c, source, child)
	}
	awaitResourceStatus(t, c, kind, api.AllowPropagate, new(5), new(3))

	e2e.Configure(t, c, kind.Entry(""))
	placed := e2e.AwaitCopy(t, c, plain, child, specValue("v1"))
	e2e.Must(t, e2e.Equal(placed.Object["status"], nil))
	awaitResourceStatus(t, c, kind, api.Propagate, new(5), new(5))
	dryRun := client.NewDryRunClient(c.Admin)
	e2e.EventuallyRefused(t, func() error { return setSpecValue(t, dryRun, placed, "mine") }, 403, "cannot modify object propagated")
	e2e.Must(t, c.Admin.Status().Patch(t.Context(), placed, mergePatch(`{"status":{"phase":"copy"}}`)))
	e2e.Must(t, setSpecValue(t, c.Admin, plain, "v2"))
	placed = e2e.AwaitCopy(t, c, plain, child, specValue("v2"))
	e2e.Must(t, e2e.Equal[any](placed.Object["status"], map[string]any{"phase": "copy"}))

	e2e.Configure(t, c, kind.Entry(api.Ignore))
	awaitResourceStatus(t, c, kind, api.Ignore, nil, nil)
	e2e.Eventually(t, "a copy to be editable", func() error { return setSpecValue(t, c.Admin, placed, "mine") })
	e2e.Must(t, c.Admin.Delete(t.Context(), optedOut))
	e2e.Flush(t, c, root, child)
	e2e.Must(t, specValue("mine")(e2e.Get(t, c.Admin, placed)))
	e2e.Get(t, c.Admin, e2e.In(child, optedOut))

	e2e.Configure(t, c, kind.Entry(api.Remove))
	e2e.AwaitGone(t, c.Admin, placed, e2e.In(child, optedOut))
	awaitResourceStatus(t, c, kind, api.Remove, nil, new(0))
	e2e.Must(t, e2e.Unchanged(t, c, optedIn[0], optedIn[1], optedIn[2]))
}

func TestUnlistedKindIsLeftAsItIs(t *testing.T) {
	c := parallel(t)
	kind, root := grantedKind(t, c), e2e.Root(t, c)
	child := e2e.Child(t, c, root)
	source, singular := kind.New(root, "source", ""), strings.ToLower(kind.Kind)
	e2e.Create(t, c.Admin, source)
	e2e.Configure(t, c, api.ResourceSpec{Resource: singular})
	placed := e2e.AwaitCopy(t, c, source, child)
	e2e.Await(t, c.Admin, e2e.Configuration(), func(config *api.HNCConfiguration) error {
		_, err := e2e.ResourceStatus(config, singular)
		return err
	})

	e2e.EditConfiguration(t, c, func(spec *api.HNCConfigurationSpec) {
		spec.Resources = slices.DeleteFunc(spec.Resources, func(entry api.ResourceSpec) bool { return entry.Resource == singular })
	})
	e2e.Must(t, c.Admin.Delete(t.Context(), source))
	e2e.Flush(t, c, root, child)
	e2e.Must(t, e2e.Unchanged(t, c, placed))
	e2e.Eventually(t, "a copy to be deletable", func() error { return c.Admin.Delete(t.Context(), placed) })
}

func TestKindComesAndGoesWithItsCRD(t *testing.T) {
	c := parallel(t)
	kind, root := grantedKind(t, c), e2e.Root(t, c)
	child := e2e.Child(t, c, root)
	e2e.Configure(t, c, kind.Entry(api.Propagate))
	propagates := func() {
		source := kind.New(root, "source", "")
		e2e.Create(t, c.Admin, source)
		e2e.AwaitCopy(t, c, source, child)
	}
	propagates()

	e2e.Must(t, c.Admin.Delete(t.Context(), kind.CRD()))
	e2e.AwaitGone(t, c.Admin, kind.CRD())
	e2e.Await(t, c.Admin, e2e.Configuration(), func(config *api.HNCConfiguration) error {
		return e2e.Condition(config.Status.Conditions, api.ConditionBadConfiguration, api.ReasonResourceNotFound, kind.Resource)
	})
	e2e.Subnamespace(t, c.Admin, root)
	e2e.Must(t, tryEntries(t, c.Admin, api.ResourceSpec{Resource: "services", Mode: api.Ignore}))

	kind.Install(t, c, kind.CRD())
	propagates()
}

func TestTurningAKindOnIsRefusedIfItWouldOverwrite(t *testing.T) {
	c := parallel(t)
	kind, operator, root := e2e.NewCustomKind(), newOperator(t, c), e2e.Root(t, c)
	kind.Install(t, c, kind.CRD())
	child := e2e.Child(t, c, root)
	source, own := kind.New(root, "clash", "theirs"), kind.New(child, "clash", "mine")
	e2e.Create(t, c.Admin, source, own)

	e2e.Eventually(t, "a kind that cannot be read to be admitted", func() error { return tryEntries(t, operator, kind.Entry(api.Propagate)) })
	warned(t, operator, kind.Resource)

	kind.Grant(t, c)
	for _, mode := range []api.SynchronizationMode{api.Propagate, ""} {
		e2e.Refused(t, tryEntries(t, operator, kind.Entry(mode)), 409, "would overwrite", root, child)
	}
	for _, from := range []api.SynchronizationMode{api.Remove, api.AllowPropagate} {
		e2e.Configure(t, c, kind.Entry(from))
		e2e.EventuallyRefused(t, func() error { return setMode(t, client.NewDryRunClient(operator), kind, api.Propagate) }, 409, "would overwrite")
	}

	unchecked := e2e.Unchecked(t, c)
	e2e.Eventually(t, "the mode to change", func() error { return setMode(t, unchecked, kind, api.Propagate) })
	e2e.AwaitProblem(t, c, child, api.ConditionPropagationFailed, api.ReasonCollision, "clash")
	e2e.Must(t, e2e.Unchanged(t, c, own))
}

func setMode(t *testing.T, user client.Client, kind e2e.CustomKind, mode api.SynchronizationMode) error {
	t.Helper()
	config := e2e.Get(t, user, e2e.Configuration())
	index := slices.IndexFunc(config.Spec.Resources, func(entry api.ResourceSpec) bool { return entry.Resource == kind.Resource })
	config.Spec.Resources[index].Mode = mode
	return user.Update(t.Context(), config)
}

func TestOtherKindsAreNeverDeletedToBeRemade(t *testing.T) {
	c := parallel(t)
	kind, root := e2e.NewCustomKind(), e2e.Root(t, c)
	crd := kind.CRD()
	crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties = map[string]apiextensionsv1.JSONSchemaProps{"spec": {
		Type: "object", Properties: map[string]apiextensionsv1.JSONSchemaProps{"value": {
			Type: "string", XValidations: apiextensionsv1.ValidationRules{{Rule: "self == oldSelf", Message: "value is immutable"}},
		}},
	}}
	kind.Install(t, c, crd)
	kind.Grant(t, c)
	e2e.Configure(t, c, kind.Entry(api.Propagate))
	middle := e2e.Child(t, c, root)
	leaf := e2e.Child(t, c, middle)
	old := kind.New(middle, "volume", "old")
	e2e.Create(t, c.Admin, old)
	placed := e2e.AwaitCopy(t, c, old, leaf)

	e2e.Create(t, c.Admin, annotated(kind.New(root, "volume", "new"), api.AnnotationTreeSelect, leaf))
	e2e.AwaitProblem(t, c, leaf, api.ConditionPropagationFailed, api.ReasonWriteRefused, "value is immutable")
	e2e.Must(t, e2e.Unchanged(t, c, placed))
}

func TestNoModeLetsATenantMarkABindingAsACopy(t *testing.T) {
	c := suite.Cluster(t)
	tenant := e2e.NewTenant(t, c)
	below := e2e.Child(t, c, tenant.Root)
	placed := e2e.AwaitCopy(t, c, e2e.GrantAdmin(t, c, e2e.NewUser(t, c), tenant.Root), below)
	entry := api.ResourceSpec{Group: "rbac.authorization.k8s.io", Resource: "rolebindings", Mode: api.Ignore}
	e2e.Configure(t, c, entry)
	defer e2e.EditConfiguration(t, c, func(spec *api.HNCConfigurationSpec) {
		spec.Resources = slices.DeleteFunc(spec.Resources, func(other api.ResourceSpec) bool { return other.Resource == entry.Resource })
	})

	e2e.Eventually(t, "copies to be free", func() error { return c.Admin.Delete(t.Context(), placed, client.DryRunAll) })
	forged := posingAsCopy(e2e.Binding(tenant.Root, "forged", "view", "bob"), "elsewhere")
	e2e.Refused(t, tenant.Create(t.Context(), forged), 403, api.LabelInheritedFrom)
}

func TestConfigurationIsChecked(t *testing.T) {
	c := parallel(t)
	e2e.Refused(t, c.Admin.Delete(t.Context(), e2e.Configuration()), 403, "config")
	for _, entry := range []api.ResourceSpec{
		{Resource: "nonesuch"},
		{Group: "nonesuch.example.com", Resource: "secrets"},
		{Resource: "nodes"},
		{Resource: "secrets"},
		{Resource: "secret", Mode: api.Ignore},
		{Group: api.Group, Resource: api.ResourceAnchors},
		{Resource: "services", Mode: "Sometimes"},
	} {
		e2e.Refused(t, tryEntries(t, c.Admin, entry), 422, "spec.resources[")
	}
	e2e.Must(t, tryEntries(t, c.Admin, api.ResourceSpec{Group: "rbac.authorization.k8s.io", Resource: "roles", Mode: api.AllowPropagate}))

	config := e2e.Get(t, c.Admin, e2e.Configuration())
	for _, resource := range []string{"roles", "rolebindings"} {
		status, err := e2e.ResourceStatus(config, resource)
		e2e.Must(t, errors.Join(err, e2e.Equal(status.Mode, api.Propagate)))
	}
	if !slices.IsSortedFunc(config.Status.Resources, func(a, b api.ResourceStatus) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Resource, b.Resource))
	}) {
		t.Errorf("status.resources is not sorted: %+v", config.Status.Resources)
	}
}
