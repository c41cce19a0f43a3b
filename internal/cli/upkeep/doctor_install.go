package upkeep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

func (d *doctor) checkDefinitions(ctx context.Context) (string, error) {
	for _, resource := range []string{api.ResourceHierarchies, api.ResourceAnchors, api.ResourceConfigurations, api.ResourceQuotas, api.ResourceAddons} {
		name := resource + "." + api.Group
		crd, err := find[apiextensionsv1.CustomResourceDefinition](ctx, d.Cluster, "", name)
		switch {
		case err != nil:
			return "", err
		case crd == nil:
			d.report(Fault, reapply, "the CRD %s is missing", name)
		case crd.DeletionTimestamp != nil:
			d.report(Fault, "let it finish with kubectl hns uninstall, install again, and restore its objects from a backup", "the CRD %s is being deleted", name)
		case crd.Spec.Versions[0].Subresources == nil:
			d.report(Fault, reapply+", and stop whatever applies HNC's", "the CRD %s is HNC's: it has no status subresource", name)
		}
	}
	return fmt.Sprintf("%s in namespace %s", managerContainer(d.manager).Image, d.namespace), nil
}

func (d *doctor) checkReplicas(ctx context.Context) (string, error) {
	status, wanted := d.manager.Status, ptr.Deref(d.manager.Spec.Replicas, 1)
	scale := fmt.Sprintf("kubectl scale deployment %s -n %s --replicas=2, and set the value manager.replicas to match", managerName, d.namespace)
	switch {
	case status.ReadyReplicas == 0 && d.probe() == nil:
		d.report(Warning, "nothing, if you run it so; otherwise "+d.readLogs(), "a manager answers, but it is no ready pod of the Deployment")
	case wanted == 0:
		d.report(Fault, scale, "the Deployment is scaled to 0")
		return "", nil
	case status.ReadyReplicas == 0:
		d.report(Fault, d.readLogs(), "0 of %d replicas are ready", wanted)
		return "", nil
	case status.ReadyReplicas < wanted:
		d.report(Warning, d.readLogs(), "%d of %d replicas are ready", status.ReadyReplicas, wanted)
	case status.UpdatedReplicas < status.Replicas:
		d.report(Warning, "wait; if it lasts, "+d.readLogs(), "%d of %d replicas still run an earlier version", status.Replicas-status.UpdatedReplicas, status.Replicas)
	case wanted == 1:
		d.report(Warning, scale, "there is one replica, so changes to the hierarchy are refused whenever it is down")
	}
	return fmt.Sprintf("%d of %d are ready", status.ReadyReplicas, wanted), d.checkLeader(ctx)
}

func (d *doctor) checkLeader(ctx context.Context) error {
	if !d.flags.on("enable-leader-election", true) || d.flags.on("webhooks-only", false) {
		return nil
	}
	lease, err := find[coordinationv1.Lease](ctx, d.Cluster, d.namespace, cmp.Or(d.flags.last("leader-election-id"), "controller-leader-election-helper"))
	if err != nil {
		return err
	}
	if lease == nil || lease.Spec.RenewTime == nil {
		d.report(Fault, d.readLogs(), "no replica has become the leader, so nothing propagates")
		return nil
	}
	// The minute allows for a failover, and for this machine's clock.
	term := time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0))*time.Second + time.Minute
	if age := d.now.Sub(lease.Spec.RenewTime.Time); age > term {
		d.report(Fault, d.readLogs(), "no replica has led for %s, so nothing propagates", age.Round(time.Second))
	}
	return nil
}

var errProbeAdmitted = errors.New("a namespace that the webhook should have refused was admitted, in a dry run")

// probeAdmission returns nil if the manager refuses a namespace that it must refuse, whatever its flags.
func (c *Cluster) probeAdmission(ctx context.Context) error {
	err := c.client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: "hns-doctor-" + rand.String(8), Labels: map[string]string{api.LabelIncludedNamespace: "false"},
	}}, client.DryRunAll)
	switch {
	case err == nil:
		return errProbeAdmitted
	case apierrors.IsForbidden(err) && strings.Contains(err.Error(), `webhook "namespaces.`+api.Group+`" denied`):
		return nil
	}
	return err
}

func (d *doctor) checkAdmission(ctx context.Context) (string, error) {
	if err := d.checkPolicies(ctx); err != nil {
		return "", err
	}
	webhooks, err := d.validatingWebhooks(ctx)
	switch {
	case err != nil:
		return "", err
	case webhooks == nil && d.flags.on("no-webhooks", false):
		d.report(Warning, "drop the value manager.noWebhooks", "the webhooks are turned off, so nothing guards the hierarchy")
	case webhooks == nil:
		d.report(Fault, reapply, "%s is missing, so nothing guards the hierarchy", api.ValidatingWebhooksName)
	case d.probe() == nil:
	case errors.Is(d.probe(), errProbeAdmitted):
		d.report(Fault, reapply, "%v", d.probe())
	case strings.Contains(d.probe().Error(), api.Group+`": failed to call webhook`):
		d.report(Fault, "put right any fault of the replicas or certificates; otherwise let the API server reach the pods' webhook port, "+
			"through firewalls and NetworkPolicies", "the API server gets no answer: %v", d.probe())
	default:
		d.report(Warning, "run this as someone whom RBAC and other policies let create a namespace", "the dry run did not reach the webhook: %v", d.probe())
	}
	return "the manager refused a bad request in a dry run, and the policies are in place", nil
}

func (d *doctor) checkPolicies(ctx context.Context) error {
	names := []string{"hnc-copies", "hnc-addon-objects", "hnc-addon-roles", "hnc-manager-fence", "hnc-manager-bundle-only"}
	if d.flags.on("enable-hrq", true) {
		names = append(names, "hnc-backing-quotas")
	}
	for _, name := range names {
		policy, policyErr := find[admissionv1.ValidatingAdmissionPolicy](ctx, d.Cluster, "", name)
		binding, bindingErr := find[admissionv1.ValidatingAdmissionPolicyBinding](ctx, d.Cluster, "", name)
		if err := cmp.Or(policyErr, bindingErr); err != nil {
			return err
		}
		if policy == nil || binding == nil || !slices.Contains(binding.Spec.ValidationActions, admissionv1.Deny) {
			d.report(Fault, reapply, "the ValidatingAdmissionPolicy %s is missing, or has no binding that denies", name)
		}
	}
	return nil
}

// lacking returns those of the verbs that a ServiceAccount of the manager's namespace may not use everywhere.
func (c *Cluster) lacking(ctx context.Context, account string, resource schema.GroupResource, verbs ...string) ([]string, error) {
	var lacking []string
	for _, verb := range verbs {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User:               "system:serviceaccount:" + c.namespace + ":" + account,
			Groups:             []string{"system:serviceaccounts", "system:serviceaccounts:" + c.namespace, "system:authenticated"},
			ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: verb, Group: resource.Group, Resource: resource.Resource},
		}}
		if err := c.client.Create(ctx, review); err != nil {
			return nil, err
		}
		if !review.Status.Allowed {
			lacking = append(lacking, verb)
		}
	}
	return lacking, nil
}

func (d *doctor) checkGrants(ctx context.Context) (string, error) {
	rules, rejections, err := d.rules(ctx)
	if err != nil {
		return "", err
	}
	for _, rejection := range rejections {
		d.report(Fault, "correct the entry with: kubectl edit hncconfiguration config", "spec.resources[%d] is skipped: %s", rejection.Index, rejection.Message)
	}
	var kinds []string
	for _, rule := range rules {
		if rule.Spec.Mode == api.Ignore {
			continue
		}
		kinds = append(kinds, rule.Kind.Resource)
		lacking, err := d.lacking(ctx, d.manager.Spec.Template.Spec.ServiceAccountName, rule.Kind.GroupResource(), propagate.GrantVerbs()...)
		if err != nil {
			return "", err
		}
		remedy := rule.Kind.GrantCommand()
		if grantedByChart(rule.Kind) {
			remedy = reapply
		}
		if len(lacking) > 0 {
			d.report(Fault, remedy, "the manager may not %s %s", strings.Join(lacking, ", "), rule.Kind)
		}
	}
	return "the manager may write every configured kind: " + some(kinds), nil
}

func (d *doctor) checkLeftovers(ctx context.Context) (string, error) {
	leftovers, err := d.Leftovers(ctx)
	if err != nil {
		return "", err
	}
	const cleanup = "kubectl hns migrate --cleanup"
	for _, leftover := range leftovers {
		if leftover.body.GroupVersionKind() == apiService() {
			d.report(Fault, cleanup, "HNC left %s, and no namespace can finish being deleted while that is unavailable", leftover)
		} else {
			d.report(Warning, cleanup, "HNC left %s", leftover)
		}
	}
	lacking, err := d.lacking(ctx, "default", corev1.Resource("secrets"), "list")
	if err == nil && len(lacking) == 0 {
		d.report(Warning, "take it out of the binding that this shows: kubectl get clusterrolebindings -o wide",
			"the ServiceAccount %s/default, which HNC ran as, may still read every Secret", d.namespace)
	}
	return "nothing of HNC is left", err
}
