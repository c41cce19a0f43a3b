package admission_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/admission"
	"github.com/espalier-k8s/espalier/internal/quota"
)

// hrq is the quota "q" with these limits, or nil if there are none.
func hrq(w *world, namespace, hard string) *api.HierarchicalResourceQuota {
	if hard == "" {
		return nil
	}
	return parse[api.HierarchicalResourceQuota](w, fmt.Sprintf("{metadata: {namespace: %s, name: q}, spec: {hard: {%s}}}", namespace, hard))
}

// limited gives a namespace a quota of one pod.
func limited(namespace string) func(*world) {
	return func(w *world) { w.quotas.Set[namespace] = []*quota.Quota{quota.Parse(hrq(w, namespace, "pods: 1"))} }
}

func dryRunFails(err error) func(*world) { return func(w *world) { w.dryRun = err } }

func invalidAt(path string) error {
	return apierrors.NewInvalid(schema.GroupKind{Kind: "Thing"}, "x", field.ErrorList{field.Invalid(field.NewPath(path), "v", "is wrong")})
}

func forbiddenAnswer(cause string) error {
	return apierrors.NewForbidden(schema.GroupResource{}, "x", errors.New(cause))
}

func TestQuotas(t *testing.T) {
	write := func(namespace, before, after string) rule {
		return func(w *world) admission.Verdict {
			return admission.Quota(w.facts(), hrq(w, namespace, before), hrq(w, namespace, after))
		}
	}
	const pods, family = "pods: 2", "a b<a"
	create, parentAdmin, tooMany := write("b", "", pods), []string{"admin a"}, pods
	for i := range api.MaxQuotaResources {
		tooMany += fmt.Sprintf(", r%d: 1", i)
	}
	const priority = "scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [system-node-critical]}]}"
	scoped := func(scope string) rule {
		return func(w *world) admission.Verdict {
			return admission.Quota(w.facts(), nil, parse[api.HierarchicalResourceQuota](w, "{metadata: {namespace: b, name: q}, spec: {hard: {pods: 1}, "+scope+"}}"))
		}
	}
	metadata := func(before, after string) rule {
		return func(w *world) admission.Verdict {
			const manifest = "{metadata: {namespace: b, name: q, %s}, spec: {hard: {pods: 1}}}"
			return admission.Quota(w.facts(),
				parse[api.HierarchicalResourceQuota](w, fmt.Sprintf(manifest, before)), parse[api.HierarchicalResourceQuota](w, fmt.Sprintf(manifest, after)))
		}
	}
	const finalizer, owner = "finalizers: [example.com/keep]", "ownerReferences: [{uid: gone}]"
	crowded := func(w *world) {
		w.quotas.Set["a"] = slices.Repeat([]*quota.Quota{quota.Parse(hrq(w, "a", pods))}, api.MaxQuotas)
	}
	run(t, []testCase{
		{name: "by the parent's admin", forest: family, ask: create, holds: parentAdmin, reads: "ancestry b; may admin a; dry run in b; quotas a,b"},
		{name: "by its own admin", forest: family, ask: create, holds: []string{"admin b"}, status: 403, code: api.RefusalQuotaGuarded, message: "an admin of its parent a, or someone",
			reads: "ancestry b; may admin a; may update resourcequotas b"},
		{name: "in a root", forest: "b", ask: create, holds: []string{"update resourcequotas b"}, reads: "ancestry b; may update resourcequotas b; dry run in b; quotas b"},
		{name: "same spec", forest: family, ask: write("b", pods, pods), reads: "none"},
		{name: "a new finalizer", forest: family, ask: metadata("", finalizer), status: 403, code: api.RefusalQuotaGuarded},
		{name: "a new owner", forest: family, ask: metadata("", owner), status: 403, code: api.RefusalQuotaGuarded},
		{name: "both, by the parent's admin", forest: family, ask: metadata("", finalizer+", "+owner), holds: parentAdmin},
		{name: "both are removed", forest: family, ask: metadata(finalizer+", "+owner, ""), reads: "none"},
		{name: "deleted", forest: family, ask: write("b", pods, ""), status: 403, code: api.RefusalQuotaGuarded},
		{name: "deleted by the parent's admin", forest: family, ask: write("b", pods, ""), holds: parentAdmin},
		{name: "deleted with its namespace", forest: "b!", ask: write("b", pods, "")},
		{name: "excluded", forest: "out", ask: write("out", "", pods), holds: []string{operator}, status: 403, code: api.RefusalUnmanaged},
		{name: "not selected", forest: "b", setup: with(unselected("b")), ask: create, holds: []string{"update resourcequotas b"}, status: 403, code: api.RefusalUnmanaged},
		{name: "not selected, by an operator", forest: "b", setup: with(unselected("b")), ask: create, holds: []string{operator, "update resourcequotas b"}},
		{name: "too many", forest: family, ask: write("b", "", tooMany), holds: parentAdmin, status: 422, message: "Too many"},
		{name: "no quantity", forest: family, ask: write("b", "", "pods: lots"), holds: parentAdmin, status: 422, message: "spec.hard[pods]", reads: "ancestry b; may admin a"},
		{name: "a name that the API server rejects", forest: family, setup: with(dryRunFails(invalidAt("spec.hard[x]"))), ask: create, holds: parentAdmin,
			status: 422, message: `spec.hard[x]: Invalid value: "v": is wrong; use the names`},
		{name: "a rejection outside the spec", forest: family, setup: with(dryRunFails(invalidAt("metadata.name"))), ask: create, holds: parentAdmin},
		{name: "a policy refuses the dry run", forest: family, setup: with(dryRunFails(forbiddenAnswer("policy"))), ask: create, holds: parentAdmin},
		{name: "the dry run fails", forest: family, setup: with(dryRunFails(errors.New("timeout"))), ask: create, holds: parentAdmin, status: 500, message: "timeout"},
		{name: "a limit on quotas", forest: family, ask: write("b", "", "resourcequotas: 1"), holds: parentAdmin, status: 403, code: api.RefusalQuotaGuarded, message: "a limit on resourcequotas"},
		{name: "a limit on LimitRanges", forest: family, ask: write("b", "", "count/limitranges: 0"), holds: parentAdmin, status: 403, code: api.RefusalQuotaGuarded},
		{name: "a limit on NetworkPolicies", forest: family, ask: write("b", pods, "count/networkpolicies.networking.k8s.io: 9"), holds: parentAdmin, status: 403, code: api.RefusalQuotaGuarded},
		{name: "a limit on policy, with the right", forest: family, ask: write("b", "", "count/limitranges: 0"), holds: []string{"update resourcequotas b"}},
		{name: "a limit on data", forest: family, ask: write("b", "", "count/secrets: 0"), holds: parentAdmin},
		{name: "a harmless scope", forest: family, ask: scoped("scopes: [BestEffort]"), holds: parentAdmin},
		{name: "a scope that grants", forest: family, ask: scoped("scopes: [CrossNamespacePodAffinity]"), holds: parentAdmin, status: 403, code: api.RefusalQuotaGuarded, message: "permission"},
		{name: "a priority class", forest: family, ask: scoped(priority), holds: parentAdmin, status: 403, code: api.RefusalQuotaGuarded, message: "PriorityClass"},
		{name: "a priority class, with the right", forest: family, ask: scoped(priority), holds: []string{"update resourcequotas b"}},
		{name: "one quota too many", forest: family, setup: with(crowded), ask: create, holds: parentAdmin, status: 403, code: api.RefusalTooLarge, message: "at most 128 quotas"},
		{name: "above an ancestor's", forest: family, setup: with(stale("quotas a,b", limited("a"))), ask: create, holds: parentAdmin, warnings: []string{"pods=2 exceeds the 1"}},
	})
}

func TestCharges(t *testing.T) {
	charge := func(reserved error) rule {
		return func(*world) admission.Verdict { return admission.Verdict{admission.Charge(reserved)} }
	}
	run(t, []testCase{
		{name: "fits", ask: charge(nil)},
		{name: "exceeded", ask: charge(&quota.ExceededError{Quota: &quota.Quota{Name: "q"}}), status: 403, code: api.RefusalQuotaExceeded, message: "exceeded hierarchical quota"},
		{name: "outdated", ask: charge(fmt.Errorf("q: %w", quota.ErrOutdated)), status: 409, code: api.RefusalQuotaOutdated},
		{name: "failed", ask: charge(errors.New("timeout")), status: 500, message: "timeout"},
	})
	equal(t, []bool{admission.IsCharge("system:apiserver", false), admission.IsCharge("system:apiserver", true), admission.IsCharge("ann", false)}, []bool{true, false, false})
}
