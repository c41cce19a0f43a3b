package apply

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/resource"
)

// apiVersions has the kinds that the tests use. The server serves all but Widget and Kustomization.
func apiVersions() map[string]string {
	return map[string]string{
		"Namespace": "v1", "ConfigMap": "v1", "Pod": "v1", "Role": "rbac.authorization.k8s.io/v1", "RoleBinding": "rbac.authorization.k8s.io/v1",
		"SubnamespaceAnchor": "hnc.x-k8s.io/v1alpha2", "HierarchyConfiguration": "hnc.x-k8s.io/v1alpha2", "HierarchicalResourceQuota": "hnc.x-k8s.io/v1alpha2",
		"CustomResourceDefinition": "apiextensions.k8s.io/v1", "ValidatingWebhookConfiguration": "admissionregistration.k8s.io/v1",
		"Widget": "example.com/v1", "Kustomization": "kustomize.config.k8s.io/v1beta1",
	}
}

// manifest takes "KIND NAMESPACE/NAME", and then any further fields.
func manifest(line string) string {
	parts := append(strings.SplitN(line, " ", 3), "")
	namespace, name, _ := strings.Cut(parts[1], "/")
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {namespace: %q, name: %q}\n%s\n---\n", apiVersions()[parts[0]], parts[0], namespace, name, parts[2])
}

func planText(t *testing.T, text string) (*plan, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "input.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	input, err := read(&resource.FilenameOptions{Filenames: []string{path}})
	if err != nil {
		return nil, err
	}
	mapper := meta.NewDefaultRESTMapper(nil)
	for kind, version := range apiVersions() {
		switch kind {
		case "Widget", "Kustomization":
		case "Namespace", "CustomResourceDefinition", "ValidatingWebhookConfiguration":
			mapper.Add(schema.FromAPIVersionAndKind(version, kind), meta.RESTScopeRoot)
		default:
			mapper.Add(schema.FromAPIVersionAndKind(version, kind), meta.RESTScopeNamespace)
		}
	}
	return newPlan(input, mapper, "root")
}

func manifests(lines ...string) (text string) {
	for _, line := range lines {
		text += manifest(line)
	}
	return text
}

func listed(p *plan) (lines []string) {
	for _, o := range p.objects {
		lines = append(lines, o.GetKind()+" "+o.GetNamespace()+"/"+o.GetName())
	}
	return lines
}

const widgets = "CustomResourceDefinition /widgets spec: {group: example.com, scope: Namespaced, names: {kind: Widget}, versions: [{name: v1, served: %t}]}"

func TestAnyOrderOfTheInputGivesTheSamePlan(t *testing.T) {
	ordered := []string{
		fmt.Sprintf(widgets, true), "Namespace /full",
		"HierarchicalResourceQuota root/q", "Role root/r", "RoleBinding root/r", "ConfigMap root/c", "SubnamespaceAnchor root/a",
		"Namespace /a", "HierarchyConfiguration a/hierarchy spec: {parent: root}", "SubnamespaceAnchor a/b",
		"ConfigMap b/c", "HierarchyConfiguration full/hierarchy spec: {parent: b}", "SubnamespaceAnchor full/c",
		"Widget root/w", "ValidatingWebhookConfiguration /hook",
	}
	var want []string
	for _, line := range ordered {
		want = append(want, strings.Join(strings.Fields(line)[:2], " "))
	}
	for shift := range 2 * len(ordered) {
		input := slices.Concat(ordered[shift/2:], ordered[:shift/2])
		if shift%2 == 1 {
			slices.Reverse(input)
		}
		if p, err := planText(t, manifests(input...)); err != nil {
			t.Fatal(err)
		} else if !slices.Equal(listed(p), want) {
			t.Fatalf("%q\ngives %q", input, listed(p))
		}
	}
}

func TestEachFormOfAManifestIsRead(t *testing.T) {
	const asJSON = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}}`
	plain := manifest("ConfigMap /c")
	for name, text := range map[string]string{
		"no namespace":    plain,
		"BOM and CRLF":    "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"empty documents": "---\n# nothing\n---\n" + plain + "null\n",
		"JSON":            asJSON,
		"List":            `{"apiVersion": "v1", "kind": "List", "items": [` + asJSON + `]}`,
		"given twice":     plain + manifest("ConfigMap root/c"),
		"exported":        plain + "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c, uid: x, resourceVersion: '7', creationTimestamp: null, managedFields: [{}]}",
	} {
		if p, err := planText(t, text); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if !slices.Equal(listed(p), []string{"ConfigMap root/c"}) {
			t.Errorf("%s gives %q", name, listed(p))
		}
	}
}

func TestBadInputIsRefusedWithItsCause(t *testing.T) {
	for want, text := range map[string]string{
		"holds no objects":               "# nothing\n",
		"carriage returns alone":         strings.ReplaceAll(manifests("Pod /p", "Pod /q"), "\n", "\r"),
		"error parsing":                  manifest("Pod /p") + "a: [",
		"'Kind' is missing":              "a: b",
		"no valid apiVersion":            "kind: Pod\nmetadata: {name: p}",
		"no metadata.name":               manifest("Pod root/"),
		`"Shop" is not a namespace name`: manifest("Pod Shop/p"),
		`"a.b" is not a namespace name`:  manifest("SubnamespaceAnchor root/a.b"),
		"install its CRD":                manifest("Widget /w"),
		`in version "example.com/v1"`:    manifests("Widget /w", fmt.Sprintf(widgets, false)),
		"with -k":                        manifest("Kustomization /"),
		"with other content":             manifests("ConfigMap /c data: {a: b}", "ConfigMap root/c"),
		"a namespace has one parent":     manifests("SubnamespaceAnchor root/a", "SubnamespaceAnchor other/a"),
		"cycle, root in root;":           manifest("SubnamespaceAnchor /root"),
		"cycle, b in c in b;":            manifests("SubnamespaceAnchor b/a", "SubnamespaceAnchor b/c", "HierarchyConfiguration b/hierarchy spec: {parent: c}"),
		"make them agree":                manifests("SubnamespaceAnchor root/a", "HierarchyConfiguration a/hierarchy spec: {parent: other}"),
	} {
		if _, err := planText(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngives %v, want %q", text, err, want)
		}
	}
}
