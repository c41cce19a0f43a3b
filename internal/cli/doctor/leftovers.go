package doctor

import (
	"context"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/installation"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

func (d *doctor) checkLeftovers(ctx context.Context) (string, error) {
	hnc, err := d.FindHNC(ctx)
	if err != nil {
		return "", err
	}
	leftovers, err := d.Leftovers(ctx, hnc)
	if err != nil {
		return "", err
	}
	const cleanup = "kubectl hns migrate --cleanup"
	for _, leftover := range leftovers {
		switch {
		case leftover.GroupVersionKind() == installation.APIServiceKind.V1():
			d.report(severityFault, cleanup, "HNC left %s, and no namespace can finish being deleted while that is unavailable", leftover)
		case slices.Contains(hnc.Configurations, leftover):
			d.report(severityFault, cleanup+"; and switch HNC off in whatever installed it", "HNC is still installed beside Espalier: %s has its webhooks", leftover)
		default:
			d.report(severityWarning, cleanup, "HNC left %s", leftover)
		}
	}
	if err := d.checkAdminRole(ctx); err != nil {
		return "", err
	}
	allowed, err := d.accountMay(ctx, "default", "list", propagate.Secrets())
	if allowed {
		d.report(severityWarning, "take it out of the binding that this shows: kubectl get clusterrolebindings -o wide",
			"the ServiceAccount %s/default, which HNC ran as, may still read every Secret", d.Namespace)
	}
	return "nothing of HNC is left", err
}

// checkAdminRole finds HNC's hnc-admin-role under another name. Only the chart's own name for it is emptied by the takeover.
func (d *doctor) checkAdminRole(ctx context.Context) error {
	var roles rbacv1.ClusterRoleList
	if err := d.List(ctx, &roles); err != nil {
		return err
	}
	for _, role := range roles.Items {
		if role.AggregationRule == nil && role.Labels["rbac.authorization.k8s.io/aggregate-to-admin"] == "true" &&
			slices.ContainsFunc(role.Rules, func(rule rbacv1.PolicyRule) bool {
				return slices.Contains(rule.APIGroups, api.Group) && slices.Contains(rule.Resources, "*") &&
					slices.ContainsFunc(strings.Fields("* update patch"), func(verb string) bool { return slices.Contains(rule.Verbs, verb) })
			}) {
			d.report(severityWarning, "kubectl delete clusterrole "+role.Name,
				"the ClusterRole %s lets every namespace's admin write the status of our kinds, as HNC's did", role.Name)
		}
	}
	return nil
}
