package review_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/google/uuid"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"pgregory.net/rapid"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/review"
	"github.com/espalier-k8s/espalier/test/treetest"
)

func equal[T any](t rapid.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}

func binding(t rapid.TB, namespace string, subjects []rbacv1.Subject) *propagate.Object {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&rbacv1.RoleBinding{ObjectMeta: metav1.ObjectMeta{Namespace: namespace}, Subjects: subjects})
	if err != nil {
		t.Fatal(err)
	}
	return propagate.Copier{}.Summarize(propagate.RoleBindings(), &unstructured.Unstructured{Object: content})
}

func TestTheIndexFindsWhatAScanWould(t *testing.T) {
	hers := []rbacv1.Subject{{Kind: "User", Name: "system:serviceaccount:home:ci"}, {Kind: "ServiceAccount", Namespace: "home", Name: "ci"}, {Kind: "Group", Name: "devs"}}
	others := []rbacv1.Subject{{Kind: "User", Name: "devs"}, {Kind: "Group", Name: "ops"}, {Kind: "ServiceAccount", Namespace: "away", Name: "ci"}, {Kind: "ServiceAccount", Name: "ci"}}
	treetest.Check(t, func(t *rapid.T) {
		index, stored, namesHer := review.NewIndex(), map[[2]int]*propagate.Object{}, map[[2]int]bool{}
		for range rapid.IntRange(1, 8).Draw(t, "writes") {
			key := [2]int{rapid.IntRange(0, 2).Draw(t, "namespace"), rapid.IntRange(0, 1).Draw(t, "name")}
			subjects := rapid.SliceOfN(rapid.SampledFrom(slices.Concat(hers, others)), 0, 2).Draw(t, "subjects")
			var next *propagate.Object
			if len(subjects) > 0 {
				// Long lists are indexed in another way.
				next = binding(t, fmt.Sprint("n", key[0]), append(slices.Repeat(others[:1], rapid.SampledFrom([]int{0, 0, 0, 32}).Draw(t, "padding")), subjects...))
			}
			index.Update(stored[key], next)
			stored[key], namesHer[key] = next, sets.New(hers...).HasAny(subjects...)
		}
		want := sets.New("home")
		for key, named := range namesHer {
			if named {
				want.Insert(stored[key].Namespace)
			}
		}
		got := index.Namespaces(authenticationv1.UserInfo{Username: hers[0].Name, Groups: []string{"devs"}})
		equal(t, slices.Sorted(slices.Values(got)), sets.List(want))
	})
}

// answerAll follows the pages. The user may get every namespace whose name does not end in 7.
func answerAll(t *testing.T, w *treetest.World, spec api.SelfNamespaceReviewSpec) (namespaces []api.ReviewedNamespace, pages int) {
	for pages == 0 || spec.Continue != "" {
		question, problem := review.NewQuestion(spec)
		if problem != nil {
			t.Fatal(problem)
		}
		page := question.Page(w, append(w.Names(), "missing"))
		var rights []review.Rights
		for _, node := range page.Nodes {
			rights = append(rights, review.Rights{Namespace: !strings.HasSuffix(node.Name, "7")})
		}
		answer := page.Answer(rights, w.Trace, nil)
		namespaces, pages, spec.Continue = append(namespaces, answer.Namespaces...), pages+1, answer.Continue
	}
	return namespaces, pages
}

func TestPagesHoldEachVisibleNamespaceOnce(t *testing.T) {
	for _, tc := range []struct{ namespaces, labelBytes, pages int }{{0, 0, 1}, {250, 0, 1}, {251, 0, 2}, {600, 0, 3}, {7, 400 << 10, 3}} {
		var all, want, got []string
		for i := range tc.namespaces {
			if all = append(all, fmt.Sprint("n", i)); i%10 != 7 {
				want = append(want, all[i])
			}
		}
		w := treetest.Parse(t, strings.Join(all, " "))
		for _, name := range all {
			w.EditNamespace(name, func(n *corev1.Namespace) {
				n.UID, n.Labels["padding"] = types.UID(uuid.NewSHA1(uuid.Nil, []byte(name)).String()), strings.Repeat("x", tc.labelBytes)
			})
		}
		namespaces, pages := answerAll(t, w, api.SelfNamespaceReviewSpec{})
		for _, namespace := range namespaces {
			got = append(got, namespace.Name)
		}
		equal(t, slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
		equal(t, pages, tc.pages)
	}
}

func TestReadiness(t *testing.T) {
	w := treetest.Parse(t, "a fresh<a new<<a done<<a failing<a going<<a! orphan<gone out<a skipped")
	for _, name := range []string{"a", "failing"} {
		w.EditNamespace(name, func(n *corev1.Namespace) { n.Labels = w.Trace(name).Metadata().Labels })
	}
	w.Node("done").Anchor.Status.Conditions = []metav1.Condition{{Type: api.ConditionReady, Reason: api.ReasonReady}}
	w.Node("failing").Hierarchy.Status.Conditions = []metav1.Condition{{Type: api.ConditionPropagationFailed, Status: metav1.ConditionTrue}}
	namespaces, _ := answerAll(t, w, api.SelfNamespaceReviewSpec{LabelSelector: corev1.LabelMetadataName + "!=skipped"})
	var got []string
	for _, n := range namespaces {
		got = append(got, fmt.Sprintf("%s<%s %t %s", n.Name, n.Parent, n.Ready, n.Reason))
	}
	equal(t, got, []string{
		"a< true Ready", "done<a true Ready", "failing<a false PropagationFailed", "fresh<a false Progressing", "going<a false Deleting",
		"new<a false Progressing", "orphan<gone false ActivitiesHalted", "out< true Unmanaged",
	})
}

func TestBadQuestions(t *testing.T) {
	for want, spec := range map[string]api.SelfNamespaceReviewSpec{
		"at most 250":            {Names: make([]string, 251)},
		"4096 bytes":             {LabelSelector: strings.Repeat("a,", 3000)},
		"the previous answer":    {Continue: "garbage!"},
		"write a label selector": {LabelSelector: "a in b"},
	} {
		if _, problem := review.NewQuestion(spec); problem == nil || !strings.Contains(problem.Error(), want) {
			t.Errorf("got %v, want %q", problem, want)
		}
	}
}

func TestEachRequesterHasHerOwnAllowance(t *testing.T) {
	limiter, now, answered := review.NewLimiter(), time.Unix(1000, 0), 0
	for range 1000 {
		if limiter.Spend("ann", review.RequestCost, now) == 0 {
			answered++
		}
	}
	equal(t, answered, 100)
	equal(t, limiter.Spend("bob", review.RequestCost, now), 0)
	// The refusals cost her nothing.
	equal(t, limiter.Spend("ann", 500, now), 2*time.Second)
	equal(t, limiter.Spend("ann", 500, now.Add(2*time.Second)), 0)
}
