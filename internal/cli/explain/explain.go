// Package explain implements kubectl hns explain.
package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/describe"
	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// Explanation is what explain prints.
type Explanation struct {
	Namespace string `json:"namespace"`
	Managed   bool   `json:"managed"`
	// Ancestors are nearest first.
	Ancestors   []string                `json:"ancestors,omitempty"`
	Objects     []Answer                `json:"objects,omitempty"`
	PullSecrets []PullSecret            `json:"pullSecrets,omitempty"`
	Labels      []describe.ManagedValue `json:"labels,omitempty"`
	Annotations []describe.ManagedValue `json:"annotations,omitempty"`
	Conditions  []cmdutil.Condition     `json:"conditions,omitempty"`
	Sections    cmdutil.Sections        `json:"sections,omitempty"`
	// Unreadable lists what the user was not allowed to read.
	Unreadable []string `json:"unreadable,omitempty"`

	oneObject bool
}

// NewCommand returns the explain command.
func NewCommand(s *cmdutil.Session) *cobra.Command {
	return s.WithReport(&cobra.Command{
		Use:   "explain [KIND/NAME] [-n NAMESPACE]",
		Short: "Say where an object came from, or why it is not there",
		Long: `Say where an object came from, or why it is not there. If you name no object, explain every object, label and
annotation that the namespace inherits. The command never prints an object's content.`,
		Example: `  kubectl hns explain secret/registry -n cart
  kubectl hns explain -n cart`,
		Args:              cmdutil.ArgCount(0, 2),
		ValidArgsFunction: cobra.NoFileCompletions,
	}, func(ctx context.Context, args []string) (cmdutil.Report, error) {
		return explain(ctx, s, strings.Join(args, "/"))
	})
}

func explain(ctx context.Context, s *cmdutil.Session, object string) (*Explanation, error) {
	resource, name, _ := strings.Cut(object, "/")
	if object != "" && (resource == "" || name == "") {
		return nil, cmdutil.Usagef("name the object as KIND/NAME, such as secret/registry, or leave it out to explain the whole namespace")
	}
	defer s.Progress("Reading the ancestors")()
	namespace, err := s.Namespace()
	if err != nil {
		return nil, err
	}
	snap, err := s.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.RequireNamespace(ctx, snap.Forest, namespace); err != nil {
		return nil, err
	}
	if err := cmp.Or(snap.IncludeLineage(ctx, namespace), snap.ReadAddons(ctx)); err != nil {
		return nil, err
	}
	to := propagate.To(snap.Settings.Trace(snap, namespace))
	result := &Explanation{
		Namespace: to.Self().Name, Managed: to.Managed, oneObject: object != "",
		Ancestors: cmdutil.Map(to.Ancestors(), func(node tree.Node) string { return node.Name }),
	}
	if hierarchy := to.Self().Hierarchy; hierarchy != nil {
		result.Conditions = cmdutil.ConditionsOf(hierarchy.Status.Conditions)
	}
	if result.oneObject {
		err = explainObject(ctx, s, result, snap, to, resource, name)
	} else {
		err = explainNamespace(ctx, s, result, snap, to)
	}
	result.Unreadable = s.WarnForbidden(snap.Forbidden)
	return result, err
}

func explainObject(ctx context.Context, s *cmdutil.Session, result *Explanation, snap *snapshot.Snapshot, to *propagate.Destination, resource, name string) error {
	kind, err := s.FindKind(resource)
	if err != nil {
		return err
	}
	rule := propagate.RuleFor(snap.Rules, kind)
	if err := snap.ReadObjects(ctx, []propagate.Rule{rule}); err != nil {
		return err
	}
	explainer := newExplainer(snap, to, rule)
	answer := explainer.explain(name)
	result.Objects = []Answer{answer}
	// A PropagationFailed condition can only concern this object if a write to it is pending.
	result.Conditions = slices.DeleteFunc(result.Conditions, func(p cmdutil.Condition) bool {
		return answer.State != Pending || p.Type != api.ConditionPropagationFailed
	})
	result.PullSecrets, err = explainPullSecrets(ctx, snap, to, kind, explainer.have[name])
	return err
}

func explainNamespace(ctx context.Context, s *cmdutil.Session, result *Explanation, snap *snapshot.Snapshot, to *propagate.Destination) error {
	rules := snap.ActiveRules()
	err := snap.ReadObjects(ctx, rules)
	if err != nil {
		return err
	}
	for _, rule := range rules {
		explainer := newExplainer(snap, to, rule)
		for _, name := range explainer.names() {
			result.Objects = append(result.Objects, explainer.explain(name))
		}
	}
	if to.Managed {
		result.Labels, result.Annotations = describe.ManagedValues(snap, to.ManagedLabels()), describe.ManagedValues(snap, to.ManagedAnnotations())
	}
	secrets, err := readPullSecrets(ctx, snap, to)
	if err != nil {
		return err
	}
	result.PullSecrets = secrets.ofNamespace()
	result.Sections, err = describe.QuotasAndAddons(ctx, s, result.Namespace)
	return err
}

// valueLine names the mode only if it is not the usual one.
func valueLine(v describe.ManagedValue) string {
	if v.Mode == api.MetaEnforced {
		return v.WithOrigin()
	}
	return v.WithMode()
}

func answerLines(answer Answer, place string) []string {
	lines := []string{fmt.Sprintf("%s/%s%s: %s", answer.Kind, answer.Name, place, answer.Detail)}
	for _, source := range answer.Skipped {
		lines = append(lines, fmt.Sprintf("  the one in %s does not arrive: %s", source.Namespace, source.Detail))
	}
	return lines
}

// WriteText implements cmdutil.Report.
func (e *Explanation) WriteText(out *terminal.Stream) error {
	var conditions, sections, pull cmdutil.Sections
	pull.Add("Pull secrets", pullSecretLines(e.PullSecrets))
	conditions.Add("Conditions", cmdutil.Map(e.Conditions, cmdutil.Condition.String))
	if e.oneObject {
		for _, line := range answerLines(e.Objects[0], " in "+e.Namespace) {
			out.Linef("%s", line)
		}
		slices.Concat(pull, conditions).Print(out)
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
	objects := map[bool][]string{}
	for _, answer := range e.Objects {
		inherited := answer.State == Inherited
		objects[inherited] = append(objects[inherited], answerLines(answer, "")...)
	}
	sections.Add("Inherited objects", objects[true])
	sections.Add("Not inherited, or not current", objects[false])
	sections.Add("Labels", cmdutil.Map(e.Labels, valueLine))
	sections.Add("Annotations", cmdutil.Map(e.Annotations, valueLine))
	slices.Concat(sections, pull, e.Sections, conditions).Print(out)
	return nil
}
