package config

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

func TestDeletingAnEntryWidensOnlyIfItHeldSomethingBack(t *testing.T) {
	kind := propagate.RoleBindings()
	for name, test := range map[string]struct {
		entry api.ResourceSpec
		want  bool
	}{
		"no mode":                {api.ResourceSpec{}, false},
		"Propagate":              {api.ResourceSpec{Mode: api.Propagate}, false},
		"AllowPropagate":         {api.ResourceSpec{Mode: api.AllowPropagate}, true},
		"Remove":                 {api.ResourceSpec{Mode: api.Remove}, true},
		"Ignore":                 {api.ResourceSpec{Mode: api.Ignore}, true},
		"subtrees":               {api.ResourceSpec{Subtrees: []string{"shop"}}, true},
		"names":                  {api.ResourceSpec{ExcludeNames: []string{"*-operator"}}, true},
		"selector":               {api.ResourceSpec{ExcludeSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"a": "b"}}}, true},
		"skipped for a bad glob": {api.ResourceSpec{ExcludeNames: []string{"["}}, true},
	} {
		test.entry.Group, test.entry.Resource = kind.Group, kind.Resource
		before := &api.HNCConfiguration{Spec: api.HNCConfigurationSpec{Resources: []api.ResourceSpec{test.entry}}}
		if got := widens(kind, before, &api.HNCConfiguration{}, propagate.Catalog{}); got != test.want {
			t.Errorf("%s: got %t, want %t", name, got, test.want)
		}
	}
}
