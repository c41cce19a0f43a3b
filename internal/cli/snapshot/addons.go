package snapshot

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/addon"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// ListAddons reads and compiles the add-ons. A cluster that still runs HNC lacks the CRD, and has none.
func ListAddons(ctx context.Context, reader client.Reader) (set addon.Set, err error) {
	var addons api.AddonList
	if err := reader.List(ctx, &addons); err != nil && !meta.IsNoMatchError(err) {
		return set, fmt.Errorf("listing add-ons: %w", err)
	}
	for i := range addons.Items {
		set = set.With(addon.Compile(&addons.Items[i]))
	}
	return set, nil
}

// ReadAddons makes plans and labels take the add-ons into account. Call it after including namespaces, and before ReadObjects.
func (s *Snapshot) ReadAddons(ctx context.Context) error {
	set, err := ListAddons(ctx, s.reader)
	if apierrors.IsForbidden(err) {
		s.keepHiddenAddons()
		return nil
	} else if err != nil {
		return err
	}
	return s.UseAddons(ctx, set)
}

// UseAddons is ReadAddons for add-ons that the caller has read, or proposes.
func (s *Snapshot) UseAddons(ctx context.Context, set addon.Set) error {
	if len(set.All()) == 0 {
		return nil
	}
	kinds := addon.RecordedKinds(s.config)
	var homes []string
	for _, a := range set.All() {
		for _, kind := range a.Kinds() {
			kinds = append(kinds, kind.GroupKind())
		}
		if len(validation.IsDNS1123Label(a.HomeName())) == 0 {
			homes = append(homes, a.HomeName())
		}
	}
	sources, err := s.readSources(ctx, set)
	if err != nil {
		return err
	}
	placed := s.addRules(kinds)
	s.addons, s.Settings.LabelSource = set, set
	s.addonSupply = func(graph tree.Graph, to *propagate.Destination) propagate.Supply {
		supply := set.Place(to.Lineage, addonCluster{graph, s.Catalog, s, sources}).Supply
		s.assumeCurrent(to, supply.Wants)
		keep := supply.Keep
		// Other controllers copy the add-on label to objects of other kinds, which the manager never deletes.
		supply.Keep = func(kind propagate.Kind, object *propagate.Object) bool {
			return !slices.Contains(placed, kind) || keep(kind, object)
		}
		return supply
	}
	return s.Read(ctx, homes...)
}

// OnlyDefaults reports whether a step would merely undo what the API server added to an add-on's object, such as a port's protocol.
// The plugin cannot work those fields out. But the manager has compared the objects of an add-on that is ready.
func (s *Snapshot) OnlyDefaults(step propagate.Step) bool {
	if step.Action != propagate.Update || step.Want.Template == "" || step.Have.Origin != step.Want.Origin {
		return false
	}
	a := s.addons.Find(step.Want.Origin.Name)
	return a.RolledOut(a.Status)
}

// sourceKey names an object that an add-on copies from its home.
type sourceKey struct {
	kind       propagate.Kind
	home, name string
}

// readSources summarizes the objects that add-ons copy from their homes. One that the user may not read is assumed to
// be there, and gets a summary with no UID.
func (s *Snapshot) readSources(ctx context.Context, set addon.Set) (map[sourceKey]*propagate.Object, error) {
	sources := map[sourceKey]*propagate.Object{}
	for _, a := range set.All() {
		if !a.On() || len(validation.IsDNS1123Label(a.HomeName())) > 0 {
			continue
		}
		for _, c := range a.Copies {
			key, body := sourceKey{c.Kind, a.HomeName(), c.Name}, &unstructured.Unstructured{}
			body.SetGroupVersionKind(c.Kind.GroupVersionKind())
			switch err := s.reader.Get(ctx, client.ObjectKey{Namespace: key.home, Name: key.name}, body); {
			case err == nil:
				sources[key] = s.copier.Summarize(c.Kind, body)
			case apierrors.IsForbidden(err):
				s.Forbidden.Add(c.Kind.Resource+"/"+c.Name, key.home)
				sources[key] = &propagate.Object{Source: &propagate.Source{}}
			case !apierrors.IsNotFound(err):
				return nil, fmt.Errorf("reading a source of add-on %q: %w", a.Name, err)
			}
		}
	}
	return sources, nil
}

// assumeCurrent takes a copy for up to date if the user may not read its source.
func (s *Snapshot) assumeCurrent(to *propagate.Destination, wants []propagate.Want) {
	for i, want := range wants {
		if want.FromHome() && want.Source.UID == "" {
			if present := propagate.Present(s.Objects(want.Kind), to)[want.Name]; present != nil {
				wants[i].Digest = present.Digest
			}
		}
	}
}

func (s *Snapshot) servedKinds(kinds []schema.GroupKind) (served []propagate.Kind) {
	for _, groupKind := range kinds {
		if kind, err := s.Catalog.Kind(groupKind); err == nil {
			served = append(served, kind)
		}
	}
	return served
}

// addRules returns the kinds that the server serves, and gives the default rule to each that has none.
func (s *Snapshot) addRules(kinds []schema.GroupKind) []propagate.Kind {
	served := s.servedKinds(kinds)
	for _, kind := range served {
		if !slices.ContainsFunc(s.Rules, func(rule propagate.Rule) bool { return rule.Kind == kind }) {
			s.Rules = append(s.Rules, propagate.DefaultRule(kind))
			propagate.SortRules(s.Rules)
		}
	}
	return served
}

// Place returns what the add-ons place in a namespace. graph is the snapshot itself, or the snapshot after a change.
func (s *Snapshot) Place(set addon.Set, graph tree.Nodes, lineage tree.Lineage) *addon.Placement {
	return set.Place(lineage, addonCluster{graph, s.Catalog, s, nil})
}

// addonCluster implements addon.Cluster.
type addonCluster struct {
	tree.Nodes
	propagate.Catalog

	snap    *Snapshot
	sources map[sourceKey]*propagate.Object
}

// Node assumes that a home exists if the user may not read it. Otherwise all that depends on it would seem to be going.
func (c addonCluster) Node(name string) tree.Node {
	node := c.Nodes.Node(name)
	if !node.Exists() && c.snap.Forbidden.Has(resourceNamespaces, name) {
		node.Namespace = &corev1.Namespace{}
	}
	return node
}

func (c addonCluster) Writable(namespace string) bool { return c.snap.Writable(namespace) }

func (c addonCluster) Object(kind propagate.Kind, namespace, name string) *propagate.Object {
	if source := c.sources[sourceKey{kind, namespace, name}]; source != nil {
		return source
	}
	for object := range c.snap.Objects(kind).In(namespace) {
		if object.Name == name {
			return object
		}
	}
	return nil
}

// keepHiddenAddons is for a user who may not read add-ons. It assumes that the objects and labels that they placed stay.
func (s *Snapshot) keepHiddenAddons() {
	kinds := s.addRules(addon.RecordedKinds(s.config))
	if len(kinds) == 0 && !slices.ContainsFunc(s.Names(), func(name string) bool { return len(AddonLabels(s.Node(name), s.Settings.Labels)) > 0 }) {
		return
	}
	s.Forbidden.Add(api.ResourceAddons, WholeCluster)
	s.Settings.LabelSource = currentAddonLabels{s.Settings.Labels}
	s.addonSupply = func(_ tree.Graph, to *propagate.Destination) propagate.Supply {
		// Leave the supply's Mark empty, so that the plan deletes no add-on's object.
		var supply propagate.Supply
		for _, kind := range kinds {
			for object := range s.Objects(kind).In(to.Self().Name) {
				if object.Origin.Mark == propagate.MarkAddon {
					supply.Wants = append(supply.Wants, propagate.Want{Kind: kind, Name: object.Name, Origin: object.Origin, Digest: object.Digest})
				}
			}
		}
		return supply
	}
}

// AddonLabels returns the labels that add-ons put on a namespace.
func AddonLabels(node tree.Node, managed tree.KeyPatterns) map[string]string {
	found := map[string]string{}
	for _, key := range node.AddonLabelKeys(managed) {
		found[key] = node.Namespace.Labels[key]
	}
	return found
}

// currentAddonLabels is a tree.LabelSource that keeps each namespace's AddonLabels as they are.
type currentAddonLabels struct{ managed tree.KeyPatterns }

func (c currentAddonLabels) LabelsFor(lineage tree.Lineage, _ map[string]string) map[string]string {
	return AddonLabels(lineage.Self(), c.managed)
}
