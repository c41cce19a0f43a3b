// Package tree implements kubectl hns tree.
package tree

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
)

type treeReport struct {
	Trees []branch `json:"trees"`

	now time.Time
}

type branch struct {
	Name         string              `json:"name"`
	Subnamespace bool                `json:"subnamespace"`
	Unreadable   bool                `json:"unreadable,omitempty"`
	Protected    bool                `json:"deletionProtection,omitempty"`
	ExpiresAt    *metav1.Time        `json:"expiresAt,omitempty"`
	Conditions   []cmdutil.Condition `json:"conditions,omitempty"`
	Children     []branch            `json:"children,omitempty"`
}

// NewCommand returns the tree command.
func NewCommand(s *cmdutil.Session) *cobra.Command {
	var (
		all  bool
		tops []string
	)
	cmd := &cobra.Command{
		Use:     "tree [NAMESPACE... | -A]",
		Short:   "Draw the trees below namespaces, or below the current one",
		Example: "  kubectl hns tree shop lab",
		Args: func(cmd *cobra.Command, args []string) (err error) {
			if tops = args; len(args) > 0 || all {
				return cmdutil.CheckNamespaceNames(args...)
			}
			current, err := s.Namespace()
			if !cmd.Flags().Changed("namespace") && (err != nil || current == metav1.NamespaceDefault) {
				return cmdutil.Usagef("Must specify the root of each tree to draw, set a namespace in your context, or pass --all-namespaces")
			}
			tops = []string{current}
			return err
		},
		ValidArgsFunction: s.CompleteNamespaces(),
	}
	cmd.Flags().BoolVarP(&all, "all-namespaces", "A", false, "Draw every tree that you can find")
	return s.WithReport(cmd, func(ctx context.Context, _ []string) (cmdutil.Report, error) { return readTrees(ctx, s, tops, all) })
}

func readTrees(ctx context.Context, s *cmdutil.Session, tops []string, all bool) (treeReport, error) {
	defer s.Progress("Reading namespaces")()
	result := treeReport{Trees: []branch{}, now: time.Now()}
	forest, err := s.Forest(ctx)
	if err != nil {
		return result, err
	}
	if err := forest.ListAnchors(ctx); err != nil {
		return result, fmt.Errorf("listing anchors: %w", err)
	}
	var members []string
	if all {
		if members, err = s.OutlineVisible(ctx, forest); err != nil {
			return result, err
		}
		tops = forest.Tops(slices.Clone(members))
	} else {
		for _, top := range tops {
			if err := s.RequireNamespace(ctx, forest, top); err != nil {
				return result, err
			}
		}
		if members, err = s.OutlineSubtrees(ctx, forest, tops...); err != nil {
			return result, err
		}
	}
	expiries, err := s.Expiries(ctx, cmdutil.Map(members, forest.Node)...)
	if err != nil {
		return result, err
	}
	for _, top := range tops {
		result.Trees = append(result.Trees, buildBranch(forest, expiries, top))
	}
	if !all || forest.ListsNamespaces() {
		s.WarnForbidden(forest.Forbidden)
	}
	return result, nil
}

func buildBranch(forest *snapshot.Forest, expiries map[string]*metav1.Time, name string) branch {
	node := forest.Node(name)
	result := branch{Name: name, Unreadable: forest.Hidden(name), Protected: node.Protected(), ExpiresAt: expiries[name]}
	if node.Exists() {
		result.Subnamespace = node.Namespace.Annotations[api.AnnotationSubnamespaceOf] != ""
	}
	if node.Hierarchy != nil {
		result.Conditions = cmdutil.ConditionsOf(node.Hierarchy.Status.Conditions)
	}
	for _, child := range forest.KnownChildren(name) {
		if !forest.InCycle(child) {
			result.Children = append(result.Children, buildBranch(forest, expiries, child))
		}
	}
	return result
}

// treeWriter draws trees, and collects what the legend and the footnotes below them must explain.
type treeWriter struct {
	out           *terminal.Stream
	footnotes     []cmdutil.Condition
	subnamespaces bool
	now           time.Time
}

func (r treeReport) WriteText(out *terminal.Stream) error {
	d := &treeWriter{out: out, now: r.now}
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
	marks := d.marks(b.Conditions)
	if b.Protected {
		marks += " (protected)"
	}
	if b.ExpiresAt != nil {
		verb := "expires"
		if b.ExpiresAt.Time.Before(d.now) {
			verb = "was due to expire"
		}
		marks += " (" + verb + " " + cmdutil.TimeLeft(b.ExpiresAt, d.now) + ")"
	}
	d.out.Linef("%s%s%s", lead, b.Name, marks)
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
