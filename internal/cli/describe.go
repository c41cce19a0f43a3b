package cli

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
	"k8s.io/apimachinery/pkg/util/duration"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
)

type description struct {
	Namespace              string                 `json:"namespace"`
	Parent                 string                 `json:"parent,omitempty"`
	Children               []describedChild       `json:"children,omitempty"`
	AllowCascadingDeletion bool                   `json:"allowCascadingDeletion"`
	Subnamespaces          *api.SubnamespaceRules `json:"subnamespaces,omitempty"`
	Conditions             []problem              `json:"conditions,omitempty"`
	Sections               []section              `json:"sections,omitempty"`
	Events                 []describedEvent       `json:"events,omitempty"`

	now          time.Time
	eventsHidden bool
}

type describedChild struct {
	Name string `json:"name"`
	// Exists is false for an anchor that has no such child.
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

func newDescribeCommand(s *session) *cobra.Command {
	var as format
	cmd := &cobra.Command{
		Use:               "describe NAMESPACE",
		Short:             "Show a namespace's parent, children, problems and recent events",
		Example:           "  kubectl hns describe cart",
		Args:              oneNamespace,
		ValidArgsFunction: firstArgument(s.completeNamespaces()),
		RunE: s.connected(func(ctx context.Context, args []string) error {
			result, err := s.describe(ctx, args[0])
			if err != nil {
				return err
			}
			return s.print(as, result)
		}),
	}
	as.addFlag(cmd)
	return cmd
}

func (s *session) describe(ctx context.Context, name string) (*description, error) {
	node, err := s.readNode(ctx, name)
	if err != nil {
		return nil, err
	}
	var anchors api.SubnamespaceAnchorList
	if err := s.client.List(ctx, &anchors, client.InNamespace(name)); err != nil {
		return nil, failf("Error listing subnamespace anchors for %s: %w", name, err)
	}
	result := &description{
		Namespace:              name,
		Parent:                 node.Parent(),
		Children:               mergeChildren(node.Hierarchy.Status.Children, anchors.Items),
		AllowCascadingDeletion: node.Spec().AllowCascadingDeletion,
		Subnamespaces:          node.Spec().Subnamespaces,
		Conditions:             problemsOf(node.Hierarchy.Status.Conditions),
		now:                    time.Now(),
	}
	var events corev1.EventList
	err = s.client.List(ctx, &events, client.InNamespace(name), client.MatchingFields{"source": api.EventSource})
	if result.eventsHidden = apierrors.IsForbidden(err); result.eventsHidden {
		s.Warnf("you may not read events in %s", name)
	} else if err != nil {
		return nil, fmt.Errorf("listing events in %s: %w", name, err)
	}
	result.Events = latestEvents(events.Items)
	result.Sections, err = s.describeFeatures(ctx, name)
	return result, err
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

// latestEvents keeps the newest for each reason and object, newest first.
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

func (d *description) writeText(out *terminal.Stream) error {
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
	list("Children:", "No children", linesOf(d.Children, describedChild.line))
	out.Linef("  Allows Cascading Deletion: %t", d.AllowCascadingDeletion)
	if rules := d.Subnamespaces; rules != nil && rules.NamePattern != "" {
		out.Linef("  Subnamespace Name Pattern: %s", rules.NamePattern)
	}
	if rules := d.Subnamespaces; rules != nil && rules.MaxDepth != nil {
		out.Linef("  Subnamespace Max Depth: %d", *rules.MaxDepth)
	}
	list("Conditions:", "No conditions", linesOf(d.Conditions, problem.String))
	writeSections(out, d.Sections...)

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
