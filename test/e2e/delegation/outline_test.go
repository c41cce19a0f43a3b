package delegation

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestATenantsTreeAndGetReadNoNamespaceByItself(t *testing.T) {
	c, ana := parallel(t)
	var requests, lists atomic.Int64
	counted := behindProxy(t, ana.User, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/services") && strings.Contains(r.URL.Path, "/namespaces/") {
			lists.Add(1)
		} else {
			requests.Add(1)
		}
		server.ServeHTTP(w, r)
	})
	// count returns the requests of each command, apart from get's one list in each namespace.
	count := func(namespaces int64) (counts []int64) {
		for _, line := range []string{"tree " + ana.Root, "tree -A", "get svc -n " + ana.Root, "get svc -A"} {
			requests.Store(0)
			lists.Store(0)
			e2e.Must(t, e2e.Equal(succeeds(t, counted, strings.Fields(line)...).Stderr, ""))
			if strings.HasPrefix(line, "get") {
				e2e.Must(t, e2e.Equal(lists.Load(), namespaces))
			}
			counts = append(counts, requests.Load())
		}
		return counts
	}
	parent := create(t, ana.User, ana.Root, "a")
	small := count(2)
	for _, suffix := range []string{"b", "c", "d"} {
		create(t, ana.User, parent, "leaf-"+suffix, "--ttl", "300h")
		parent = create(t, ana.User, parent, suffix)
	}
	succeeds(t, ana.User, "set", parent, "--protect")
	full := e2e.Child(t, c, parent)
	e2e.AwaitAdmin(t, ana.User, full)
	e2e.Must(t, e2e.Equal(count(9), small))
	if most := slices.Max(small); most > 12 {
		t.Errorf("a command makes %d requests in a tree of two, want at most 12", most)
	}

	// A condition deep in the tree shows as it does for an operator, who reads the objects themselves.
	e2e.Must(t, e2e.Edit(t, e2e.Unchecked(t, c), e2e.Hierarchy(full), func(h *api.HierarchyConfiguration) {
		h.Spec.Labels = []api.MetaKVP{{Key: "unmanaged", Value: "x"}}
	}))
	e2e.Eventually(t, "both to see the same tree", func() error {
		drawn := succeeds(t, ana.User, "tree", ana.Root, "-o", "yaml").Stdout
		return errors.Join(e2e.Contains(drawn, "conditions:", "expiresAt:", "deletionProtection:"),
			e2e.Equal(drawn, succeeds(t, c.Admin, "tree", ana.Root, "-o", "yaml").Stdout))
	})
}

func TestAReviewShowsChildrenOnlyToWhoMayGetTheHierarchy(t *testing.T) {
	c, ana := parallel(t)
	middle := create(t, ana.User, ana.Root, "a")
	leaf := create(t, ana.User, middle, "b")
	guest := e2e.NewUser(t, c)
	binding := e2e.Binding(ana.Root, "guest", "guest", guest.Name)
	binding.RoleRef.Kind = "Role"
	e2e.Create(t, c.Admin, &rbacv1.Role{ObjectMeta: e2e.Meta(ana.Root, "guest"), Rules: []rbacv1.PolicyRule{e2e.Rule("", "namespaces", "get")}}, binding)
	for user, want := range map[*cluster.User]map[string]*api.ReviewedHierarchy{
		ana.User: {middle: {Children: []string{leaf}}, leaf: {}},
		guest:    {middle: nil, leaf: {}},
	} {
		e2e.Eventually(t, "the answer", func() error {
			review := &api.SelfNamespaceReview{Spec: api.SelfNamespaceReviewSpec{Subtree: middle, Hierarchy: true}}
			if err := user.Create(t.Context(), review, client.DryRunAll); err != nil {
				return err
			}
			got := map[string]*api.ReviewedHierarchy{}
			for _, namespace := range review.Status.Namespaces {
				got[namespace.Name] = namespace.Hierarchy
			}
			return e2e.Equal(got, want)
		})
	}
	// Somebody who may get only the leaf learns nothing by guessing what lies above it.
	outsider, above := e2e.NewUser(t, c), &api.SelfNamespaceReview{Spec: api.SelfNamespaceReviewSpec{Subtree: middle}}
	e2e.GrantAdmin(t, c, outsider, leaf)
	e2e.Must(t, outsider.Create(t.Context(), above, client.DryRunAll))
	e2e.Must(t, e2e.Equal(len(above.Status.Namespaces), 0))
	both := &api.SelfNamespaceReview{Spec: api.SelfNamespaceReviewSpec{Subtree: middle, Names: []string{leaf}}}
	e2e.Refused(t, guest.Create(t.Context(), both, client.DryRunAll), http.StatusUnprocessableEntity, "either names or a subtree")
}
