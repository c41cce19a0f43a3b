package survey

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/rollout"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// Snapshot is all that the manager's rules need, for the namespaces that have been covered.
// It keeps no object's content but that of RoleBindings.
type Snapshot struct {
	*Survey

	Config   *api.HNCConfiguration
	Catalog  propagate.Catalog
	Settings tree.Settings
	// Rules are the kinds to consider.
	Rules []propagate.Rule
	// Suppliers say what is placed in a namespace besides copies. They are given the graph that it was traced in.
	Suppliers []func(tree.Graph, *propagate.Destination) propagate.Supply

	copier   propagate.Copier
	covered  sets.Set[string]
	objects  map[propagate.Kind]propagate.Objects
	bindings map[types.NamespacedName]*rbacv1.RoleBinding
}

// NewSnapshot compiles the configuration, and covers no namespace yet.
func NewSnapshot(ctx context.Context, reader client.Reader, config *api.HNCConfiguration, catalog propagate.Catalog) (*Snapshot, error) {
	var flags api.ManagerSettings
	if config.Status.Settings != nil {
		flags = *config.Status.Settings
	}
	s := &Snapshot{
		Config: config, Catalog: catalog, covered: sets.New[string](),
		objects: map[propagate.Kind]propagate.Objects{}, bindings: map[types.NamespacedName]*rbacv1.RoleBinding{},
	}
	s.Rules, _ = propagate.Resolve(config.Spec.Resources, catalog)
	var err error
	if s.Settings, err = policy.Compile(flags); err != nil {
		return nil, err
	}
	if s.copier, err = propagate.NewCopier(flags); err != nil {
		return nil, err
	}
	s.Survey, err = New(ctx, reader, s.Settings.Scope)
	return s, err
}

// Consider adds a kind that the configuration may not list.
func (s *Snapshot) Consider(kind propagate.Kind) {
	if !slices.ContainsFunc(s.Rules, func(rule propagate.Rule) bool { return rule.Kind == kind }) {
		s.Rules = append(s.Rules, propagate.DefaultRule(kind))
		propagate.SortRules(s.Rules)
	}
}

// CoverLineage reads a namespace and its ancestors. Those that are hidden get stand-ins.
func (s *Snapshot) CoverLineage(ctx context.Context, name string) error {
	line, err := s.ReadUpwards(ctx, name)
	if err != nil {
		return err
	}
	if err := s.ReadAnchors(ctx, line); err != nil {
		return err
	}
	if len(line) > 0 {
		s.standInAbove(s.Node(line[len(line)-1]))
	} else if s.Hidden(name) {
		s.standIn(name, api.HierarchyConfigurationSpec{})
	}
	for _, node := range s.Settings.Trace(s, name).Nodes {
		s.covered.Insert(node.Name)
	}
	return nil
}

// CoverSubtrees reads these namespaces and all below them, and returns those that can be read, sorted.
func (s *Snapshot) CoverSubtrees(ctx context.Context, tops ...string) ([]string, error) {
	members, err := s.ReadSubtrees(ctx, tops...)
	if err != nil {
		return nil, err
	}
	members = slices.DeleteFunc(members, func(name string) bool { return !s.Node(name).Exists() || s.Gaps.Has(resourceNamespaces, name) })
	s.covered.Insert(members...)
	return members, s.ReadAnchors(ctx, members)
}

// ReadObjects reads, once, the objects of these rules' kinds in every covered namespace.
func (s *Snapshot) ReadObjects(ctx context.Context, rules []propagate.Rule) error {
	for _, rule := range rules {
		kind := rule.Kind
		if s.objects[kind] != nil {
			continue
		}
		s.objects[kind] = propagate.Objects{}
		err := s.Gaps.Across(ctx, kind.Resource, sets.List(s.covered), func(ctx context.Context, namespace string) error {
			return s.readPages(ctx, kind, namespace)
		})
		if err != nil {
			return fmt.Errorf("listing %s: %w", kind, err)
		}
	}
	return nil
}

func (s *Snapshot) readPages(ctx context.Context, kind propagate.Kind, namespace string) error {
	for next := ""; ; {
		page := &unstructured.UnstructuredList{}
		page.SetGroupVersionKind(kind.GroupVersionKind())
		options := &client.ListOptions{Namespace: namespace, Limit: PageSize, Continue: next}
		if err := s.reader.List(ctx, page, options); err != nil {
			return err
		}
		for i := range page.Items {
			if err := s.record(kind, &page.Items[i]); err != nil {
				return err
			}
		}
		if next = page.GetContinue(); next == "" {
			return nil
		}
	}
}

func (s *Snapshot) record(kind propagate.Kind, body *unstructured.Unstructured) error {
	if !s.covered.Has(body.GetNamespace()) {
		return nil
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	s.objects[kind].Add(s.copier.Summarize(kind, body))
	if kind != propagate.RoleBindings() {
		return nil
	}
	binding := &rbacv1.RoleBinding{}
	s.bindings[client.ObjectKeyFromObject(body)] = binding
	return runtime.DefaultUnstructuredConverter.FromUnstructured(body.Object, binding)
}

// Objects are those of one kind that have been read.
func (s *Snapshot) Objects(kind propagate.Kind) propagate.Objects { return s.objects[kind] }

// Binding is the content of a RoleBinding among the Objects.
func (s *Snapshot) Binding(object *propagate.Object) *rbacv1.RoleBinding {
	return s.bindings[types.NamespacedName{Namespace: object.Namespace, Name: object.Name}]
}

// Supplies asks each of the Suppliers.
func (s *Snapshot) Supplies(graph tree.Graph, to *propagate.Destination) []propagate.Supply {
	var supplies []propagate.Supply
	for _, supplier := range s.Suppliers {
		supplies = append(supplies, supplier(graph, to))
	}
	return supplies
}

// FromHiddenSource reports whether an object is a copy from an ancestor in which the kind could not be read.
// The rules would take it for a copy without a source.
func (s *Snapshot) FromHiddenSource(kind propagate.Kind, object *propagate.Object, to *propagate.Destination) bool {
	return object != nil && object.Origin.Mark == propagate.MarkCopy &&
		to.Distance(object.Origin.Name) > 0 && s.Gaps.Has(kind.Resource, object.Origin.Name)
}

// Plan is the manager's plan for one kind in a namespace, less the steps that would be guesses.
func (s *Snapshot) Plan(graph tree.Graph, to *propagate.Destination, rule propagate.Rule) []propagate.Step {
	if s.Gaps.Has(rule.Kind.Resource, to.Self().Name) {
		return nil
	}
	steps := propagate.Plan(to, rule, s.Objects(rule.Kind), s.Supplies(graph, to)...)
	slices.SortStableFunc(steps, func(a, b propagate.Step) int { return cmp.Compare(rollout.PhaseOf(a), rollout.PhaseOf(b)) })
	return slices.DeleteFunc(steps, func(step propagate.Step) bool {
		return rule.Spec.Mode != api.Remove && s.FromHiddenSource(rule.Kind, step.Have, to)
	})
}
