package parity

import (
	"fmt"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// labellingWebhook gives a new namespace its labels, if it is managed.
const labellingWebhook = "namespacelabel.hnc.x-k8s.io"

// standing is what the scope values make of a namespace.
type standing struct {
	// Managed is the Go rule's answer.
	Managed bool
	// Called says that its creation calls labellingWebhook, which it must if it is managed.
	Called bool
	// Fenced says that the policy hnc-manager-fence keeps the manager out, which it must not if it is managed.
	Fenced bool
}

func managed() standing  { return standing{Managed: true, Called: true} }
func excluded() standing { return standing{Fenced: true} }

// notIncluded is out by includedNamespaceRegex. The fence follows only the exclusions.
func notIncluded() standing { return standing{} }

// notSelected is out by namespaceSelector, and is the one place where CEL says more than Go. The selector does not
// apply to a namespace that is in use, which only the manager knows. The price is a call that fails open.
func notSelected() standing { return standing{Called: true} }

func (in install) standingOf(t *testing.T, node tree.Node) standing {
	t.Helper()
	create := namespaceRequest(t, nil, node.Namespace)
	byManager, inside := create, creation(propagate.RoleBindings(), nil)
	byManager.user, inside.user, inside.namespace = managerUser, managerUser, node.Namespace
	fenced := in.refuses(t, "hnc-manager-fence", inside)
	if in.refuses(t, "hnc-manager-fence", byManager) != fenced {
		t.Errorf("the fence treats the namespace %s and its content differently", node.Name)
	}
	return standing{Managed: in.settings.Manages(node), Called: in.calls(t, labellingWebhook, create), Fenced: fenced}
}

func TestScopeByName(t *testing.T) {
	for values, names := range map[string]map[string]standing{
		``:                               {"shop": managed(), "kube-system": excluded(), "kube-system-2": managed(), "hnc-system": excluded()},
		`hncExcludeNamespaces: []`:       {"kube-system": managed(), "hnc-system": excluded()},
		`hncExcludeNamespaces: ["1", a]`: {"1": excluded(), "a": excluded(), "aa": managed()},
		`excludedNamespaceRegex: a|b-.*`: {"a": excluded(), "b-1": excluded(), "ab": managed(), "ab-1": managed(), "kube-system": excluded()},
		`includedNamespaceRegex: a|b-.*`: {"a": managed(), "b-1": managed(), "ab": notIncluded(), "ab-1": notIncluded()},
		`includedNamespaceRegex: .*`:     {"shop": managed(), "kube-system": excluded(), "hnc-system": excluded()},

		`excludedNamespaceRegex: (?i)TEAM-\d{1,2}|(?P<odd>["'&].*)`: {"team-1": excluded(), "team-123": managed(), "team-d": managed()},
		`{includedNamespaceRegex: team-.*, excludedNamespaceRegex: .*-system}`: {
			"team-a": managed(), "team-system": excluded(), "shop-system": excluded(), "shop": notIncluded(),
		},
		`{namespaceSelector: "!legacy", excludedNamespaceRegex: old-.*}`: {"shop": managed(), "old-shop": excluded()},
	} {
		t.Run(values, func(t *testing.T) {
			t.Parallel()
			in := render(t, values)
			for name, want := range names {
				if err := e2e.Equal(in.standingOf(t, tree.Node{Name: name, Namespace: namespace(name, nil, nil)}), want); err != nil {
					t.Errorf("%s: %v", name, err)
				}
			}
		})
	}
}

func TestScopeBySelector(t *testing.T) {
	for _, test := range []struct {
		selector string
		in, out  []keys
	}{
		{"a=b", []keys{{"a": "b"}}, []keys{nil, {"a": ""}, {"a": "c"}}},
		{"a==b", []keys{{"a": "b"}}, []keys{nil, {"a": "c"}}},
		{"a!=b", []keys{nil, {"a": ""}, {"a": "c"}}, []keys{{"a": "b"}}},
		{"a=", []keys{{"a": ""}}, []keys{nil, {"a": "b"}}},
		{"a!=", []keys{nil, {"a": "b"}}, []keys{{"a": ""}}},
		{"a", []keys{{"a": ""}, {"a": "b"}}, []keys{nil}},
		{"!a", []keys{nil, {"b": "a"}}, []keys{{"a": ""}}},
		{"a in (x,y)", []keys{{"a": "y"}}, []keys{nil, {"a": "z"}}},
		{"a in (x,)", []keys{{"a": "x"}, {"a": ""}}, []keys{nil}},
		{"a in ()", []keys{{"a": ""}}, []keys{nil, {"a": "x"}}},
		{"a notin (x,y)", []keys{nil, {"a": ""}, {"a": "z"}}, []keys{{"a": "x"}}},
		{"a>1", []keys{{"a": "2"}}, []keys{nil, {"a": "1"}, {"a": "x"}}},
		{" ", []keys{nil, {"a": "b"}}, nil},
		{" ! a , example.com/b = c ", []keys{{"example.com/b": "c"}}, []keys{nil, {"a": "", "example.com/b": "c"}}},
		{"a in (x, y) ,b!=c", []keys{{"a": "x"}}, []keys{{"a": "x", "b": "c"}, {"b": "d"}}},
	} {
		t.Run(test.selector, func(t *testing.T) {
			t.Parallel()
			in := render(t, fmt.Sprintf("namespaceSelector: %q", test.selector))
			expect := func(what string, node tree.Node, want standing) {
				node.Name = node.Namespace.Name
				if err := e2e.Equal(in.standingOf(t, node), want); err != nil {
					t.Errorf("%s with the labels %v: %v", what, node.Namespace.Labels, err)
				}
			}
			for _, labels := range test.in {
				expect("a root", tree.Node{Namespace: namespace("shop", labels, nil)}, managed())
			}
			for _, labels := range test.out {
				expect("a root", tree.Node{Namespace: namespace("shop", labels, nil)}, notSelected())
				expect("a subnamespace", tree.Node{Namespace: namespace("cart", labels, keys{api.AnnotationSubnamespaceOf: "shop"})}, managed())
				expect("a parent that comes back to its children", tree.Node{Namespace: namespace("shop", labels, nil), InUse: true}, managed())
			}
		})
	}
}

// notSelected is harmless only while this holds.
func TestLabellingFailsOpen(t *testing.T) {
	e2e.Must(t, e2e.Equal(render(t, "").webhooks[labellingWebhook].FailurePolicy, new(admissionv1.Ignore)))
}
