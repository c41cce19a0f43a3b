package e2e

import (
	"errors"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/espalier-k8s/espalier/test/cluster"
)

// Ban stands in for a policy engine: it refuses the requests that a CEL expression picks out.
type Ban struct {
	Operation admissionv1.OperationType
	// Resource is a plural name in any group, or "*".
	Resource string
	When     string
	Message  string
	// Probe sends a dry run that the ban refuses.
	Probe func() error
}

// Impose installs a ban and waits until it bites. The function that it returns lifts the ban.
func Impose(t testing.TB, c *cluster.Cluster, ban Ban) (lift func()) {
	t.Helper()
	name := Name("ban")
	policy := &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: Meta("", name), Spec: admissionv1.ValidatingAdmissionPolicySpec{
		MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{{
			RuleWithOperations: admissionv1.RuleWithOperations{
				Operations: []admissionv1.OperationType{ban.Operation},
				Rule:       admissionv1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: []string{ban.Resource}},
			},
		}}},
		Validations: []admissionv1.Validation{{Expression: "!(" + ban.When + ")", Message: ban.Message}},
	}}
	binding := &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: Meta("", name), Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
		PolicyName: name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
	}}
	Create(t, c.Admin, policy, binding)
	Eventually(t, "a policy to take effect", func() error {
		if err := ban.Probe(); err != nil {
			return Contains(err.Error(), ban.Message)
		}
		return errors.New("the probe was admitted")
	})
	return func() {
		t.Helper()
		Must(t, errors.Join(c.Admin.Delete(t.Context(), binding), c.Admin.Delete(t.Context(), policy)))
	}
}

// RequireUIDPreconditions refuses every deletion by the manager that does not name the object's UID,
// so that each test in which it deletes something also shows that it does.
func RequireUIDPreconditions(t testing.TB, c *cluster.Cluster) {
	t.Helper()
	manager, err := c.ManagerUser(t.Context())
	Must(t, err)
	victim := Secret("default", Name("probe"), "")
	Create(t, c.Admin, victim)
	Impose(t, c, Ban{
		Operation: admissionv1.Delete, Resource: "*", Message: "the manager deleted without a UID precondition",
		// The group tells the manager from Unchecked.
		When: "request.userInfo.username == '" + c.ManagerName() + "' && 'system:serviceaccounts' in request.userInfo.groups && " +
			"!request.?options.?preconditions.?uid.hasValue()",
		Probe: func() error { return manager.Delete(t.Context(), victim, client.DryRunAll) },
	})
}
