package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/addon"
	"github.com/espalier-k8s/espalier/internal/cli/preview"
	"github.com/espalier-k8s/espalier/internal/cli/survey"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

func addonFeature() feature {
	return feature{prepare: prepareAddons, describe: describeAddons, preview: previewAddons}
}

// addonSet reads the add-ons. hidden says that the caller may not; a cluster that HNC still runs has none.
func (s *session) addonSet(ctx context.Context) (set addon.Set, hidden bool, err error) {
	addons, err := s.listAddons(ctx)
	if apierrors.IsForbidden(err) || meta.IsNoMatchError(err) {
		return set, apierrors.IsForbidden(err), nil
	}
	return addon.CompileAll(addons), false, err
}

func prepareAddons(ctx context.Context, s *session, now *survey.Snapshot) error {
	set, hidden, err := s.addonSet(ctx)
	if hidden {
		assumeAddonsStay(now)
	}
	if len(set.All()) == 0 {
		return err
	}
	return useAddons(ctx, now, set)
}

func useAddons(ctx context.Context, now *survey.Snapshot, set addon.Set) error {
	cluster, err := newSurveyedCluster(now)
	if err != nil {
		return err
	}
	kinds := addon.RecordedKinds(now.Config)
	for _, a := range set.All() {
		for _, kind := range a.Kinds() {
			kinds = append(kinds, kind.GroupKind())
		}
		if checkNamespaceNames(a.HomeName()) == nil {
			if err := now.Read(ctx, a.HomeName()); err != nil {
				return err
			}
		}
	}
	placed := considerKinds(now, kinds)
	now.Settings.LabelSource = set
	now.Suppliers = append(now.Suppliers, func(graph tree.Graph, to *propagate.Destination) propagate.Supply {
		supply := set.Place(to.Lineage, cluster.in(graph)).Supply
		keep := supply.Keep
		// Other controllers hand the label on, to kinds that the manager does not sweep.
		supply.Keep = func(kind propagate.Kind, object *propagate.Object) bool {
			return !slices.Contains(placed, kind) || keep(kind, object)
		}
		return supply
	})
	return nil
}

func considerKinds(now *survey.Snapshot, kinds []schema.GroupKind) (considered []propagate.Kind) {
	for _, groupKind := range kinds {
		if kind, failure := now.Catalog.FindKind(groupKind); failure == nil {
			now.Consider(kind)
			considered = append(considered, kind)
		}
	}
	return considered
}

// surveyedCluster is the addon.Cluster of a snapshot, in the graph before or after a change.
type surveyedCluster struct {
	tree.Nodes

	now      *survey.Snapshot
	writable tree.Scope
}

func newSurveyedCluster(now *survey.Snapshot) (surveyedCluster, error) {
	writable, err := addon.WritableScope(publishedSettings(now.Config))
	return surveyedCluster{Nodes: now, now: now, writable: writable}, err
}

func publishedSettings(config *api.HNCConfiguration) api.ManagerSettings {
	if config.Status.Settings == nil {
		return api.ManagerSettings{}
	}
	return *config.Status.Settings
}

func (c surveyedCluster) in(graph tree.Nodes) surveyedCluster {
	c.Nodes = graph
	return c
}

func (c surveyedCluster) Kind(groupKind schema.GroupKind) (propagate.Kind, error) {
	kind, failure := c.now.Catalog.FindKind(groupKind)
	if failure != nil {
		return kind, failure
	}
	return kind, nil
}

func (c surveyedCluster) Object(kind propagate.Kind, namespace, name string) *propagate.Object {
	for object := range c.now.Objects(kind).In(namespace) {
		if object.Name == name {
			return object
		}
	}
	return nil
}

func (c surveyedCluster) Writable(namespace string) bool { return c.writable.AdmitsName(namespace) }

// assumeAddonsStay stands in for add-ons that the caller may not read, if the cluster shows signs of any.
func assumeAddonsStay(now *survey.Snapshot) {
	kinds, standing := considerKinds(now, addon.RecordedKinds(now.Config)), standingLabels{now.Settings.Labels}
	if len(kinds) == 0 && !slices.ContainsFunc(now.Names(), func(name string) bool { return len(standing.on(now.Node(name))) > 0 }) {
		return
	}
	now.Gaps.Add(api.ResourceAddons, wholeCluster)
	now.Settings.LabelSource = standing
	now.Suppliers = append(now.Suppliers, func(_ tree.Graph, to *propagate.Destination) propagate.Supply {
		// With no mark, it has nothing deleted.
		var supply propagate.Supply
		for _, kind := range kinds {
			for object := range now.Objects(kind).In(to.Self().Name) {
				if object.Origin.Mark == propagate.MarkAddon {
					supply.Wants = append(supply.Wants, propagate.Want{Kind: kind, Name: object.Name, Origin: object.Origin, Digest: object.Digest})
				}
			}
		}
		return supply
	})
}

// standingLabels imposes the labels that a namespace has from add-ons: those on record that no pattern manages.
type standingLabels struct{ managed tree.KeyPatterns }

func (s standingLabels) on(node tree.Node) map[string]string {
	found := map[string]string{}
	for _, key := range slices.DeleteFunc(node.RecordedLabels(), s.managed.Cover) {
		found[key] = node.Namespace.Labels[key]
	}
	return found
}

func (s standingLabels) LabelsFor(lineage tree.Lineage, _ map[string]string) map[string]string {
	return s.on(lineage.Self())
}

func describeAddons(ctx context.Context, s *session, namespace string) ([]section, error) {
	set, hidden, err := s.addonSet(ctx)
	if hidden {
		return describeHiddenAddons(ctx, s, namespace)
	}
	if len(set.All()) == 0 {
		return nil, err
	}
	now, err := s.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	if err := now.CoverLineage(ctx, namespace); err != nil {
		return nil, err
	}
	cluster, err := newSurveyedCluster(now)
	if err != nil {
		return nil, err
	}
	placement := set.Place(now.Settings.Trace(now, namespace), cluster)
	addons := slices.Clone(placement.Targeting)
	for _, a := range set.All() {
		if a.On() && a.HomeName() == namespace {
			addons = append(addons, a.Name+" has its home here")
		}
	}
	for _, lost := range placement.Conflicts {
		addons = append(addons, lost.Addon+": "+lost.Message)
	}
	return withLines(section{"Add-ons", addons}, labelSection(placement.Labels)), nil
}

func describeHiddenAddons(ctx context.Context, s *session, namespace string) ([]section, error) {
	node, err := s.readNode(ctx, namespace)
	if err != nil || len(node.RecordedLabels()) == 0 {
		return nil, ignoreForbidden(err)
	}
	config, err := s.readConfiguration(ctx)
	if err != nil {
		return nil, ignoreForbidden(err)
	}
	settings, err := policy.Compile(publishedSettings(config))
	if err != nil {
		return nil, err
	}
	labels := map[string]addon.Label{}
	for key, value := range (standingLabels{settings.Labels}).on(node) {
		labels[key] = addon.Label{Value: value}
	}
	return withLines(labelSection(labels)), nil
}

func ignoreForbidden(err error) error {
	if apierrors.IsForbidden(err) {
		return nil
	}
	return err
}

func labelSection(labels map[string]addon.Label) section {
	return section{"Labels from add-ons, which win over inherited ones", linesOf(slices.Sorted(maps.Keys(labels)), func(key string) string {
		if label := labels[key]; label.Addon != "" {
			return fmt.Sprintf("%s=%s: from add-on %s", key, label.Value, label.Addon)
		}
		return fmt.Sprintf("%s=%s: from an add-on that you may not read", key, labels[key].Value)
	})}
}

func withLines(sections ...section) []section {
	return slices.DeleteFunc(sections, func(part section) bool { return len(part.Lines) == 0 })
}

// previewAddons names what a change to a home does in the targets, which can lie anywhere.
func previewAddons(_ context.Context, _ *session, now *survey.Snapshot, change preview.Change) ([]section, error) {
	set, _ := now.Settings.LabelSource.(addon.Set)
	var lines []string
	for _, a := range set.All() {
		switch before, after := a.HomeProblem(now), a.HomeProblem(change.Graph); {
		case !a.On() || (before == nil) == (after == nil):
		case after != nil:
			lines = append(lines, fmt.Sprintf("%s loses its rights in every target, with its home %s", a.Name, a.HomeName()))
		default:
			lines = append(lines, fmt.Sprintf("%s gets its rights in every target, with its home %s", a.Name, a.HomeName()))
		}
	}
	return withLines(section{"Add-ons", lines}), nil
}
