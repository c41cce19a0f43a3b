package admission_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/admission"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

func TestMutateAccount(t *testing.T) {
	account := func(mark string, added ...string) *unstructured.Unstructured {
		object := body(propagate.ServiceAccounts(), "a")
		object.SetLabels(map[string]string{mark: "x"})
		propagate.SetPullSecrets(object, object, "", added)
		return object
	}
	update := func(object *unstructured.Unstructured, byManager bool) admission.AccountWrite {
		return admission.AccountWrite{Before: object, After: object, ByManager: byManager}
	}
	for name, test := range map[string]struct {
		write         admission.AccountWrite
		live, mutated bool
	}{
		"new":                    {admission.AccountWrite{After: account("app")}, true, true},
		"current":                {update(account("app", "registry"), false), false, false},
		"behind":                 {update(account("app"), false), false, true},
		"losing an entry":        {update(account("app", "gone"), false), true, true},
		"a copy":                 {update(account(api.LabelInheritedFrom), false), false, false},
		"an add-on's":            {update(account(api.LabelAddon), false), false, false},
		"a copy, by the manager": {update(account(api.LabelInheritedFrom, "gone"), true), false, true},
	} {
		t.Run(name, func(t *testing.T) {
			secrets := []string{"registry"}
			got := admission.MutateAccount(test.write, secrets)
			equal(t, [2]bool{test.write.NeedsLiveRead(secrets), got != nil}, [2]bool{test.live, test.mutated})
			if got != nil {
				equal(t, propagate.AccountOf(got).Added, secrets)
			}
		})
	}
}
