package kinds

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

func TestASharedSummaryEqualsAFreshOne(t *testing.T) {
	kind := propagate.RoleBindings()
	s := newSummarizer(propagate.Copier{}, kind)
	for name, change := range map[string]func(*rbacv1.RoleBinding){
		"nothing":   func(*rbacv1.RoleBinding) {},
		"identity":  func(b *rbacv1.RoleBinding) { b.Namespace, b.UID, b.ResourceVersion = "other", "2", "2" },
		"name":      func(b *rbacv1.RoleBinding) { b.Name = "other" },
		"origin":    func(b *rbacv1.RoleBinding) { b.Labels[api.LabelInheritedFrom] = "other" },
		"subjects":  func(b *rbacv1.RoleBinding) { b.Subjects = []rbacv1.Subject{{Kind: "User", Name: "other"}} },
		"finalizer": func(b *rbacv1.RoleBinding) { b.Finalizers = []string{"example.com/pin"} },
		"creation":  func(b *rbacv1.RoleBinding) { b.CreationTimestamp = metav1.Unix(1, 0) },
	} {
		binding := &rbacv1.RoleBinding{ObjectMeta: metav1.ObjectMeta{
			Namespace: "cart", Name: "team", UID: "1", ResourceVersion: "1", Labels: map[string]string{api.LabelInheritedFrom: "shop"},
		}}
		s.summarize(binding)
		change(binding)
		want := s.copier.Summarize(kind, BodyOf(kind, binding))
		if diff := cmp.Diff(want, s.summarize(binding), cmpopts.EquateComparable(propagate.Grants{}, propagate.Subjects{}), cmp.AllowUnexported(propagate.Object{})); diff != "" {
			t.Errorf("another %s: %s", name, diff)
		}
	}
}
