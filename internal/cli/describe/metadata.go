package describe

import (
	"context"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// ManagedValue is a managed label or annotation of a namespace.
type ManagedValue struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	// Mode and From are empty for a value that a halted namespace keeps.
	Mode api.MetaMode `json:"mode,omitempty"`
	From string       `json:"from,omitempty"`
	// OrAbove is true if the user may not read From, so that the value may be declared in one of its ancestors.
	OrAbove bool `json:"orAbove,omitempty"`
}

// ManagedValues lists values in the order of their keys.
func ManagedValues(snap *snapshot.Snapshot, values tree.Values) []ManagedValue {
	return cmdutil.Map(slices.Sorted(maps.Keys(values)), func(key string) ManagedValue {
		v := values[key]
		// The origin of a default is recorded on each namespace that gets it.
		unsure := v.Mode == api.MetaEnforced && snap.Hidden(v.From) && snap.Node(v.From).Parent() != ""
		return ManagedValue{Key: key, Value: v.Value, Mode: v.Mode, From: v.From, OrAbove: unsure}
	})
}

// WithOrigin gives the value and where it comes from.
func (v ManagedValue) WithOrigin() string {
	line := fmt.Sprintf("%s=%s: from %s", v.Key, v.Value, v.From)
	if v.OrAbove {
		line += " or above"
	}
	return line
}

// WithMode is WithOrigin, followed by the mode.
func (v ManagedValue) WithMode() string {
	if v.From == "" {
		return fmt.Sprintf("%s=%s: kept while the namespace is halted", v.Key, v.Value)
	}
	return fmt.Sprintf("%s (%s)", v.WithOrigin(), v.Mode)
}

type managedMetadata struct {
	Labels      []ManagedValue `json:"labels,omitempty"`
	Annotations []ManagedValue `json:"annotations,omitempty"`
}

// readMetadata reads only the namespace's lineage, and nothing more if the manager manages no keys.
func readMetadata(ctx context.Context, s *cmdutil.Session, node tree.Node) (m managedMetadata, err error) {
	config, err := s.ReadConfiguration(ctx)
	if apierrors.IsForbidden(err) {
		if len(node.RecordedLabels()) > 0 {
			s.Warnf("you may not read the HNCConfiguration, so this leaves out managed labels and annotations")
		}
		return m, nil
	}
	flags := config.Status.Settings
	if err != nil || flags == nil || len(flags.ManagedNamespaceLabels)+len(flags.ManagedNamespaceAnnotations) == 0 ||
		node.Namespace.Labels[api.LabelIncludedNamespace] != "true" {
		return m, snapshot.IgnoreAbsent(err)
	}
	snap, err := snapshot.New(s.Client, config, *flags, propagate.Catalog{})
	if err != nil {
		return m, err
	}
	if err := snap.IncludeLineage(ctx, node.Name); err != nil {
		return m, err
	}
	lineage := snap.Settings.Trace(snap, node.Name)
	labels, annotations := lineage.ManagedLabels(), lineage.ManagedAnnotations()
	// These are listed with the add-ons.
	for _, key := range node.AddonLabelKeys(snap.Settings.Labels) {
		delete(labels, key)
	}
	if node.Namespace.Annotations[api.AnnotationHalted] != "" {
		markKept(labels, node.Namespace.Labels, snap.Settings.Labels)
		markKept(annotations, node.Namespace.Annotations, snap.Settings.Annotations)
	}
	return managedMetadata{Labels: ManagedValues(snap, labels), Annotations: ManagedValues(snap, annotations)}, nil
}

// markKept puts in the values that a halted namespace carries, and that its remaining ancestors do not account for.
func markKept(values tree.Values, carried map[string]string, managed tree.KeyPatterns) {
	for key, value := range carried {
		if declared, found := values[key]; managed.Cover(key) && (!found || declared.Value != value) {
			values[key] = tree.Inherited{Value: value}
		}
	}
}

func (m managedMetadata) printMetadata(out *terminal.Stream) {
	var sections cmdutil.Sections
	sections.Add("Labels", cmdutil.Map(m.Labels, ManagedValue.WithMode))
	sections.Add("Annotations", cmdutil.Map(m.Annotations, ManagedValue.WithMode))
	sections.Print(out)
}
