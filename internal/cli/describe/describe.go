// Package describe implements kubectl hns describe.
package describe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/addon"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/tree"
)

type description struct {
	managedMetadata

	Namespace              string                 `json:"namespace"`
	Parent                 string                 `json:"parent,omitempty"`
	Children               []describedChild       `json:"children,omitempty"`
	AllowCascadingDeletion bool                   `json:"allowCascadingDeletion"`
	DeletionProtection     bool                   `json:"deletionProtection,omitempty"`
	ExpiresAt              *metav1.Time           `json:"expiresAt,omitempty"`
	Subnamespaces          *api.SubnamespaceRules `json:"subnamespaces,omitempty"`
	Conditions             []cmdutil.Condition    `json:"conditions,omitempty"`
	Sections               cmdutil.Sections       `json:"sections,omitempty"`
	Events                 []describedEvent       `json:"events,omitempty"`

	now          time.Time
	eventsHidden bool
}

type describedChild struct {
	Name string `json:"name"`
	// Exists is false for an anchor whose namespace is not a child.
	Exists       bool            `json:"exists"`
	Subnamespace bool            `json:"subnamespace"`
	AnchorStatus api.AnchorState `json:"anchorStatus,omitempty"`
}

type describedEvent struct {
	LastSeen time.Time `json:"lastSeen"`
	Reason   string    `json:"reason"`
	Object   string    `json:"object"`
	Message  string    `json:"message"`
}

// NewCommand returns the describe command.
func NewCommand(s *cmdutil.Session) *cobra.Command {
	return s.WithReport(&cobra.Command{
		Use:               "describe [NAMESPACE]",
		Short:             "Show a namespace's parent, children, managed labels, budgets, problems and recent warnings",
		Example:           "  kubectl hns describe cart",
		Args:              cobra.MatchAll(cmdutil.ArgCount(0, 1), func(_ *cobra.Command, args []string) error { return cmdutil.CheckNamespaceNames(args...) }),
		ValidArgsFunction: cmdutil.FirstArgument(s.CompleteNamespaces()),
	}, func(ctx context.Context, args []string) (cmdutil.Report, error) {
		if len(args) > 0 {
			return describe(ctx, s, args[0])
		}
		name, err := s.Namespace()
		if err != nil {
			return nil, err
		}
		return describe(ctx, s, name)
	})
}

func describe(ctx context.Context, s *cmdutil.Session, name string) (*description, error) {
	node, err := s.ReadNode(ctx, name)
	if err != nil {
		return nil, err
	}
	var anchors api.SubnamespaceAnchorList
	if err := s.Client.List(ctx, &anchors, client.InNamespace(name)); err != nil {
		return nil, cmdutil.Failf("Error listing subnamespace anchors for %s: %w", name, err)
	}
	result := &description{
		Namespace:              name,
		Parent:                 node.Parent(),
		Children:               mergeChildren(node.Hierarchy.Status.Children, anchors.Items),
		AllowCascadingDeletion: node.Spec().AllowCascadingDeletion,
		Subnamespaces:          node.Spec().Subnamespaces,
		Conditions:             cmdutil.ConditionsOf(node.Hierarchy.Status.Conditions),
		now:                    time.Now(),
	}
	if err := result.readLifetime(ctx, s, node); err != nil {
		return nil, err
	}
	var events corev1.EventList
	err = s.Client.List(ctx, &events, client.InNamespace(name), client.MatchingFields{"source": api.EventSource, "type": corev1.EventTypeWarning})
	if result.eventsHidden = apierrors.IsForbidden(err); result.eventsHidden {
		s.Warnf("you may not read events in %s", name)
	} else if err != nil {
		return nil, fmt.Errorf("listing events in %s: %w", name, err)
	}
	result.Events = latestEvents(events.Items)
	if result.managedMetadata, err = readMetadata(ctx, s, node); err != nil {
		return nil, err
	}
	result.Sections, err = QuotasAndAddons(ctx, s, name)
	return result, err
}

// readLifetime adds the protection, the expiry, and the anchor's condition about it if the user may read that.
func (d *description) readLifetime(ctx context.Context, s *cmdutil.Session, node tree.Node) error {
	if parent := node.SubnamespaceOf(); parent != "" {
		if anchor, err := s.ReadAnchor(ctx, parent, node.Name); err == nil {
			node.Anchor = anchor
			expiring := slices.DeleteFunc(anchor.Status.Conditions, func(c metav1.Condition) bool { return c.Type != api.ConditionExpiring })
			d.Conditions = append(d.Conditions, cmdutil.ConditionsOf(expiring)...)
		}
	}
	expiries, err := s.Expiries(ctx, node)
	d.DeletionProtection, d.ExpiresAt = node.Protected(), expiries[node.Name]
	return err
}

func mergeChildren(children []string, anchors []api.SubnamespaceAnchor) []describedChild {
	byName := map[string]describedChild{}
	for _, name := range children {
		byName[name] = describedChild{Name: name, Exists: true}
	}
	for _, anchor := range anchors {
		byName[anchor.Name] = describedChild{Name: anchor.Name, Exists: byName[anchor.Name].Exists, Subnamespace: true, AnchorStatus: anchor.Status.State}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b describedChild) int { return cmp.Compare(a.Name, b.Name) })
}

// latestEvents keeps the newest event for each reason and object, and sorts them newest first.
func latestEvents(events []corev1.Event) []describedEvent {
	var all []describedEvent
	for _, event := range events {
		times := []time.Time{event.LastTimestamp.Time, event.EventTime.Time, event.FirstTimestamp.Time}
		if event.Series != nil {
			times = append(times, event.Series.LastObservedTime.Time)
		}
		about := event.InvolvedObject
		all = append(all, describedEvent{
			LastSeen: slices.MaxFunc(times, time.Time.Compare),
			Reason:   event.Reason,
			Object:   fmt.Sprintf("%s:%s/%s", about.Kind, about.Namespace, about.Name),
			Message:  event.Message,
		})
	}
	slices.SortStableFunc(all, func(a, b describedEvent) int { return b.LastSeen.Compare(a.LastSeen) })
	shown := map[[2]string]bool{}
	return slices.DeleteFunc(all, func(event describedEvent) bool {
		key := [2]string{event.Reason, event.Object}
		repeated := shown[key]
		shown[key] = true
		return repeated
	})
}

func (c describedChild) line() string {
	switch {
	case !c.Subnamespace:
		return c.Name
	case c.Exists:
		return c.Name + " (subnamespace)"
	default:
		return fmt.Sprintf("%s (%s subnamespace)", c.Name, cmp.Or(c.AnchorStatus, api.AnchorMissing))
	}
}

func (d *description) WriteText(out *terminal.Stream) error {
	list := func(heading, empty string, lines []string) {
		if len(lines) == 0 {
			heading = empty
		}
		out.Linef("  %s", heading)
		for _, line := range lines {
			out.Linef("  - %s", line)
		}
	}
	out.Linef("Hierarchy configuration for namespace %s", d.Namespace)
	if d.Parent == "" {
		out.Linef("  No parent")
	} else {
		out.Linef("  Parent: %s", d.Parent)
	}
	list("Children:", "No children", cmdutil.Map(d.Children, describedChild.line))
	out.Linef("  Allows Cascading Deletion: %t", d.AllowCascadingDeletion)
	if d.DeletionProtection {
		out.Linef("  Deletion Protection: true")
	}
	if d.ExpiresAt != nil {
		out.Linef("  Expires: %s (%s)", d.ExpiresAt.UTC().Format(time.RFC3339), cmdutil.TimeLeft(d.ExpiresAt, d.now))
	}
	if rules := d.Subnamespaces; rules != nil && rules.NamePattern != "" {
		out.Linef("  Subnamespace Name Pattern: %s", rules.NamePattern)
	}
	if rules := d.Subnamespaces; rules != nil && rules.MaxDepth != nil {
		out.Linef("  Subnamespace Max Depth: %d", *rules.MaxDepth)
	}
	if rules := d.Subnamespaces; rules != nil && rules.MaxTTL != "" {
		out.Linef("  Subnamespace Max TTL: %s", rules.MaxTTL)
	}
	list("Conditions:", "No conditions", cmdutil.Map(d.Conditions, cmdutil.Condition.String))
	d.printMetadata(out)
	d.Sections.Print(out)

	if d.eventsHidden {
		return nil
	}
	if len(d.Events) == 0 {
		out.Linef("\nNo recent HNC events for objects in this namespace")
		return nil
	}
	out.Linef("\nEvents from the objects in namespace %s", d.Namespace)
	table := out.TightTable("Last Seen", "Reason", "Object", "Message")
	for _, event := range d.Events {
		table.Row(duration.HumanDuration(d.now.Sub(event.LastSeen)), event.Reason, event.Object, event.Message)
	}
	return table.Flush()
}

// QuotasAndAddons describes the hierarchical quotas and the add-ons that apply to a namespace.
func QuotasAndAddons(ctx context.Context, s *cmdutil.Session, namespace string) (cmdutil.Sections, error) {
	budgets, err := s.ReadBudgets(ctx, namespace)
	if err != nil {
		return nil, err
	}
	addons, labels, err := addonsIn(ctx, s, namespace)
	var sections cmdutil.Sections
	tightest, all := budgets.TightestLines(), budgets.AllLines()
	sections.Add("Quotas", tightest)
	if len(all) > len(tightest) {
		sections.Add("Every budget that applies", all)
	}
	sections.Add("Add-ons", addons)
	sections.Add("Labels from add-ons, which win over inherited ones", cmdutil.Map(slices.Sorted(maps.Keys(labels)), func(key string) string {
		if label := labels[key]; label.Addon != "" {
			return fmt.Sprintf("%s=%s: from add-on %s", key, label.Value, label.Addon)
		}
		return fmt.Sprintf("%s=%s: from an add-on that you may not read", key, labels[key].Value)
	}))
	return sections, err
}

// addonsIn returns a line for each add-on that concerns a namespace, and the labels that add-ons put on it.
func addonsIn(ctx context.Context, s *cmdutil.Session, namespace string) ([]string, map[string]addon.Label, error) {
	set, err := snapshot.ListAddons(ctx, s.Client)
	if apierrors.IsForbidden(err) {
		labels, err := hiddenAddonLabels(ctx, s, namespace)
		if apierrors.IsForbidden(err) {
			err = nil
		}
		return nil, labels, err
	} else if err != nil || len(set.All()) == 0 {
		return nil, nil, err
	}
	snap, err := s.Snapshot(ctx)
	if err != nil {
		return nil, nil, err
	}
	if err := snap.IncludeLineage(ctx, namespace); err != nil {
		return nil, nil, err
	}
	placement := snap.Place(set, snap, snap.Settings.Trace(snap, namespace))
	lines := slices.Clone(placement.Targeting)
	for _, a := range set.All() {
		if a.On() && a.HomeName() == namespace {
			lines = append(lines, a.Name+" has its home here")
		}
	}
	for _, conflict := range placement.Conflicts {
		lines = append(lines, conflict.Addon+": "+conflict.Message)
	}
	return lines, placement.Labels, nil
}

// hiddenAddonLabels finds the add-ons' labels on the namespace itself, for a user who may not read add-ons.
func hiddenAddonLabels(ctx context.Context, s *cmdutil.Session, namespace string) (map[string]addon.Label, error) {
	node, err := s.ReadNode(ctx, namespace)
	if err != nil || len(node.RecordedLabels()) == 0 {
		return nil, err
	}
	config, err := s.ReadConfiguration(ctx)
	if err != nil {
		return nil, err
	}
	settings, err := policy.Compile(ptr.Deref(config.Status.Settings, api.ManagerSettings{}))
	labels := map[string]addon.Label{}
	for key, value := range snapshot.AddonLabels(node, settings.Labels) {
		labels[key] = addon.Label{Value: value}
	}
	return labels, err
}
