package parity

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// The manager takes a marked object for its own, so the guards must keep a tenant from exactly the objects that it reads as marked.
func TestMarks(t *testing.T) {
	in := render(t, "")
	guards := map[propagate.Mark]string{
		propagate.MarkCopy: "hnc-copies", propagate.MarkAddon: "hnc-addon-objects", propagate.MarkQuota: "hnc-backing-quotas",
	}
	for _, test := range []struct {
		name   string
		kind   propagate.Kind
		labels keys
		want   propagate.Mark
	}{
		{"no labels", propagate.Secrets(), nil, ""},
		{"a copy", propagate.Secrets(), keys{api.LabelInheritedFrom: "shop"}, propagate.MarkCopy},
		{"a copy from nowhere", propagate.Roles(), keys{api.LabelInheritedFrom: ""}, propagate.MarkCopy},
		{"a copied quota", propagate.ResourceQuotas(), keys{api.LabelInheritedFrom: "shop"}, propagate.MarkCopy},
		{"an add-on's object", propagate.ConfigMaps(), keys{api.LabelAddon: "agent"}, propagate.MarkAddon},
		{"an object of no add-on", propagate.RoleBindings(), keys{api.LabelAddon: ""}, propagate.MarkAddon},
		{"a backing quota", propagate.ResourceQuotas(), keys{api.LabelQuota: "true"}, propagate.MarkQuota},
		{"a backing quota with another value", propagate.ResourceQuotas(), keys{api.LabelQuota: "false"}, propagate.MarkQuota},
		{"the quota label on another kind", propagate.ConfigMaps(), keys{api.LabelQuota: "true"}, ""},
		{"the quota label on another group's quota", propagate.Kind{Group: "example.com", Version: "v1", Resource: "resourcequotas", Name: "ResourceQuota"}, keys{api.LabelQuota: "true"}, ""},
		{"the managed-by label alone", propagate.Secrets(), keys{api.LabelManagedBy: api.Group}, ""},
		{"a similar key", propagate.Secrets(), keys{"x." + api.LabelInheritedFrom: "shop"}, ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			create := creation(test.kind, test.labels)
			create.after.SetGroupVersionKind(test.kind.GroupVersionKind())
			e2e.Must(t, e2e.Equal(propagate.Copier{}.Summarize(test.kind, create.after).Origin.Mark, test.want))

			add, remove, edit, deletion := create, create, create, create
			add.before = create.after.DeepCopy()
			add.before.SetLabels(nil)
			remove.before, remove.after = add.after, add.before
			edit.before = create.after.DeepCopy()
			edit.before.Object["spec"] = "old"
			deletion.before, deletion.after = create.after, nil
			for mark, guard := range guards {
				for action, r := range map[string]request{
					"creating it": create, "adding its labels": add, "removing its labels": remove, "editing it": edit, "deleting it": deletion,
				} {
					if refused := in.refuses(t, guard, r); refused != (mark == test.want) {
						t.Errorf("%s: refused by %s is %t", action, guard, refused)
					}
				}
			}
		})
	}
}

// An update keeps some of what others wrote into a copy, so the guard must let them write that and nothing else.
func TestWhatOthersMayWrite(t *testing.T) {
	in := render(t, "{unpropagatedLabels: [seen], unpropagatedAnnotations: [checked]}")
	copier, err := propagate.NewCopier(api.ManagerSettings{UnpropagatedLabels: []string{"seen"}, UnpropagatedAnnotations: []string{"checked"}})
	e2e.Must(t, err)
	long := strings.Repeat("x", 60)
	kinds := append(propagate.PolicyKinds(), propagate.Secrets(), propagate.Kind{Resource: "services", Name: "Service"},
		propagate.Kind{Group: "apps", Resource: "deployments", Name: "Deployment"}, propagate.Kind{Group: "apps", Resource: "daemonsets", Name: "DaemonSet"},
		propagate.Kind{Group: "example.com", Resource: "serviceaccounts", Name: "ServiceAccount"})
	edits := []string{"metadata: {labels: {seen: x}}", "metadata: {labels: {checked: x}}", "metadata: {annotations: {checked: x}}", "spec: new", "secrets: [{name: any}]"}
	for _, secret := range []string{"registry", "example-dockercfg-x7k2p", "example-token-x7k2p", "other-dockercfg-x7k2p", "example-dockercfg-production", "example-dockercfg-prod", long[:40] + "-1a2b-dockercfg-x7k2p"} {
		edits = append(edits, "imagePullSecrets: [{name: "+secret+"}]")
	}
	for _, kind := range kinds {
		for _, key := range kind.LocalAnnotations() {
			edits = append(edits, "metadata: {annotations: {"+key+": x}}")
		}
	}
	admitted := 0
	for _, kind := range kinds {
		for _, name := range map[bool][]string{true: {"example", long}, false: {"example"}}[kind == propagate.ServiceAccounts()] {
			for _, text := range edits {
				edit := creation(kind, keys{api.LabelInheritedFrom: "shop"})
				edit.after.SetName(name)
				edit.before, edit.after = edit.after, &unstructured.Unstructured{}
				e2e.Must(t, yaml.Unmarshal([]byte(text), &edit.after.Object))
				edit.after.SetName(name)
				edit.after.SetLabels(labels.Merge(edit.after.GetLabels(), edit.before.GetLabels()))
				kept, refused := propagate.Same(kind, copier.Merge(kind, edit.before, edit.after), edit.after), in.refuses(t, "hnc-copies", edit)
				if kept == refused {
					t.Errorf("%s in a copy of %s named %.10s: kept and refused are both %t", text, kind, name, kept)
				} else if kept {
					admitted++
				}
			}
		}
	}
	e2e.Must(t, e2e.Equal(admitted, 2*len(kinds)+12))
}
