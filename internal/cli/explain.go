package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/preview"
	"github.com/espalier-k8s/espalier/internal/cli/survey"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// Explanation is what explain prints.
type Explanation struct {
	Namespace string `json:"namespace"`
	Managed   bool   `json:"managed"`
	// Ancestors are nearest first.
	Ancestors   []string         `json:"ancestors,omitempty"`
	Objects     []preview.Answer `json:"objects,omitempty"`
	Labels      []managedValue   `json:"labels,omitempty"`
	Annotations []managedValue   `json:"annotations,omitempty"`
	Conditions  []problem        `json:"conditions,omitempty"`
	Sections    []section        `json:"sections,omitempty"`
	// Unreadable is what the caller could not read.
	Unreadable []string `json:"unreadable,omitempty"`

	oneObject bool
}

type managedValue struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	From  string `json:"from"`
	// OrAbove says that From is hidden from the caller, so that an ancestor of it may be the one that declares the value.
	OrAbove bool `json:"orAbove,omitempty"`
}

func newExplainCommand(s *session) *cobra.Command {
	var as format
	cmd := &cobra.Command{
		Use:   "explain [KIND/NAME] [-n NAMESPACE]",
		Short: "Say where an object came from, or why it is not there",
		Long: `Say where an object came from, or why it is not there. Without an object, do so for all that the namespace
inherits, labels and annotations too. No object's content is ever printed.`,
		Example: `  kubectl hns explain secret/registry -n cart
  kubectl hns explain -n cart`,
		Args:              argCount(0, 2),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: s.connected(func(ctx context.Context, args []string) error {
			result, err := s.explain(ctx, strings.Join(args, "/"))
			if err != nil {
				return err
			}
			return s.print(as, result)
		}),
	}
	as.addFlag(cmd)
	return cmd
}

func (s *session) explain(ctx context.Context, object string) (*Explanation, error) {
	resource, name, _ := strings.Cut(object, "/")
	if object != "" && (resource == "" || name == "") {
		return nil, usagef("name the object as KIND/NAME, such as secret/registry, or leave it out to explain the whole namespace")
	}
	defer s.Progress("Reading the ancestors")()
	now, to, err := s.readLineage(ctx)
	if err != nil {
		return nil, err
	}
	result := &Explanation{
		Namespace: to.Self().Name, Managed: to.Managed, oneObject: object != "",
		Ancestors: linesOf(to.Ancestors(), func(node tree.Node) string { return node.Name }),
	}
	if hierarchy := to.Self().Hierarchy; hierarchy != nil {
		result.Conditions = problemsOf(hierarchy.Status.Conditions)
	}
	if result.oneObject {
		err = s.explainObject(ctx, result, now, to, resource, name)
	} else {
		err = s.explainNamespace(ctx, result, now, to)
	}
	result.Unreadable = s.warnOfGaps(now.Gaps)
	return result, err
}

func (s *session) readLineage(ctx context.Context) (*survey.Snapshot, *propagate.Destination, error) {
	namespace, err := s.namespace()
	if err != nil {
		return nil, nil, err
	}
	now, err := s.snapshot(ctx)
	if err != nil {
		return nil, nil, err
	}
	if err := s.requireNamespace(ctx, now.Survey, namespace); err != nil {
		return nil, nil, err
	}
	if err := now.CoverLineage(ctx, namespace); err != nil {
		return nil, nil, err
	}
	if err := s.prepareFeatures(ctx, now); err != nil {
		return nil, nil, err
	}
	return now, propagate.To(now.Settings.Trace(now, namespace)), nil
}

func (s *session) explainObject(ctx context.Context, result *Explanation, now *survey.Snapshot, to *propagate.Destination, resource, name string) error {
	kind, err := s.findKind(resource)
	if err != nil {
		return err
	}
	rule := propagate.RuleFor(now.Rules, kind)
	if err := now.ReadObjects(ctx, []propagate.Rule{rule}); err != nil {
		return err
	}
	answer := preview.NewExplainer(now, to, rule).Explain(name)
	result.Objects = []preview.Answer{answer}
	// Only a write that is still to come can be what a failure is about.
	result.Conditions = slices.DeleteFunc(result.Conditions, func(p problem) bool {
		return answer.State != preview.Pending || p.Type != api.ConditionPropagationFailed
	})
	return nil
}

func (s *session) explainNamespace(ctx context.Context, result *Explanation, now *survey.Snapshot, to *propagate.Destination) error {
	rules := rulesInUse(now)
	err := now.ReadObjects(ctx, rules)
	if err != nil {
		return err
	}
	for _, rule := range rules {
		explainer := preview.NewExplainer(now, to, rule)
		for _, name := range explainer.Names() {
			result.Objects = append(result.Objects, explainer.Explain(name))
		}
	}
	if to.Managed {
		result.Labels, result.Annotations = managedValues(now, to.ManagedLabels()), managedValues(now, to.ManagedAnnotations())
	}
	result.Sections, err = s.describeFeatures(ctx, result.Namespace)
	return err
}

func managedValues(now *survey.Snapshot, values map[string]tree.Inherited) []managedValue {
	var list []managedValue
	for _, key := range slices.Sorted(maps.Keys(values)) {
		from := values[key].From
		list = append(list, managedValue{Key: key, Value: values[key].Value, From: from, OrAbove: now.Hidden(from) && now.Node(from).Parent() != ""})
	}
	return list
}

func (v managedValue) line() string {
	line := fmt.Sprintf("%s=%s: from %s", v.Key, v.Value, v.From)
	if v.OrAbove {
		line += " or above"
	}
	return line
}

func answerLines(answer preview.Answer, place string) []string {
	lines := []string{fmt.Sprintf("%s/%s%s: %s", answer.Kind, answer.Name, place, answer.Detail)}
	for _, rival := range answer.PassedOver {
		lines = append(lines, fmt.Sprintf("  the one in %s does not arrive: %s", rival.Namespace, rival.Detail))
	}
	return lines
}

func (e *Explanation) writeText(out *terminal.Stream) error {
	conditions := section{"Conditions", linesOf(e.Conditions, problem.String)}
	if e.oneObject {
		for _, line := range answerLines(e.Objects[0], " in "+e.Namespace) {
			out.Linef("%s", line)
		}
		writeSections(out, conditions)
		return nil
	}
	switch {
	case !e.Managed:
		out.Linef("Namespace %s is not managed, so it inherits nothing", e.Namespace)
	case len(e.Ancestors) == 0:
		out.Linef("Namespace %s has no ancestor to inherit from", e.Namespace)
	default:
		out.Linef("Namespace %s inherits from %s", e.Namespace, strings.Join(e.Ancestors, ", "))
	}
	inherited, others := section{Title: "Inherited objects"}, section{Title: "Not inherited, or not current"}
	for _, answer := range e.Objects {
		part := &others
		if answer.State == preview.Inherited {
			part = &inherited
		}
		part.Lines = append(part.Lines, answerLines(answer, "")...)
	}
	writeSections(out, inherited, others,
		section{"Labels", linesOf(e.Labels, managedValue.line)}, section{"Annotations", linesOf(e.Annotations, managedValue.line)})
	writeSections(out, append(slices.Clone(e.Sections), conditions)...)
	return nil
}
