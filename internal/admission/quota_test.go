package admission_test

import (
	"errors"
	"fmt"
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
	run(t, []testCase{
		{name: "by the parent's admin", forest: family, ask: create, holds: parentAdmin, reads: "ancestry b; may admin a; dry run in b; quotas a"},
		{name: "by its own admin", forest: family, ask: create, holds: []string{"admin b"}, status: 403, code: api.RefusalQuotaGuarded, message: "an admin of its parent a, or someone",
			reads: "ancestry b; may admin a; may update resourcequotas b"},
		{name: "in a root", forest: "b", ask: create, holds: []string{"update resourcequotas b"}, reads: "ancestry b; may update resourcequotas b; dry run in b"},
		{name: "same spec", forest: family, ask: write("b", pods, pods), reads: "none"},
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
		{name: "a limit on quotas", forest: family, ask: write("b", "", "resourcequotas: 1"), holds: parentAdmin, status: 403, code: api.RefusalQuotaGuarded, message: "a limit on ResourceQuotas"},
		{name: "above an ancestor's", forest: family, setup: with(stale("quotas a", limited("a"))), ask: create, holds: parentAdmin, warnings: []string{"pods=2 exceeds the 1"}},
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
