package cli

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/survey"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
)

type treeReport struct {
	Trees []branch `json:"trees"`
}

type branch struct {
	Name         string    `json:"name"`
	Subnamespace bool      `json:"subnamespace"`
	Unreadable   bool      `json:"unreadable,omitempty"`
	Conditions   []problem `json:"conditions,omitempty"`
	Children     []branch  `json:"children,omitempty"`
}

func newTreeCommand(s *session) *cobra.Command {
	var (
		all bool
		as  format
	)
	cmd := &cobra.Command{
		Use:     "tree NAMESPACE... | -A",
		Short:   "Draw the trees below namespaces",
		Example: "  kubectl hns tree shop lab",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 && !all {
				return usagef("Must specify the root of each tree to draw, or pass --all-namespaces")
			}
			return checkNamespaceNames(args...)
		},
		ValidArgsFunction: s.completeNamespaces(),
		RunE: s.connected(func(ctx context.Context, args []string) error {
			result, err := s.readTrees(ctx, args, all)
			if err != nil {
				return err
			}
			return s.print(as, result)
		}),
	}
	cmd.Flags().BoolVarP(&all, "all-namespaces", "A", false, "Draw every tree that you can find")
	as.addFlag(cmd)
	return cmd
}

func (s *session) readTrees(ctx context.Context, tops []string, all bool) (treeReport, error) {
	defer s.Progress("Reading namespaces")()
	var result treeReport
	found, err := s.survey(ctx)
	if err != nil {
		return result, err
	}
	if all {
		visible, err := s.visibleNamespaces(ctx, found)
		if err != nil {
			return result, err
		}
		tops = topsAmong(found, visible)
	} else {
		for _, top := range tops {
			if err := s.requireNamespace(ctx, found, top); err != nil {
				return result, err
			}
		}
		if _, err := found.ReadSubtrees(ctx, tops...); err != nil {
			return result, err
		}
	}
	for _, top := range tops {
		result.Trees = append(result.Trees, grow(found, top))
	}
	if !all || found.ListsNamespaces() {
		s.warnOfGaps(found.Gaps)
	}
	return result, nil
}

// topsAmong are the namespaces that no other among them leads to: roots, orphans and members of cycles.
func topsAmong(found *survey.Survey, names []string) []string {
	below := map[string]bool{}
	for _, name := range names {
		for _, child := range found.KnownChildren(name) {
			below[child] = !onCycle(found, child)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return below[name] })
}

func onCycle(found *survey.Survey, name string) bool {
	seen := map[string]bool{"": true}
	for above := found.Node(name).Parent(); !seen[above]; above = found.Node(above).Parent() {
		seen[above] = true
	}
	return seen[name]
}

func grow(found *survey.Survey, name string) branch {
	node := found.Node(name)
	grown := branch{Name: name, Unreadable: found.Hidden(name)}
	if node.Exists() {
		grown.Subnamespace = node.Namespace.Annotations[api.AnnotationSubnamespaceOf] != ""
	}
	if node.Hierarchy != nil {
		grown.Conditions = problemsOf(node.Hierarchy.Status.Conditions)
	}
	for _, child := range found.KnownChildren(name) {
		if !onCycle(found, child) {
			grown.Children = append(grown.Children, grow(found, child))
		}
	}
	return grown
}

// drawing is the state of the trailers while trees are drawn.
type drawing struct {
	out           *terminal.Stream
	footnotes     []problem
	subnamespaces bool
}

func (r treeReport) writeText(out *terminal.Stream) error {
	d := &drawing{out: out}
	for _, top := range r.Trees {
		d.draw(top, "", "")
	}
	if d.subnamespaces {
		out.Linef("\n[s] indicates subnamespaces")
	}
	if len(d.footnotes) > 0 {
		out.Linef("\nConditions:")
	}
	for i, footnote := range d.footnotes {
		out.Linef("%d) %s", i+1, footnote.String())
	}
	return nil
}

func (d *drawing) draw(b branch, lead, indent string) {
	if b.Subnamespace && lead != "" {
		lead += "[s] "
		d.subnamespaces = true
	}
	d.out.Linef("%s%s%s", lead, b.Name, d.marks(b.Conditions))
	for i, child := range b.Children {
		if i < len(b.Children)-1 {
			d.draw(child, indent+"├── ", indent+"│   ")
		} else {
			d.draw(child, indent+"└── ", indent+"    ")
		}
	}
}

func (d *drawing) marks(problems []problem) string {
	if len(problems) == 0 {
		return ""
	}
	var numbers []int
	for _, p := range problems {
		if !slices.Contains(d.footnotes, p) {
			d.footnotes = append(d.footnotes, p)
		}
		numbers = append(numbers, slices.Index(d.footnotes, p)+1)
	}
	slices.Sort(numbers)
	return " (" + strings.Join(linesOf(numbers, strconv.Itoa), ",") + ")"
}
