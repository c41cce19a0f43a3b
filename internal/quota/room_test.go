package quota_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/quota"
)

func TestAChildsQuotasNeverCrowdOutAnAncestors(t *testing.T) {
	path := []string{"root", "child"}
	for _, tc := range []struct {
		name, want string
		spec       func(i int) api.HierarchicalResourceQuotaSpec
		fit        int
	}{
		{"by number", "at most 128 quotas", func(int) api.HierarchicalResourceQuotaSpec {
			return api.HierarchicalResourceQuotaSpec{Hard: api.Quantities{"pods": "1"}}
		}, api.MaxQuotas - 1},
		{"by scopes", "at most 16 scoped", func(int) api.HierarchicalResourceQuotaSpec {
			return api.HierarchicalResourceQuotaSpec{Hard: api.Quantities{"pods": "1"}, Scopes: []corev1.ResourceQuotaScope{"BestEffort"}}
		}, api.MaxQuotaScopes - 1},
		{"by size", "at most 32 KiB", func(i int) api.HierarchicalResourceQuotaSpec {
			return api.HierarchicalResourceQuotaSpec{Hard: api.Quantities{corev1.ResourceName(fmt.Sprintf("%03d%s", i, strings.Repeat("x", 1021))): "1"}}
		}, 31},
	} {
		parse := func(namespace string, i int) *quota.Quota {
			return quota.Parse(&api.HierarchicalResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprintf("q%03d", i)}, Spec: tc.spec(i)})
		}
		stored := quota.Set{"root": {parse("root", 999)}}
		for i := range 200 {
			stored["child"] = append(stored["child"], parse("child", i))
		}
		enforced := quota.InEffect(stored, path)
		if len(enforced) != tc.fit+1 || enforced[0].Namespace != "root" {
			t.Errorf("%s: %d are enforced, and the first is %s", tc.name, len(enforced), enforced[0])
		}
		for _, q := range stored["child"] {
			if err := quota.CheckRoom(stored, path, q); (err == nil) != slices.Contains(enforced, q) || err != nil && !strings.Contains(err.Error(), tc.want) {
				t.Errorf("%s: %s: %v", tc.name, q, err)
			}
		}
		// A name that sorts first must not push out a quota that is in effect. Editing one that is in effect still works.
		if first := parse("child", -1); quota.CheckAddition(stored, path, first) == nil || quota.CheckAddition(stored, path, enforced[1]) != nil {
			t.Errorf("%s: a full path admits a new quota, or refuses an edit", tc.name)
		}
	}
}
