package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/preview"
	"github.com/espalier-k8s/espalier/internal/cli/survey"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

// dryRun holds --dry-run and its -o.
type dryRun struct {
	enabled bool
	as      format
}

func (d *dryRun) addFlags(cmd *cobra.Command) {
	addDryRunFlag(cmd, &d.enabled, "Change nothing: show what would happen, and ask the server whether it would be admitted")
	d.as.addFlag(cmd)
	checkFirst(cmd, func() error {
		if d.as != "" && !d.enabled {
			return usagef("-o formats a preview, so it needs --dry-run")
		}
		return nil
	})
}

// undecided is the answer of a server that cannot judge a step until an earlier one has really been taken.
type undecided struct {
	error

	// foresee runs once the effects are worked out, and returns the refusal that they make certain, if any.
	foresee func() error
}

// Verdict is the server's answer to a dry run.
type Verdict string

// Verdicts.
const (
	Admitted  Verdict = "Admitted"
	Refused   Verdict = "Refused"
	Undecided Verdict = "Undecided"
)

// Preview is what --dry-run prints.
type Preview struct {
	preview.Effects

	Sections []section `json:"sections,omitempty"`
	// Unreadable is what the caller could not read, so that the effects there are missing.
	Unreadable []string `json:"unreadable,omitempty"`
	Verdict    Verdict  `json:"verdict"`
	Reason     string   `json:"reason,omitempty"`
}

// previewSubtree previews a change to name that can reach all below it. newParent may be empty.
// answer is what the server said to the dry run.
func (s *session) previewSubtree(ctx context.Context, dry dryRun, answer error, name, newParent string, propose func(*survey.Snapshot) preview.Change) error {
	refused := answer != nil
	return s.preview(ctx, dry, answer, func(now *survey.Snapshot) (preview.Change, error) {
		members, err := now.CoverSubtrees(ctx, name)
		if err := errors.Join(err, now.CoverLineage(ctx, name)); err != nil {
			return preview.Change{}, err
		}
		if newParent != "" {
			if err := now.CoverLineage(ctx, newParent); err != nil {
				return preview.Change{}, err
			}
			// The rules would show the halt that follows such a move, which the server never admits.
			if slices.Contains(members, newParent) || !now.Settings.Manages(now.Node(newParent)) && !now.Hidden(newParent) && refused {
				return preview.Change{Graph: now}, nil
			}
		}
		if err := s.prepareFeatures(ctx, now); err != nil {
			return preview.Change{}, err
		}
		change := propose(now)
		change.Namespaces, change.Rules = members, rulesInUse(now)
		return change, nil
	})
}

// rulesInUse leaves out the ignored kinds, unless something other than an ancestor may place them.
func rulesInUse(now *survey.Snapshot) []propagate.Rule {
	return slices.DeleteFunc(slices.Clone(now.Rules), func(rule propagate.Rule) bool {
		return rule.Spec.Mode == api.Ignore && len(now.Suppliers) == 0
	})
}

// preview prints what a change would do, and fails if the server would refuse it.
func (s *session) preview(ctx context.Context, dry dryRun, answer error, propose func(*survey.Snapshot) (preview.Change, error)) error {
	open, isOpen := errors.AsType[undecided](answer)
	if isOpen {
		answer = nil
	} else if _, refused := errors.AsType[*apierrors.StatusError](answer); answer != nil && !refused {
		return answer
	}
	result := Preview{Verdict: Admitted}
	if err := s.workOut(ctx, &result, propose); err != nil {
		return errors.Join(err, answer)
	}
	if isOpen {
		result.Verdict, result.Reason, answer = Undecided, open.Error(), open.foresee()
	}
	if status, refused := errors.AsType[*apierrors.StatusError](answer); refused {
		result.Verdict, result.Reason = Refused, status.Error()
	}
	return errors.Join(s.print(dry.as, result), answer)
}

func (s *session) workOut(ctx context.Context, result *Preview, propose func(*survey.Snapshot) (preview.Change, error)) error {
	defer s.Progress("Working out the effects")()
	now, err := s.snapshot(ctx)
	if err != nil {
		return err
	}
	change, err := propose(now)
	if err != nil {
		return err
	}
	if err := now.ReadObjects(ctx, change.Rules); err != nil {
		return err
	}
	if result.Effects, err = preview.Compute(now, change); err != nil {
		return err
	}
	result.Sections, err = s.previewFeatures(ctx, now, change)
	result.Unreadable = s.warnOfGaps(now.Gaps)
	return err
}

func (p Preview) writeText(out *terminal.Stream) error {
	out.Linef("Dry run: nothing was changed.")
	sections := append([]section{
		{"Parents", linesOf(p.Parents, func(c preview.ParentChange) string {
			return fmt.Sprintf("%s: %s -> %s", c.Namespace, cmp.Or(c.From, "(none)"), cmp.Or(c.To, "(none)"))
		})},
		{"Namespaces deleted, with everything in them", p.DeletedNamespaces},
		{"Namespaces orphaned, and so halted", p.OrphanedNamespaces},
		{"Access lost", accessLines(p.AccessLost)},
		{"Access gained", accessLines(p.AccessGained)},
		{"Objects that go", p.objectLines(propagate.Delete)},
		{"Objects that come", p.objectLines(propagate.Create)},
		{"Objects that change", p.objectLines(propagate.Update)},
		{"Objects that collide with one of the namespace's own", p.objectLines(propagate.Collide, propagate.Overwrite)},
		{"Labels", linesOf(p.Labels, metadataLine)},
		{"Annotations", linesOf(p.Annotations, metadataLine)},
	}, p.Sections...)
	writeSections(out, sections...)
	if !slices.ContainsFunc(sections, func(part section) bool { return len(part.Lines) > 0 }) {
		out.Linef("\nNo effect on namespaces, access, objects or labels was found.")
	}
	switch p.Verdict {
	case Admitted:
		out.Linef("\nThe server would admit this.")
	case Refused:
		out.Linef("\nThe server would refuse this.")
	case Undecided:
		out.Linef("\nThe server cannot say yet: %s.", p.Reason)
	}
	return nil
}

func linesOf[T any](items []T, line func(T) string) []string {
	var lines []string
	for _, item := range items {
		lines = append(lines, line(item))
	}
	return lines
}

// byNamespace gives one line to a thing that happens in several namespaces.
type byNamespace struct {
	order      []string
	namespaces map[string][]string
}

func (b *byNamespace) add(what, namespace string) {
	if b.namespaces == nil {
		b.namespaces = map[string][]string{}
	}
	if b.namespaces[what] == nil {
		b.order = append(b.order, what)
	}
	b.namespaces[what] = append(b.namespaces[what], namespace)
}

func (b *byNamespace) lines() []string {
	return linesOf(b.order, func(what string) string { return what + " in " + strings.Join(b.namespaces[what], ", ") })
}

func accessLines(accesses []preview.Access) []string {
	var grouped byNamespace
	for _, access := range accesses {
		grouped.add(access.Subject+" as "+access.Role, access.Namespace)
	}
	return grouped.lines()
}

func (p Preview) objectLines(actions ...propagate.Action) []string {
	var grouped byNamespace
	for _, object := range p.Objects {
		if slices.Contains(actions, object.Action) {
			grouped.add(fmt.Sprintf("%s/%s (from %s)", object.Kind, object.Name, object.From), object.Namespace)
		}
	}
	return grouped.lines()
}

func metadataLine(change preview.MetadataChange) string {
	text := func(value *string) string {
		if value == nil {
			return "(none)"
		}
		return fmt.Sprintf("%q", *value)
	}
	return fmt.Sprintf("%s on %s: %s -> %s", change.Key, change.Namespace, text(change.From), text(change.To))
}
