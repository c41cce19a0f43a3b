package webhook

import (
	"cmp"
	"context"
	"errors"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/quota"
	"github.com/espalier-k8s/espalier/internal/tree"
)

const quotaKind = "HierarchicalResourceQuota"

// QuotaKeeper keeps the books of hierarchical quotas.
type QuotaKeeper interface {
	quota.UsageReader
	// Refresh reads the quotas of these namespaces live.
	Refresh(ctx context.Context, namespaces ...string) error
	// Reserve returns nil once a status update of a backing quota may go ahead.
	Reserve(ctx context.Context, before, after *corev1.ResourceQuota) error
}

type quotaAdmission struct {
	*Admission

	keeper QuotaKeeper
}

// ServeQuotas adds the webhooks for hierarchical quotas, and their advice on moves.
func (a *Admission) ServeQuotas(keeper QuotaKeeper) {
	q := quotaAdmission{Admission: a, keeper: keeper}
	serve(a, "/validate-hnc-x-k8s-io-v1alpha2-hrq", q.validateQuota)
	serve(a, "/validate-hnc-x-k8s-io-v1alpha2-resourcequotasstatus", q.validateCharge)
	a.Consult(q)
	a.graftChecks = append(a.graftChecks, q.checkGraft)
}

// checkGraft keeps the admin of a root from getting at its budget by way of a parent of her own.
func (a quotaAdmission) checkGraft(ctx context.Context, r *request, name string) error {
	if err := a.keeper.Refresh(ctx, name); err != nil {
		return err
	}
	held := quota.InNamespaces(a.keeper, []string{name})
	if len(held) == 0 {
		return nil
	}
	return a.require(ctx, r, resourceQuotaRight(name),
		"the admins of a parent could change the budget %q of %q; ask someone who may update ResourceQuotas there to give it one", held[0].Name, name)
}

func resourceQuotaRight(namespace string) authorizationv1.ResourceAttributes {
	return authorizationv1.ResourceAttributes{Namespace: namespace, Verb: "update", Version: "*", Resource: "resourcequotas"}
}

func (a quotaAdmission) validateCharge(ctx context.Context, r *request, before, after *corev1.ResourceQuota) error {
	if before == nil || after == nil || r.UserInfo.Username != "system:apiserver" || r.DryRun != nil && *r.DryRun {
		return nil
	}
	err := a.keeper.Reserve(ctx, before, after)
	if _, exceeded := errors.AsType[*quota.ExceededError](err); exceeded {
		return forbidden("%v", err)
	}
	if errors.Is(err, quota.ErrOutdated) {
		return conflict("%v", err)
	}
	return err
}

// AdviseMove implements MoveAdvisor.
func (a quotaAdmission) AdviseMove(after tree.Graph, name string) []string {
	before := a.view.Trace(name)
	if !before.Self().Exists() {
		return nil
	}
	return quota.MoveWarnings(a.keeper, a.view.Subtree(name), append(quota.Path(before), name), quota.Path(a.view.Settings().Trace(after, name)))
}

func (a quotaAdmission) validateQuota(ctx context.Context, r *request, before, after *api.HierarchicalResourceQuota) error {
	if before != nil && after != nil && equality.Semantic.DeepEqual(before.Spec, after.Spec) {
		return nil
	}
	namespace := cmp.Or(after, before).Namespace
	if _, err := a.view.Refresh(ctx, namespace); err != nil {
		return err
	}
	lineage := a.view.Trace(namespace)
	switch {
	case after == nil && (!lineage.Self().Active() || !lineage.Managed):
		return nil
	case before == nil && !lineage.Managed:
		// A quota ties its namespace in, whatever the selector says, and a restore may depend on that.
		unmanaged := forbidden("namespace %q is not managed by HNC, so a hierarchical quota would do nothing there; use a ResourceQuota", namespace)
		if operator, err := a.may(ctx, r, policy.OperatorRight()); !operator || !a.view.Settings().Scope.AdmitsName(namespace) {
			return cmp.Or(err, unmanaged)
		}
	}
	if err := a.requireBudgetRight(ctx, r, lineage.Self()); err != nil || after == nil {
		return err
	}
	q := quota.Parse(after)
	if err := a.checkLimits(ctx, q, len(after.Spec.Hard)); err != nil {
		return err
	}
	if q.LimitsQuotas() {
		if err := a.require(ctx, r, resourceQuotaRight(namespace),
			"a limit on ResourceQuotas could keep out those that back other budgets; leave it out, or ask someone who may update ResourceQuotas in %q", namespace); err != nil {
			return err
		}
	}
	path := quota.Path(lineage)
	ancestors := path[:max(len(path)-1, 0)]
	if err := a.keeper.Refresh(ctx, ancestors...); err != nil {
		return err
	}
	r.warnings = append(r.warnings, q.Overreach(a.keeper, ancestors)...)
	return nil
}

// requireBudgetRight keeps a namespace's own admins from its quotas: a budget is set from above.
func (a quotaAdmission) requireBudgetRight(ctx context.Context, r *request, node tree.Node) error {
	who := "someone who may update ResourceQuotas there"
	if parent := node.Parent(); parent != "" {
		if admin, err := a.may(ctx, r, adminRight(parent)); admin || err != nil {
			return err
		}
		who = "an admin of its parent " + parent + ", or " + who
	}
	return a.require(ctx, r, resourceQuotaRight(node.Name),
		"user %q is not authorized to change the budget of namespace %q; ask %s", r.UserInfo.Username, node.Name, who)
}

// checkLimits has the API server judge names and scopes, on a ResourceQuota that is never stored.
func (a quotaAdmission) checkLimits(ctx context.Context, q *quota.Quota, entries int) error {
	if entries > api.MaxQuotaResources {
		return invalid(quotaKind, q.Name, field.ErrorList{field.TooMany(field.NewPath("spec", "hard"), entries, api.MaxQuotaResources)})
	}
	if len(q.Problems) > 0 {
		return invalid(quotaKind, q.Name, q.Problems)
	}
	trial := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: q.Namespace, GenerateName: "hnc-x-k8s-io-hrq-validating-rq-"}, Spec: q.Spec()}
	err := a.client.Create(ctx, trial, client.DryRunAll)
	answer, answered := errors.AsType[*apierrors.StatusError](err)
	switch {
	case apierrors.IsForbidden(err), apierrors.IsBadRequest(err):
		// A policy's refusal is not about the spec. If it lasts, Ready quotes it.
		return nil
	case !answered || !apierrors.IsInvalid(err) || answer.ErrStatus.Details == nil:
		return err
	}
	refusal := apierrors.NewInvalid(api.GroupVersion().WithKind(quotaKind).GroupKind(), q.Name, nil)
	var reasons []string
	for _, cause := range answer.ErrStatus.Details.Causes {
		if strings.HasPrefix(cause.Field, "spec.") {
			refusal.ErrStatus.Details.Causes = append(refusal.ErrStatus.Details.Causes, cause)
			reasons = append(reasons, cause.Field+": "+cause.Message)
		}
	}
	if len(reasons) == 0 {
		return nil
	}
	refusal.ErrStatus.Message += ": " + some(reasons) + "; use the names and scopes that a ResourceQuota takes"
	return refusal
}
