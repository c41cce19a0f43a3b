package snapshot

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/addon"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// Snapshot holds what the manager's rules need to know about the included namespaces.
// It keeps the content of Roles and RoleBindings, and only a summary of other objects.
type Snapshot struct {
	*Forest

	Settings tree.Settings
	// Rules has a rule for each kind that is configured or that add-ons place.
	Rules   []propagate.Rule
	Catalog propagate.Catalog
	// QuotasDisabled is set by callers who know that the manager runs with --enable-hrq=false.
	QuotasDisabled bool

	config   *api.HNCConfiguration
	copier   propagate.Copier
	writable tree.Scope
	addons   addon.Set
	// addonSupply returns what add-ons place in a namespace. It is nil if there are none.
	addonSupply func(tree.Graph, *propagate.Destination) propagate.Supply
	included    sets.Set[string]
	objects     map[propagate.Kind]propagate.Objects
	bindings    map[types.NamespacedName]*rbacv1.RoleBinding
	roles       map[types.NamespacedName]*unstructured.Unstructured
}

// New returns an empty snapshot, or an error if the flags are invalid. Call List or IncludeAll next.
func New(reader client.Reader, config *api.HNCConfiguration, flags api.ManagerSettings, catalog propagate.Catalog) (*Snapshot, error) {
	settings, settingsErr := policy.Compile(flags)
	copier, copierErr := propagate.NewCopier(flags)
	writable, writableErr := addon.WritableScope(flags)
	rules, _ := propagate.Resolve(config.Spec.Resources, catalog)
	return &Snapshot{
		Forest: NewForest(reader, settings.Scope), Settings: settings, Rules: rules, Catalog: catalog,
		config: config, copier: copier, writable: writable, included: sets.New[string](),
		objects: map[propagate.Kind]propagate.Objects{}, bindings: map[types.NamespacedName]*rbacv1.RoleBinding{},
		roles: map[types.NamespacedName]*unstructured.Unstructured{},
	}, cmp.Or(settingsErr, copierErr, writableErr)
}

// IncludeAll reads and includes every namespace, for a cluster admin. It treats a missing CRD as an empty list.
// From then on, a forbidden read is an error.
func (s *Snapshot) IncludeAll(ctx context.Context) error {
	// List namespaces last, so that a parent that is created meanwhile does not seem to be missing.
	for _, list := range []client.ObjectList{&api.SubnamespaceAnchorList{}, &api.HierarchyConfigurationList{}, &corev1.NamespaceList{}} {
		if err := s.list(ctx, list); IgnoreAbsent(err) != nil {
			return err
		}
	}
	s.allNamespaces, s.allHierarchies, s.Forbidden.fatal = true, true, true
	s.included.Insert(s.Names()...)
	return s.readUses(ctx, s.Names())
}

// Lineages traces each namespace that is not being deleted, in order of name.
func (s *Snapshot) Lineages() (lineages []tree.Lineage) {
	for _, name := range s.Names() {
		if s.Node(name).Active() {
			lineages = append(lineages, s.Settings.Trace(s, name))
		}
	}
	return lineages
}

// Role returns the content of a Role that has been read.
func (s *Snapshot) Role(object *propagate.Object) *unstructured.Unstructured {
	return s.roles[types.NamespacedName{Namespace: object.Namespace, Name: object.Name}]
}

// Writable reports whether the manager may write in a namespace.
func (s *Snapshot) Writable(namespace string) bool { return s.writable.AdmitsName(namespace) }

// StoredAddons is ListAddons with the snapshot's own reader.
func (s *Snapshot) StoredAddons(ctx context.Context) (addon.Set, error) {
	return ListAddons(ctx, s.reader)
}

// Fork returns a snapshot that shares all that is read, now or later, and that can be given other add-ons.
func (s *Snapshot) Fork() *Snapshot {
	fork := *s
	fork.Rules = slices.Clone(s.Rules)
	return &fork
}

// IgnoreAbsent returns nil if an error means that the object, or its kind, does not exist.
func IgnoreAbsent(err error) error {
	return utilerrors.FilterOut(err, apierrors.IsNotFound, meta.IsNoMatchError)
}

// IncludeLineage reads and includes a namespace and its ancestors, with placeholders for those that are hidden.
func (s *Snapshot) IncludeLineage(ctx context.Context, name string) error {
	names, err := s.ReadAncestors(ctx, name)
	if err != nil {
		return err
	}
	if err := s.ReadAnchors(ctx, names); err != nil {
		return err
	}
	if len(names) > 0 {
		// A user who may list namespaces sees a hidden ancestor's Namespace, but not what it declares.
		top := len(names) - 1
		if hidden := slices.IndexFunc(names[1:], s.Hidden); hidden >= 0 {
			top = hidden
		}
		s.addHiddenAncestors(s.Node(names[top]))
	} else if s.Hidden(name) {
		s.addPlaceholder(name, api.HierarchyConfigurationSpec{})
	}
	for _, node := range s.Settings.Trace(s, name).Nodes {
		s.included.Insert(node.Name)
	}
	return s.readUses(ctx, []string{name})
}

// IncludeSubtrees reads and includes these namespaces and their descendants. It returns the readable ones, sorted.
func (s *Snapshot) IncludeSubtrees(ctx context.Context, tops ...string) ([]string, error) {
	members, err := s.ReadSubtrees(ctx, tops...)
	if err != nil {
		return nil, err
	}
	members = slices.DeleteFunc(members, func(name string) bool { return !s.Node(name).Exists() || s.Forbidden.Has(resourceNamespaces, name) })
	s.included.Insert(members...)
	if err := s.ReadAnchors(ctx, members); err != nil {
		return nil, err
	}
	return members, s.readUses(ctx, tops)
}

// readUses finds out whether these namespaces have a child, a quota or an add-on's object. Settings.Manages needs that
// for a namespace that the selector does not match, so it reads nothing for the others. Anchors must have been read.
func (s *Snapshot) readUses(ctx context.Context, names []string) error {
	for _, name := range names {
		s.SetInUse(name, "status.children", !s.allHierarchies && len(s.KnownChildren(name)) > 0)
	}
	// Ask about each as if it were a root, since a preview may take its parent away.
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		node := s.Node(name)
		return !node.Exists() || node.InUse || !s.Settings.Scope.AdmitsName(name) || s.Settings.Scope.Selects(node.Namespace.Labels)
	})
	if len(names) == 0 {
		return nil
	}
	var err error
	quotaKind, missing := s.Catalog.Find(api.Group, api.ResourceQuotas)
	if missing == nil && !s.QuotasDisabled {
		err = s.eachObject(ctx, quotaKind, names, func(body *unstructured.Unstructured) error {
			s.SetInUse(body.GetNamespace(), api.ResourceQuotas, true)
			return nil
		})
	}
	for _, kind := range s.servedKinds(addon.RecordedKinds(s.config)) {
		err = errors.Join(err, s.eachObject(ctx, kind, names, func(body *unstructured.Unstructured) error {
			s.SetInUse(body.GetNamespace(), kind.String()+"/"+body.GetName(), s.copier.Summarize(kind, body).Origin.Mark == propagate.MarkAddon)
			return nil
		}, client.HasLabels{api.LabelAddon}))
	}
	return err
}

// addHiddenAncestors adds placeholders for ancestors that the user may not read, so that top does not look orphaned.
// Their names come from top's tree labels. Each value that top gets from above is put on the one that declares it, or on
// the parent if that is not known.
func (s *Snapshot) addHiddenAncestors(top tree.Node) {
	ancestors := labelledAncestors(top.Namespace)
	if len(ancestors) == 0 || !s.Hidden(top.Name) && (top.Parent() != ancestors[0] || !s.Hidden(top.Parent())) {
		return
	}
	if top.Hierarchy == nil {
		s.SetHierarchy(top.Name, &api.HierarchyConfiguration{Spec: api.HierarchyConfigurationSpec{Parent: ancestors[0]}})
	}
	labels, annotations := s.Settings.HandedDown(top)
	for i, name := range ancestors {
		var spec api.HierarchyConfigurationSpec
		if i+1 < len(ancestors) {
			spec.Parent = ancestors[i+1]
		}
		spec.Labels, spec.Annotations = declaredIn(name, ancestors, labels), declaredIn(name, ancestors, annotations)
		s.addPlaceholder(name, spec)
	}
}

// addPlaceholder makes up the Namespace and the HierarchyConfiguration, where they could not be read.
func (s *Snapshot) addPlaceholder(name string, spec api.HierarchyConfigurationSpec) {
	node := s.Node(name)
	if node.Exists() && !s.Hidden(name) {
		return
	}
	if !node.Exists() {
		s.Forbidden.Add(resourceNamespaces, name)
		s.SetNamespace(name, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	if node.Hierarchy == nil {
		s.SetHierarchy(name, &api.HierarchyConfiguration{Spec: spec})
	}
}

// labelledAncestors returns the ancestors that a namespace's tree labels name, nearest first.
func labelledAncestors(namespace *corev1.Namespace) []string {
	byDistance := map[string]string{}
	for key, distance := range namespace.Labels {
		if name, found := strings.CutSuffix(key, api.LabelTreeDepthSuffix); found {
			byDistance[distance] = name
		}
	}
	var ancestors []string
	for distance := 1; byDistance[strconv.Itoa(distance)] != ""; distance++ {
		ancestors = append(ancestors, byDistance[strconv.Itoa(distance)])
	}
	return ancestors
}

// declaredIn returns the entries for the placeholder of one of the ancestors.
func declaredIn(name string, ancestors []string, values tree.Values) (entries []api.MetaKVP) {
	for key, value := range values {
		if value.From == name || name == ancestors[0] && !slices.Contains(ancestors, value.From) {
			entries = append(entries, api.MetaKVP{Key: key, Value: value.Value, Mode: value.Mode})
		}
	}
	return entries
}
