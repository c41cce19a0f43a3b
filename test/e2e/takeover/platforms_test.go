package takeover

import (
	"errors"
	"slices"
	"testing"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// doctorOnPlatforms has what AKS leaves in the webhooks of an earlier install, and a Rancher whose verbs the manager lacks.
func doctorOnPlatforms(t *testing.T, c *cluster.Cluster) {
	e2e.Must(t, e2e.Edit(t, c.Admin, validating(), func(config *registrationv1.ValidatingWebhookConfiguration) {
		for _, webhook := range config.Webhooks {
			webhook.NamespaceSelector.MatchExpressions = []metav1.LabelSelectorRequirement{{Key: "control-plane", Operator: metav1.LabelSelectorOpDoesNotExist}}
		}
	}))
	e2e.Must(t, e2e.Edit(t, c.Admin, &rbacv1.ClusterRole{ObjectMeta: e2e.Meta("", "hnc-manager-role")}, func(role *rbacv1.ClusterRole) {
		role.Rules = slices.DeleteFunc(role.Rules, func(rule rbacv1.PolicyRule) bool { return slices.Contains(rule.Verbs, "updatepsa") })
	}))
	narrowed := fault("admission", "!control-plane", "manifest again")
	awaitProblems(t, c, []expected{narrowed})

	rancher := &registrationv1.ValidatingWebhookConfiguration{ObjectMeta: e2e.Meta("", "rancher.cattle.io")}
	project := &api.Addon{ObjectMeta: e2e.Meta("", "project"), Spec: api.AddonSpec{NamespaceLabels: map[string]string{"field.cattle.io/projectId": "p-1"}}}
	e2e.Create(t, c.Admin, rancher, project)
	found := awaitProblems(t, c, []expected{narrowed, fault("grants", "updatepsa", "manifest again"), fault("grants", "manage-namespaces")})

	e2e.Must(t, c.Apply(t.Context(), cluster.DefaultManifest))
	follow(t, c, found[2].Remedy)
	awaitProblems(t, c, nil)
	e2e.Must(t, errors.Join(c.Admin.Delete(t.Context(), rancher), c.Admin.Delete(t.Context(), project)))
}
