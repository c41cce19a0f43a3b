package addons

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

const tokenEntry = "{kind: Secret, name: token}"

// copying is an add-on that copies entries from a home to one or more subtrees.
func copying(t *testing.T, home, subtrees, entries string) *api.Addon {
	t.Helper()
	return newAddon(t, `{targets: {subtrees: [%s]}, home: {namespace: %s, serviceAccount: {name: default}}, copyFromHome: [%s]}`, subtrees, home, entries)
}

func secretHolds(value string) func(*corev1.Secret) error {
	return func(secret *corev1.Secret) error { return e2e.Equal(string(secret.Data["value"]), value) }
}

func TestCopiesFollowTheHome(t *testing.T) {
	c := parallel(t)
	tenant, home := e2e.NewTenant(t, c), e2e.Root(t, c)
	source := e2e.Secret(home, "token", "$(NAMESPACE)")
	copied := e2e.In(tenant.Root, source)
	e2e.Create(t, c.Admin, source)
	addon := install(t, c, copying(t, home, tenant.Root+", "+home, tokenEntry))
	e2e.Must(t, errors.Join(secretHolds("$(NAMESPACE)")(e2e.Get(t, tenant, copied)), e2e.Unchanged(t, c, source)))
	e2e.EventuallyRefused(t, func() error { return tenant.Delete(t.Context(), copied, client.DryRunAll) }, http.StatusForbidden, addon.Name)
	e2e.Must(t, e2e.Contains(hns(t, c.Admin, "addon", "describe", addon.Name).Stdout, "Copied from the home "+home+":\n  Secret/token\n"))

	e2e.Must(t, e2e.Edit(t, c.Admin, source, func(s *corev1.Secret) { s.Data["value"], s.Immutable = []byte("second"), new(true) }))
	kept := e2e.Await(t, tenant, copied, secretHolds("second"))

	// A missing source, and then an account's token, change no copy. A new target is told what it lacks.
	e2e.Must(t, c.Admin.Delete(t.Context(), source))
	awaitReason(t, c, addon, api.ReasonSourceMissing, `Secret "token"`)
	anchor := e2e.Anchor(tenant.Root, e2e.Name("sub"))
	e2e.Create(t, tenant, anchor)
	e2e.AwaitProblem(t, c, anchor.Name, api.ConditionPropagationFailed, api.ReasonWriteRefused, "does not exist")
	e2e.Must(t, e2e.Contains(hns(t, c.Admin, "explain", "secret/token", "-n", anchor.Name).Stdout, "it is not there, because add-on "+addon.Name+" cannot copy it"))
	token := &corev1.Secret{ObjectMeta: e2e.Meta(home, "token"), Type: corev1.SecretTypeServiceAccountToken}
	token.Annotations = map[string]string{corev1.ServiceAccountNameKey: "default"}
	e2e.Create(t, c.Admin, token)
	awaitReason(t, c, addon, api.ReasonSourceRefused, "ServiceAccount token")
	e2e.Refused(t, c.Admin.Create(t.Context(), copying(t, home, tenant.Root, tokenEntry)), http.StatusUnprocessableEntity, "spec.copyFromHome[0]", "ServiceAccount token")
	e2e.Must(t, errors.Join(e2e.Unchanged(t, c, kept), c.Admin.Delete(t.Context(), token)))

	// The copy is immutable, and gets another type.
	e2e.Create(t, c.Admin, e2e.PullSecret(home, "token"))
	e2e.Await(t, tenant, anchor, e2e.AnchorReady)
	e2e.Must(t, e2e.PullsWith("token")(e2e.Get(t, c.Admin, e2e.Account(anchor.Name, "default"))))
	account := e2e.Await(t, tenant, e2e.Account(tenant.Root, "default"), e2e.PullsWith("token"))
	awaitReason(t, c, addon, api.ReasonReady)

	edit(t, c, addon, func(spec *api.AddonSpec) { spec.Targets.Exclude = []string{anchor.Name} })
	e2e.AwaitGone(t, tenant, e2e.In(anchor.Name, copied))
	edit(t, c, addon, func(spec *api.AddonSpec) { spec.CopyFromHome = nil })
	e2e.AwaitGone(t, tenant, copied)
	e2e.Await(t, tenant, account, e2e.PullsWith())
	e2e.Get(t, c.Admin, source)
}

func TestOnlyAReaderCopiesFromAnExcludedHome(t *testing.T) {
	c := parallel(t)
	root, other, writer := e2e.Root(t, c), e2e.Root(t, c), e2e.NewUser(t, c)
	source := e2e.Secret("kube-system", e2e.Name("token"), "first")
	addon := copying(t, source.Namespace, root, "{kind: Secret, name: "+source.Name+"}")
	e2e.Create(t, c.Admin, source)
	e2e.GrantEverywhere(t, c, writer, e2e.Rule(api.Group, api.ResourceAddons, "get", "list", "create", "patch", "escalate"))
	e2e.Refused(t, writer.Create(t.Context(), addon.DeepCopy()), http.StatusForbidden, fmt.Sprintf("get secrets %q in kube-system", source.Name))

	install(t, c, addon)
	e2e.Must(t, secretHolds("first")(e2e.Get(t, c.Admin, e2e.In(root, source))))
	e2e.Refused(t, e2e.Edit(t, writer, addon, func(a *api.Addon) { a.Spec.Targets.Subtrees = []string{other} }), http.StatusForbidden, "may not read")

	// Who may not read the source is still shown what a move brings, and no change that is not due.
	e2e.GrantAdmin(t, c, writer, root)
	e2e.GrantAdmin(t, c, writer, other)
	e2e.Must(t, e2e.Contains(hns(t, writer, "set", other, "--parent", root, "--dry-run").Stdout, "Secret/"+source.Name+" (from add-on "+addon.Name+") in "+other))
	e2e.Must(t, e2e.Contains(hns(t, writer, "explain", "secret/"+source.Name, "-n", root).Stdout, "which copies it from its home"))
}

func TestARefusalThatQuotesTheContentIsWithheld(t *testing.T) {
	c := parallel(t)
	root, home, value := e2e.Root(t, c), e2e.Root(t, c), e2e.Name("hunter")
	source, encoded := e2e.Secret(home, "token", value), base64.StdEncoding.EncodeToString([]byte(value))
	e2e.Create(t, c.Admin, source)
	policy := &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: e2e.Meta("", root), Spec: admissionv1.ValidatingAdmissionPolicySpec{
		MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: admissionv1.RuleWithOperations{
			Operations: []admissionv1.OperationType{admissionv1.Create},
			Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"*"}, Resources: []string{"secrets"}},
		}}}},
		Validations: []admissionv1.Validation{{Expression: "request.namespace != '" + root + "'", MessageExpression: "'weak: ' + object.data.value"}},
	}}
	bind := func(action admissionv1.ValidationAction) client.Object {
		return &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: e2e.Meta("", e2e.Name("binding")), Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
			PolicyName: policy.Name, ValidationActions: []admissionv1.ValidationAction{action},
		}}
	}
	deny := bind(admissionv1.Deny)
	e2e.Create(t, c.Admin, policy, bind(admissionv1.Warn), deny)
	e2e.EventuallyRefused(t, func() error { return c.Admin.Create(t.Context(), e2e.Secret(root, "probe", value), client.DryRunAll) }, http.StatusUnprocessableEntity, encoded)

	addon := awaitReason(t, c, create(t, c, copying(t, home, root, tokenEntry)), api.ConditionPropagationFailed, "ValidatingAdmissionPolicy '"+root+"' answered 422", "withheld")
	hierarchy := e2e.AwaitProblem(t, c, root, api.ConditionPropagationFailed, api.ReasonWriteRefused, "withheld")
	var events corev1.EventList
	e2e.Eventually(t, "an Event", func() error {
		return errors.Join(c.Admin.List(t.Context(), &events, client.InNamespace(root)), e2e.Contains(fmt.Sprint(events.Items), "withheld"))
	})
	e2e.Must(t, c.Admin.Delete(t.Context(), deny))
	e2e.Await(t, c.Admin, e2e.In(root, source), secretHolds(value))
	e2e.Must(t, c.Admin.Delete(t.Context(), policy))
	shown := []string{fmt.Sprint(addon), fmt.Sprint(hierarchy), fmt.Sprint(events.Items)}
	for _, replica := range c.Replicas() {
		shown = append(shown, replica.Log())
	}
	for _, text := range shown {
		if strings.Contains(text, value) || strings.Contains(text, encoded) {
			t.Errorf("the content shows in: %s", text)
		}
	}
}
