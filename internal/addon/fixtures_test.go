package addon_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/addon"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

const (
	readPods = `{apiGroups: [""], resources: [pods], verbs: [get]}`
	note     = `{apiVersion: v1, kind: ConfigMap, metadata: {name: note}}`
)

// compile names an add-on. Of two, the one whose name sorts first is the older.
func compile(t testing.TB, name, spec string) *addon.Addon {
	t.Helper()
	object := &api.Addon{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if err := yaml.UnmarshalStrict([]byte(spec), &object.Spec); err != nil {
		t.Fatal(err)
	}
	return addon.Compile(object)
}

// world is an addon.Cluster in which kube-system is excluded.
type world struct {
	*tree.Forest

	t        testing.TB
	settings tree.Settings
	objects  map[propagate.Kind][]*propagate.Object
	// trouble holds the kinds that cannot be placed.
	trouble map[string]error
}

// newWorld takes namespaces as "name" or "parent/name".
func newWorld(t testing.TB, namespaces ...string) *world {
	t.Helper()
	settings, err := policy.Compile(api.ManagerSettings{ExcludedNamespaces: []string{"kube-system"}})
	if err != nil {
		t.Fatal(err)
	}
	w := &world{Forest: tree.NewForest(settings.Scope), t: t, settings: settings, objects: map[propagate.Kind][]*propagate.Object{}, trouble: map[string]error{}}
	for _, path := range namespaces {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: path, Labels: map[string]string{}}}
		if parent, name, found := strings.Cut(path, "/"); found {
			namespace.Name, namespace.Annotations = name, map[string]string{api.AnnotationSubnamespaceOf: parent}
		}
		w.SetNamespace(namespace.Name, namespace)
	}
	return w
}

func (w *world) Kind(kind schema.GroupKind) (propagate.Kind, error) {
	for _, known := range []propagate.Kind{propagate.Roles(), propagate.RoleBindings(), propagate.ServiceAccounts(), propagate.ConfigMaps(), propagate.Secrets()} {
		if known.GroupVersionKind().GroupKind() == kind {
			return known, w.trouble[kind.Kind]
		}
	}
	return propagate.Kind{}, errors.New("not served")
}

func (w *world) Object(kind propagate.Kind, namespace, name string) *propagate.Object {
	if i := slices.IndexFunc(w.objects[kind], func(o *propagate.Object) bool { return o.Namespace == namespace && o.Name == name }); i >= 0 {
		return w.objects[kind][i]
	}
	return nil
}

func (w *world) Writable(namespace string) bool { return w.settings.Scope.AdmitsName(namespace) }

// place also checks that the cheaper Outline agrees.
func (w *world) place(namespace string, addons ...*addon.Addon) *addon.Placement {
	set, settings := addon.NewSet(addons...), w.settings
	settings.LabelSource = set
	lineage := settings.Trace(w, namespace)
	placement := set.Place(lineage, w)
	if outline := set.Outline(lineage, w); !reflect.DeepEqual(outline, placement.Outline) {
		w.t.Errorf("the outline in %q is %+v, want %+v", namespace, outline, placement.Outline)
	}
	return placement
}

// wants lists them as "Kind name of add-on", sorted.
func wants(p *addon.Placement) (described []string) {
	for _, want := range p.Supply.Wants {
		described = append(described, fmt.Sprintf("%s %s of %s", want.Kind.Name, want.Name, want.Origin.Name))
	}
	slices.Sort(described)
	return described
}

func placedBy(name, namespace, objectName string) *propagate.Object {
	return &propagate.Object{Identity: propagate.Identity{Namespace: namespace, Name: objectName}, Origin: propagate.Origin{Mark: propagate.MarkAddon, Name: name}}
}
