package install

import (
	"errors"
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/chart"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// The patterns hold a backslash, quotes and alternatives, which must survive YAML and CEL.
const scopeValues = `
includedNamespaceRegex: (root|sub|full|team)-.*
excludedNamespaceRegex: team-\d+-.*|team-["'].*
namespaceSelector: "!legacy"
`

func TestOperatorChoosesTheScope(t *testing.T) {
	c := install(t, cluster.DefaultManifest)
	leaving := e2e.Name("team-1")
	e2e.Create(t, c.Admin, e2e.Namespace(leaving))
	formerChild := e2e.Subnamespace(t, c.Admin, leaving)
	e2e.Await(t, c.Admin, e2e.Hierarchy(leaving), func(hc *api.HierarchyConfiguration) error {
		return e2e.Equal(hc.Status.Children, []string{formerChild})
	})

	install(t, chart.Manifest(t, scopeValues))
	notIncluded, byPattern, byLabel := e2e.Namespace(e2e.Name("other")), e2e.Namespace(e2e.Name("team-2")), e2e.Namespace(e2e.Name("team"))
	byLabel.Labels = map[string]string{"legacy": "true"}
	e2e.Create(t, c.Admin, notIncluded, byPattern, byLabel)
	out := []string{notIncluded.Name, byPattern.Name, byLabel.Name}

	runAll(t, c, map[string]check{
		"by name, pattern and label": func(t *testing.T, c *cluster.Cluster) {
			root := e2e.Root(t, c)
			for _, name := range out {
				unmanaged(t, c, name)
				e2e.Refused(t, e2e.SetParent(t, c.Admin, name, root), http.StatusForbidden, "not managed")
			}
			e2e.Refused(t, c.Admin.Create(t.Context(), e2e.Anchor(root, e2e.Name("team-3"))), http.StatusForbidden, "unmanaged namespace")
		},
		"the fence follows the pattern": func(t *testing.T, c *cluster.Cluster) {
			manager := client.NewDryRunClient(managerUser(t, c))
			e2e.Eventually(t, "the fence", func() error {
				return fenced(manager.Create(t.Context(), e2e.Binding(byPattern.Name, "new", "view", "anyone")))
			})
			e2e.Must(t, fenced(manager.Create(t.Context(), e2e.Namespace(e2e.Name("team-4")))))
			managerIsFenced(t, c)
		},
		"a newly excluded namespace is released through the fence": func(t *testing.T, c *cluster.Cluster) {
			unmanaged(t, c, leaving)
			e2e.Await(t, c.Admin, e2e.Anchor(leaving, formerChild), func(a *api.SubnamespaceAnchor) error { return e2e.Equal(a.Finalizers, nil) })
			e2e.Await(t, c.Admin, e2e.Hierarchy(leaving), func(hc *api.HierarchyConfiguration) error {
				return errors.Join(e2e.Equal(hc.Finalizers, nil), e2e.Equal(hc.Status.Children, nil))
			})
		},
		"the selector only gates joining": selectorOnlyGatesJoining,
	})

	t.Run("work that is out never waits for us", func(t *testing.T) {
		e2e.Must(t, c.Scale(t.Context(), 0))
		for _, name := range out {
			e2e.Create(t, c.Admin, e2e.Binding(name, "own", "view", "anyone"))
			e2e.Must(t, e2e.Edit(t, c.Admin, e2e.Namespace(name), func(ns *corev1.Namespace) { ns.Labels["colour"] = "green" }))
			e2e.Must(t, c.Admin.Delete(t.Context(), e2e.Namespace(name)))
		}
		// What was left in a namespace from its time in a tree must not hold up its deletion either.
		e2e.Must(t, c.Admin.Delete(t.Context(), e2e.Namespace(leaving)))
		for _, name := range append(out, leaving) {
			e2e.AwaitGone(t, c.Admin, e2e.Namespace(name))
		}
	})
}

func TestNamespacesOptInByLabel(t *testing.T) {
	c := install(t, chart.Manifest(t, "namespaceSelector: trees=on"))
	in, out := e2e.Namespace(e2e.Name("in")), e2e.Namespace(e2e.Name("out"))
	in.Labels = map[string]string{"trees": "on"}
	e2e.Create(t, c.Admin, in, out, e2e.Binding(in.Name, "viewers", "view", "anyone"))
	unmanaged(t, c, out.Name)
	// A subnamespace is in by its parent, with no label of its own.
	e2e.Await(t, c.Admin, e2e.Binding(e2e.Subnamespace(t, c.Admin, in.Name), "viewers", "", ""))

	e2e.Must(t, e2e.Edit(t, c.Admin, out, func(ns *corev1.Namespace) { ns.Labels["trees"] = "on" }))
	e2e.AwaitBelow(t, c, out.Name, out.Name)
	e2e.Subnamespace(t, c.Admin, out.Name)

	// A namespace that has children is managed without the label, so only an operator may create a lost parent.
	lost, orphan := e2e.Namespace(e2e.Name("lost")), e2e.Namespace(e2e.Name("orphan"))
	orphan.Labels = in.Labels
	e2e.Create(t, c.Admin, orphan)
	e2e.Must(t, e2e.SetParent(t, e2e.Unchecked(t, c), orphan.Name, lost.Name))
	e2e.AwaitProblem(t, c, orphan.Name, api.ConditionActivitiesHalted, api.ReasonParentMissing)
	creator := e2e.NewUser(t, c)
	e2e.GrantEverywhere(t, c, creator, e2e.Rule("", "namespaces", "create"))
	e2e.Refused(t, creator.Create(t.Context(), lost), http.StatusForbidden, "orphans", "operator")
}

func selectorOnlyGatesJoining(t *testing.T, c *cluster.Cluster) {
	setLegacy := func(name string, legacy bool) {
		e2e.Must(t, e2e.Edit(t, c.Admin, e2e.Namespace(name), func(ns *corev1.Namespace) {
			if ns.Labels["legacy"] = "true"; !legacy {
				delete(ns.Labels, "legacy")
			}
		}))
	}
	root, lone := e2e.Root(t, c), e2e.Root(t, c)
	child := e2e.Child(t, c, root)
	for _, name := range []string{root, child, lone} {
		setLegacy(name, true)
	}
	unmanaged(t, c, lone)
	e2e.Create(t, c.Admin, e2e.Binding(root, "later", "view", "anyone"))
	e2e.Await(t, c.Admin, e2e.Binding(child, "later", "", ""))

	setLegacy(lone, false)
	e2e.Await(t, c.Admin, e2e.Namespace(lone), func(ns *corev1.Namespace) error { return e2e.Equal(ns.Labels[api.LabelIncludedNamespace], "true") })
}
