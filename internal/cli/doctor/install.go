package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/installation"
)

func (d *doctor) checkDefinitions(ctx context.Context) (string, error) {
	for _, resource := range []string{api.ResourceHierarchies, api.ResourceAnchors, api.ResourceConfigurations, api.ResourceQuotas, api.ResourceAddons, api.ResourceReviews} {
		name := resource + "." + api.Group
		crd, err := installation.Get[apiextensionsv1.CustomResourceDefinition](ctx, d.Client, "", name)
		switch {
		case err != nil:
			return "", err
		case crd == nil:
			d.report(severityFault, reapply, "the CRD %s is missing", name)
		case crd.DeletionTimestamp != nil:
			d.report(severityFault, "let it finish with kubectl hns uninstall, install again, and restore its objects from a backup", "the CRD %s is being deleted", name)
		case crd.Spec.Versions[0].Subresources == nil && resource != api.ResourceReviews:
			d.report(severityFault, reapply+", and stop whatever applies HNC's", "the CRD %s is HNC's: it has no status subresource", name)
		}
	}
	return fmt.Sprintf("%s in namespace %s", d.Container().Image, d.Namespace), nil
}

func (d *doctor) checkReplicas(ctx context.Context) (string, error) {
	status, wanted := d.Manager.Status, ptr.Deref(d.Manager.Spec.Replicas, 1)
	scale := fmt.Sprintf("kubectl scale deployment %s -n %s --replicas=2, and set the value manager.replicas to match", installation.ManagerName, d.Namespace)
	switch {
	case status.ReadyReplicas == 0 && d.probe() == nil:
		d.report(severityWarning, "nothing, if you run it so; otherwise "+d.logsRemedy(), "a manager answers, but it is no ready pod of the Deployment")
	case wanted == 0:
		d.report(severityFault, scale, "the Deployment is scaled to 0")
		return "", nil
	case status.ReadyReplicas == 0:
		d.report(severityFault, d.logsRemedy(), "0 of %d replicas are ready", wanted)
		return "", nil
	case status.ReadyReplicas < wanted:
		d.report(severityWarning, d.logsRemedy(), "%d of %d replicas are ready", status.ReadyReplicas, wanted)
	case status.UpdatedReplicas < status.Replicas:
		d.report(severityWarning, "wait; if it lasts, "+d.logsRemedy(), "%d of %d replicas still run an earlier version", status.Replicas-status.UpdatedReplicas, status.Replicas)
	case wanted == 1:
		d.report(severityWarning, scale, "there is one replica, so changes to the hierarchy are refused whenever it is down")
	}
	return fmt.Sprintf("%d of %d are ready", status.ReadyReplicas, wanted), d.checkLeader(ctx)
}

func (d *doctor) checkLeader(ctx context.Context) error {
	if !d.Flags.On("enable-leader-election", true) || d.Flags.On("webhooks-only", false) {
		return nil
	}
	lease, err := installation.Get[coordinationv1.Lease](ctx, d.Client, d.Namespace, cmp.Or(d.Flags.Last("leader-election-id"), "controller-leader-election-helper"))
	if err != nil {
		return err
	}
	if lease == nil || lease.Spec.RenewTime == nil {
		d.report(severityFault, d.logsRemedy(), "no replica has become the leader, so nothing propagates")
		return nil
	}
	// Allow a minute for a failover, and for clock skew on this machine.
	limit := time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0))*time.Second + time.Minute
	if age := d.now.Sub(lease.Spec.RenewTime.Time); age > limit {
		d.report(severityFault, d.logsRemedy(), "no replica has led for %s, so nothing propagates", age.Round(time.Second))
	}
	return nil
}

var errProbeAdmitted = errors.New("a namespace that the webhook should have refused was admitted, in a dry run")

// probeAdmission creates, in a dry run, a namespace that the manager refuses whatever its flags. It returns nil if the manager did.
func (d *doctor) probeAdmission(ctx context.Context) error {
	return judgeProbe(func(labels map[string]string) error {
		return d.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "hns-doctor-" + rand.String(8), Labels: labels}}, client.DryRunAll)
	})
}

func judgeProbe(create func(labels map[string]string) error) error {
	switch err := create(map[string]string{api.LabelIncludedNamespace: "false"}); {
	case err == nil:
		return errProbeAdmitted
	case apierrors.HasStatusCause(err, api.RefusalGuardedKey):
		return nil
	// An older manager sends no reason code. The refusal is the manager's if the same request passes without its label.
	case cmdutil.IsUncodedDenial(err) && create(nil) == nil:
		return nil
	default:
		return err
	}
}

func (d *doctor) checkAdmission(ctx context.Context) (string, error) {
	if err := cmp.Or(d.checkPolicies(ctx), d.checkWebhookConfigurations(ctx)); err != nil {
		return "", err
	}
	webhooks, err := d.ValidatingWebhooks(ctx)
	switch {
	case err != nil:
		return "", err
	case webhooks == nil && d.Flags.On("no-webhooks", false):
		d.report(severityWarning, "drop the value manager.noWebhooks", "the webhooks are turned off, so nothing guards the hierarchy")
	case webhooks == nil:
		d.report(severityFault, reapply, "%s is missing, so nothing guards the hierarchy", api.ValidatingWebhooksName)
	case d.probe() == nil:
	case errors.Is(d.probe(), errProbeAdmitted):
		d.report(severityFault, reapply, "%v", d.probe())
	case apierrors.IsInternalError(d.probe()): // This is how the API server reports a webhook that it cannot call.
		d.report(severityFault, "put right any fault of the replicas or certificates; otherwise let the API server reach the pods' webhook port, "+
			"through firewalls and NetworkPolicies", "the API server gets no answer: %v", d.probe())
	default:
		d.report(severityWarning, "run this as someone whom RBAC and other policies let create a namespace", "the dry run did not reach the webhook: %v", d.probe())
	}
	return "the manager refused a bad request in a dry run, and the policies are in place", nil
}

// checkWebhookConfigurations finds a missing mutating configuration, which a dry run would not show. It also finds webhooks
// that something has narrowed, as AKS does unless it is told not to. The chart sets no expression.
func (d *doctor) checkWebhookConfigurations(ctx context.Context) error {
	var narrowed []string
	note := func(name string, selector *metav1.LabelSelector) {
		if selector != nil && len(selector.MatchExpressions) > 0 {
			narrowed = append(narrowed, fmt.Sprintf("%s (%s)", name, metav1.FormatLabelSelector(selector)))
		}
	}
	validating, validatingErr := d.ValidatingWebhooks(ctx)
	for _, webhook := range cmp.Or(validating, &admissionv1.ValidatingWebhookConfiguration{}).Webhooks {
		note(webhook.Name, webhook.NamespaceSelector)
	}
	mutating, mutatingErr := installation.Get[admissionv1.MutatingWebhookConfiguration](ctx, d.Client, "", api.MutatingWebhooksName)
	if validating != nil && mutating == nil && mutatingErr == nil {
		d.report(severityFault, reapply, "%s is missing, so new anchors are refused", api.MutatingWebhooksName)
	}
	for _, webhook := range cmp.Or(mutating, &admissionv1.MutatingWebhookConfiguration{}).Webhooks {
		note(webhook.Name, webhook.NamespaceSelector)
	}
	if len(narrowed) > 0 {
		d.report(severityFault, reapply+", with --force-conflicts if that is server-side",
			"something has added to the namespaceSelector of these webhooks, so a label can take a namespace out of them: %s", cmdutil.FirstFew(narrowed))
	}
	return cmp.Or(validatingErr, mutatingErr)
}

func (d *doctor) checkPolicies(ctx context.Context) error {
	names := []string{
		"hnc-copies", "hnc-copies-edits", "hnc-addon-objects", "hnc-addon-objects-edits", "hnc-addon-roles", "hnc-pull-secrets",
		"hnc-manager-fence", "hnc-manager-fence-deletion", "hnc-manager-bundle-only", "hnc-manager-chart-addons-only",
	}
	if d.Flags.On("enable-hrq", true) {
		names = append(names, "hnc-backing-quotas", "hnc-backing-quotas-edits")
	}
	for _, name := range names {
		policy, policyErr := installation.Get[admissionv1.ValidatingAdmissionPolicy](ctx, d.Client, "", name)
		binding, bindingErr := installation.Get[admissionv1.ValidatingAdmissionPolicyBinding](ctx, d.Client, "", name)
		if err := cmp.Or(policyErr, bindingErr); err != nil {
			return err
		}
		if policy == nil || binding == nil || !slices.Contains(binding.Spec.ValidationActions, admissionv1.Deny) {
			d.report(severityFault, reapply, "the ValidatingAdmissionPolicy %s is missing, or has no binding that denies", name)
		}
	}
	return nil
}
