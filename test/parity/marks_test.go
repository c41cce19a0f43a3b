package parity

import (
	"cmp"
	"testing"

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

// An update keeps what others wrote into a kind's shared field, so the guard must let them write that field and no other.
func TestSharedFields(t *testing.T) {
	in := render(t, "")
	foreignAccounts := propagate.Kind{Group: "example.com", Version: "v1", Resource: "serviceaccounts", Name: "ServiceAccount"}
	for _, kind := range append(propagate.Restrictions(),
		propagate.ServiceAccounts(), foreignAccounts, propagate.Secrets(), propagate.ConfigMaps(), propagate.Roles(), propagate.RoleBindings()) {
		for _, field := range []string{"secrets", "imagePullSecrets", "spec", cmp.Or(kind.SharedField(), "data")} {
			edit := creation(kind, keys{api.LabelInheritedFrom: "shop"})
			edit.before = edit.after.DeepCopy()
			edit.after.Object[field] = "new"
			if refused := in.refuses(t, "hnc-copies", edit); refused == (field == kind.SharedField()) {
				t.Errorf("writing %s of a copy of %s: refused is %t", field, kind, refused)
			}
		}
	}
}
