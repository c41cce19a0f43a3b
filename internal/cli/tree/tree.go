// Package tree implements kubectl hns tree.
package tree

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
)

type treeReport struct {
	Trees []branch `json:"trees"`
}

type branch struct {
	Name         string              `json:"name"`
	Subnamespace bool                `json:"subnamespace"`
	Unreadable   bool                `json:"unreadable,omitempty"`
	Conditions   []cmdutil.Condition `json:"conditions,omitempty"`
	Children     []branch            `json:"children,omitempty"`
}

// NewCommand returns the tree command.
func NewCommand(s *cmdutil.Session) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:     "tree NAMESPACE... | -A",
		Short:   "Draw the trees below namespaces",
		Example: "  kubectl hns tree shop lab",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 && !all {
				return cmdutil.Usagef("Must specify the root of each tree to draw, or pass --all-namespaces")
			}
			return cmdutil.CheckNamespaceNames(args...)
		},
		ValidArgsFunction: s.CompleteNamespaces(),
	}
	cmd.Flags().BoolVarP(&all, "all-namespaces", "A", false, "Draw every tree that you can find")
	return s.WithReport(cmd, func(ctx context.Context, args []string) (cmdutil.Report, error) { return readTrees(ctx, s, args, all) })
}

func readTrees(ctx context.Context, s *cmdutil.Session, tops []string, all bool) (treeReport, error) {
	defer s.Progress("Reading namespaces")()
	var result treeReport
	forest, err := s.Forest(ctx)
	if err != nil {
		return result, err
	}
	if all {
		visible, err := s.VisibleNamespaces(ctx, forest)
		if err != nil {
			return result, err
		}
		tops = forest.Tops(visible)
	} else {
		for _, top := range tops {
			if err := s.RequireNamespace(ctx, forest, top); err != nil {
				return result, err
			}
		}
		if _, err := forest.ReadSubtrees(ctx, tops...); err != nil {
			return result, err
		}
	}
	for _, top := range tops {
		result.Trees = append(result.Trees, buildBranch(forest, top))
	}
	if !all || forest.ListsNamespaces() {
		s.WarnForbidden(forest.Forbidden)
	}
	return result, nil
}

func buildBranch(forest *snapshot.Forest, name string) branch {
	node := forest.Node(name)
	result := branch{Name: name, Unreadable: forest.Hidden(name)}
	if node.Exists() {
		result.Subnamespace = node.Namespace.Annotations[api.AnnotationSubnamespaceOf] != ""
	}
	if node.Hierarchy != nil {
		result.Conditions = cmdutil.ConditionsOf(node.Hierarchy.Status.Conditions)
	}
	for _, child := range forest.KnownChildren(name) {
		if !forest.InCycle(child) {
			result.Children = append(result.Children, buildBranch(forest, child))
		}
	}
	return result
}

// treeWriter draws trees, and collects what the legend and the footnotes below them must explain.
type treeWriter struct {
	out           *terminal.Stream
	footnotes     []cmdutil.Condition
	subnamespaces bool
}

func (r treeReport) WriteText(out *terminal.Stream) error {
	d := &treeWriter{out: out}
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

func (d *treeWriter) draw(b branch, lead, indent string) {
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

func (d *treeWriter) marks(conditions []cmdutil.Condition) string {
	if len(conditions) == 0 {
		return ""
	}
	var numbers []int
	for _, p := range conditions {
		if !slices.Contains(d.footnotes, p) {
			d.footnotes = append(d.footnotes, p)
		}
		numbers = append(numbers, slices.Index(d.footnotes, p)+1)
	}
	slices.Sort(numbers)
	return " (" + strings.Join(cmdutil.Map(numbers, strconv.Itoa), ",") + ")"
}
