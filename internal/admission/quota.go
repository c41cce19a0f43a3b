package admission

import (
	"cmp"
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/quota"
	"github.com/espalier-k8s/espalier/internal/tree"
)

const quotaKind = "HierarchicalResourceQuota"

// Quota validates a write to a HierarchicalResourceQuota.
func Quota(_ Facts, before, after *api.HierarchicalResourceQuota) Verdict {
	sameSpec := before != nil && after != nil && equality.Semantic.DeepEqual(before.Spec, after.Spec)
	// A finalizer could keep a quota from being replaced, and an owner has the garbage collector try to delete it.
	if sameSpec && sets.New(before.Finalizers...).HasAll(after.Finalizers...) && !addsOwner(before, after) {
		return Verdict{metadataLimit(before, after)}
	}
	namespace := cmp.Or(after, before).Namespace
	return Verdict{metadataLimit(before, after), afterReading(Reads{Ancestry: []string{namespace}}, func(f Facts) Verdict {
		lineage := f.trace(namespace)
		if after == nil || sameSpec {
			return Verdict{when(lineage.Self().Active() && lineage.Managed, quotaWriter(f.User, lineage.Self()))}
		}
		unmanaged := forbidden(api.RefusalUnmanaged, "namespace %q is not managed by HNC, so a hierarchical quota would do nothing there; use a ResourceQuota", namespace)
		// A quota makes its namespace managed whatever the selector says, and a restore may depend on that.
		if f.Settings.Scope.AdmitsName(namespace) {
			unmanaged = unmanaged.unless(policy.OperatorRight())
		}
		return append(Verdict{when(before == nil && !lineage.Managed, unmanaged), quotaWriter(f.User, lineage.Self())}, limits(after, lineage)...)
	})}
}

func resourceQuotaRight(namespace string) Right {
	return Right{Namespace: namespace, Verb: "update", Version: "*", Resource: "resourcequotas"}
}

// quotaWriter keeps a namespace's own admins from changing its quotas, because they are set from above.
func quotaWriter(user string, node tree.Node) Step {
	who, rights := "someone who may update ResourceQuotas in "+node.Name, []Right{resourceQuotaRight(node.Name)}
	if parent := node.Parent(); parent != "" {
		who, rights = "an admin of its parent "+parent+", or "+who, append([]Right{policy.AdminRight(parent)}, rights...)
	}
	return forbidden(api.RefusalQuotaGuarded, "user %q is not authorized to change the budget of namespace %q; ask %s", user, node.Name, who).unless(rights...)
}

// guardRootQuota validates a root that gets a parent. Its admin could otherwise pick a parent of her own, and change the quota from there.
func guardRootQuota(name string) Step {
	return afterReading(Reads{Quotas: []string{name}}, func(f Facts) Verdict {
		quotas := quota.InNamespaces(f.Quotas, []string{name})
		if len(quotas) == 0 {
			return nil
		}
		return Verdict{forbidden(api.RefusalQuotaGuarded, "the admins of a parent could change the budget %q of %q; ask someone who may update ResourceQuotas there to set its parent",
			quotas[0].Name, name).unless(resourceQuotaRight(name))}
	})
}

// limits validates a quota's spec. The API server checks the resource names and scopes, in a dry run of a ResourceQuota.
func limits(hrq *api.HierarchicalResourceQuota, lineage tree.Lineage) Verdict {
	if count := len(hrq.Spec.Hard); count > api.MaxQuotaResources {
		return Verdict{invalid(quotaKind, hrq.Name, field.ErrorList{field.TooMany(field.NewPath("spec", "hard"), count, api.MaxQuotaResources)})}
	}
	q := quota.Parse(hrq)
	sample := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: q.Namespace, GenerateName: "hnc-x-k8s-io-hrq-validating-rq-"}, Spec: q.Spec()}
	path := quota.Path(lineage)
	ancestors := path[:max(len(path)-1, 0)]
	counted, limitsPolicy := q.LimitedPolicy()
	scope, grants := q.Scope.Granting()
	guarded := func(format string, args ...any) Step {
		return forbidden(api.RefusalQuotaGuarded, format+"; leave it out, or ask someone who may update ResourceQuotas in %q", append(args, q.Namespace)...).
			unless(resourceQuotaRight(q.Namespace))
	}
	return Verdict{
		invalid(quotaKind, q.Name, q.Problems),
		afterReading(Reads{DryRuns: []Object{sample}}, func(f Facts) Verdict { return quotaDryRun(q.Name, f.DryRuns[0]) }),
		when(limitsPolicy, guarded("a limit on %s could keep out the policy or the budget that the namespace inherits", counted)),
		when(grants, guarded("on some clusters, a quota with the scope %s is the permission to use what it covers, such as a priority class", scope)),
		afterReading(Reads{Quotas: path}, func(f Facts) Verdict {
			full := quota.CheckAddition(f.Quotas, path, q)
			return Verdict{when(full != nil, forbidden(api.RefusalTooLarge, "%v", full)), quotaLimit(f, q), {Warnings: append(q.Overreach(f.Quotas, ancestors), q.Slips()...)}, countSlips(q)}
		}),
	}
}

func quotaDryRun(name string, err error) Verdict {
	// A policy's refusal says nothing about the spec. If it persists, the Ready condition quotes it.
	if err == nil || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err) {
		return nil
	}
	details := DetailsOf(err)
	if !apierrors.IsInvalid(err) || details == nil {
		return Verdict{{Err: err}}
	}
	refusal := apierrors.NewInvalid(api.GroupVersion().WithKind(quotaKind).GroupKind(), name, nil)
	var reasons []string
	for _, cause := range details.Causes {
		if strings.HasPrefix(cause.Field, "spec.") {
			refusal.ErrStatus.Details.Causes = append(refusal.ErrStatus.Details.Causes, cause)
			reasons = append(reasons, cause.Field+": "+cause.Message)
		}
	}
	refusal.ErrStatus.Message += ": " + abridge(reasons) + "; use the names and scopes that a ResourceQuota takes"
	return Verdict{when(len(reasons) > 0, Step{Err: refusal})}
}

// IsCharge reports whether a write to a backing quota's status is the API server's quota admission recording new usage.
func IsCharge(user string, dryRun bool) bool { return user == "system:apiserver" && !dryRun }

// Charge turns the result of reserving new usage into a refusal, or none. The API server retries after a conflict.
func Charge(reserved error) Step {
	if _, exceeded := errors.AsType[*quota.ExceededError](reserved); exceeded {
		return forbidden(api.RefusalQuotaExceeded, "%v", reserved)
	}
	if errors.Is(reserved, quota.ErrOutdated) {
		return conflict(api.RefusalQuotaOutdated, "%v", reserved)
	}
	return Step{Err: reserved}
}
