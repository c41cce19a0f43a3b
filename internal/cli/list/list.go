// Package list implements kubectl hns list.
package list

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/duration"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
)

// The formats that list has besides JSON and YAML. Both are kinds of text.
const (
	formatName cmdutil.Format = "name"
	formatWide cmdutil.Format = "wide"
)

type listing struct {
	Namespaces []api.ReviewedNamespace `json:"namespaces"`

	format cmdutil.Format
	now    time.Time
}

// NewCommand returns the list command.
func NewCommand(s *cmdutil.Session) *cobra.Command {
	var selector, output string
	formats := []string{"json", "yaml", string(formatName), string(formatWide)}
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List your namespaces",
		Long: `List the namespaces that you may get, whether a RoleBinding names you or one of your groups.
You do not need the right to list namespaces, because the manager looks them up for you.`,
		Example:           "  kubectl hns list\n  kubectl hns list -l shop.tree.hnc.x-k8s.io/depth -o name",
		Args:              cmdutil.ArgCount(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: s.Connected(func(ctx context.Context, _ []string) error {
			answer, err := s.Review(ctx, api.SelfNamespaceReviewSpec{LabelSelector: selector})
			if err != nil {
				return cmdutil.Failf("Could not list your namespaces: %w", err)
			}
			result := listing{Namespaces: answer.Namespaces, format: cmdutil.Format(output), now: time.Now()}
			if len(result.Namespaces) == 0 && (output == "" || result.format == formatWide) {
				s.Err.Linef("No namespaces found.")
				return nil
			}
			return s.Print(result.format, result)
		}),
	}
	cmd.Flags().StringVarP(&selector, "selector", "l", "", "A selector on the namespaces' labels, such as env=prod")
	cmd.Flags().StringVarP(&output, "output", "o", "", "Print json, yaml, name or wide")
	cmdutil.CompleteFlag(cmd, "output", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
	cmdutil.AddFlagCheck(cmd, func() error {
		if _, err := labels.Parse(selector); err != nil {
			return cmdutil.Usagef("-l takes a label selector such as env=prod: %w", err)
		}
		if output != "" && !slices.Contains(formats, output) {
			return cmdutil.Usagef("-o takes %s", strings.Join(formats, ", "))
		}
		s.Timeout = cmdutil.ClusterTimeout
		return nil
	})
	return cmd
}

func (l listing) WriteText(out *terminal.Stream) error {
	if l.format == formatName {
		for _, namespace := range l.Namespaces {
			out.Linef("namespace/%s", namespace.Name)
		}
		return nil
	}
	shown := func(cells ...string) []string {
		const wideOnly = 4
		if l.format == formatWide {
			return cells
		}
		return cells[:len(cells)-wideOnly]
	}
	table := out.Table(shown("NAME", "PARENT", "READY", "AGE", "EXPIRES", "REASON", "SUBNAMESPACE", "PROTECTED", "LABELS")...)
	for _, n := range l.Namespaces {
		ready := "False"
		if n.Ready {
			ready = "True"
		}
		table.Row(shown(n.Name, cmp.Or(n.Parent, "<none>"), ready, duration.HumanDuration(l.now.Sub(n.CreationTimestamp.Time)),
			cmdutil.TimeLeft(n.ExpiresAt, l.now), n.Reason, strconv.FormatBool(n.Subnamespace), strconv.FormatBool(n.DeletionProtection),
			labels.FormatLabels(n.Labels))...)
	}
	return table.Flush()
}
