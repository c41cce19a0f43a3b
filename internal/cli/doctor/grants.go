package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/installation"
	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

// accountMay reports whether a ServiceAccount in the manager's namespace may use a verb across the cluster.
func (d *doctor) accountMay(ctx context.Context, account, verb string, kind propagate.Kind) (bool, error) {
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User:               "system:serviceaccount:" + d.Namespace + ":" + account,
		Groups:             []string{"system:serviceaccounts", "system:serviceaccounts:" + d.Namespace, "system:authenticated"},
		ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: verb, Group: kind.Group, Resource: kind.Resource},
	}}
	err := d.Client.Create(ctx, review)
	return review.Status.Allowed, err
}

func (d *doctor) checkGrants(ctx context.Context) (string, error) {
	config, catalog, err := d.session.ReadKinds(ctx)
	if snapshot.IgnoreAbsent(err) != nil {
		return "", err
	}
	rules, rejections := propagate.Resolve(config.Spec.Resources, catalog)
	for _, rejection := range rejections {
		d.report(severityFault, "correct the entry with: kubectl edit hncconfiguration config", "spec.resources[%d] is skipped: %s", rejection.Index, rejection.Message)
	}
	var kinds []string
	for _, rule := range rules {
		if rule.Spec.Mode == api.Ignore {
			continue
		}
		kinds = append(kinds, rule.Kind.Resource)
		missing, err := propagate.MissingVerbs(func(verb string) (bool, error) {
			return d.accountMay(ctx, d.Manager.Spec.Template.Spec.ServiceAccountName, verb, rule.Kind)
		})
		if err != nil {
			return "", err
		}
		remedy := rule.Kind.GrantCommand()
		if installation.GrantedByChart(rule.Kind) {
			remedy = reapply
		}
		if len(missing) > 0 {
			d.report(severityFault, remedy, "the manager may not %s %s", strings.Join(missing, ", "), rule.Kind)
		}
	}
	return "the manager may write every configured kind: " + cmdutil.FirstFew(kinds), d.checkRancher(ctx, catalog)
}

const (
	rancherGroup   = "management.cattle.io"
	rancherProject = "field.cattle.io/projectId"
)

// checkRancher checks the verbs that Rancher's webhook asks for when the manager labels a namespace.
func (d *doctor) checkRancher(ctx context.Context, catalog propagate.Catalog) error {
	webhook, err := installation.Get[admissionv1.ValidatingWebhookConfiguration](ctx, d.Client, "", "rancher.cattle.io")
	if webhook == nil && !slices.ContainsFunc(catalog.Lists, func(list *metav1.APIResourceList) bool { return strings.HasPrefix(list.GroupVersion, rancherGroup+"/") }) {
		return err
	}
	var addons api.AddonList
	snap, err := d.snapshot()
	if err = cmp.Or(err, d.List(ctx, &addons)); err != nil {
		return err
	}
	setsProject := snap.Settings.Labels.Cover(rancherProject) || snap.Settings.Annotations.Cover(rancherProject) ||
		slices.ContainsFunc(addons.Items, func(a api.Addon) bool { return a.Spec.IsEnabled() && a.Spec.NamespaceLabels[rancherProject] != "" })
	for _, need := range []struct {
		needed            bool
		verb, key, remedy string
	}{
		{true, "updatepsa", "a Pod Security label", reapply},
		{setsProject, "manage-namespaces", rancherProject, fmt.Sprintf(`echo '{"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", `+
			`"metadata": {"name": "hnc-grant-rancher-projects", "labels": {%q: "true"}}, `+
			`"rules": [{"apiGroups": [%q], "resources": ["projects"], "verbs": ["manage-namespaces"]}]}' | kubectl apply -f -`, api.LabelAggregateToManager, rancherGroup)},
	} {
		allowed, err := d.accountMay(ctx, d.Manager.Spec.Template.Spec.ServiceAccountName, need.verb, propagate.Kind{Group: rancherGroup, Resource: "projects"})
		if err != nil {
			return err
		}
		if need.needed && !allowed {
			d.report(severityFault, need.remedy, "the manager lacks the verb %s on projects.%s, so Rancher does not let it set %s on a namespace", need.verb, rancherGroup, need.key)
		}
	}
	return nil
}
