// Package cli assembles kubectl-hns. Each group of commands is in the package that is named after it.
package cli

import (
	"context"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/espalier-k8s/espalier/internal/cli/access"
	"github.com/espalier-k8s/espalier/internal/cli/addon"
	"github.com/espalier-k8s/espalier/internal/cli/apply"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/config"
	"github.com/espalier-k8s/espalier/internal/cli/create"
	"github.com/espalier-k8s/espalier/internal/cli/delete"
	"github.com/espalier-k8s/espalier/internal/cli/describe"
	"github.com/espalier-k8s/espalier/internal/cli/doctor"
	"github.com/espalier-k8s/espalier/internal/cli/explain"
	"github.com/espalier-k8s/espalier/internal/cli/get"
	"github.com/espalier-k8s/espalier/internal/cli/hrq"
	"github.com/espalier-k8s/espalier/internal/cli/list"
	"github.com/espalier-k8s/espalier/internal/cli/migrate"
	"github.com/espalier-k8s/espalier/internal/cli/move"
	"github.com/espalier-k8s/espalier/internal/cli/renew"
	"github.com/espalier-k8s/espalier/internal/cli/set"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
	"github.com/espalier-k8s/espalier/internal/cli/tree"
	"github.com/espalier-k8s/espalier/internal/cli/uninstall"
	"github.com/espalier-k8s/espalier/internal/version"
)

// NewRootCommand returns the plugin with all its commands, reading and writing the given streams.
func NewRootCommand(streams genericiooptions.IOStreams) *cobra.Command {
	s := cmdutil.NewSession(streams)
	root := &cobra.Command{
		Use:   "kubectl-hns",
		Short: "Work with trees of namespaces",
		Long: `Work with trees of namespaces. A namespace inherits RBAC and other objects from the namespaces above it.

If you are an admin of a namespace, you can create subnamespaces below it. Each subnamespace has an anchor, which is
a SubnamespaceAnchor object in its parent. Every command uses only your own rights.`,
		Example: `  kubectl hns list
  kubectl hns create shop-cart -n shop --wait
  kubectl hns tree shop`,
		Annotations:       map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl hns"},
		Version:           version.String(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		DisableAutoGenTag: true,
	}
	root.SetVersionTemplate(versionPrefix + "{{.Version}}\n")
	root.SetIn(streams.In)
	root.SetOut(s.Out)
	root.SetErr(s.Err)
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return cmdutil.Usagef("%w", err) })
	s.AddFlags(root)
	root.AddCommand(list.NewCommand(s), renew.NewCommand(s))
	root.AddCommand(tree.NewCommand(s), describe.NewCommand(s), explain.NewCommand(s), get.NewCommand(s), hrq.NewCommand(s))
	root.AddCommand(create.NewCommand(s), delete.NewCommand(s), set.NewCommand(s), move.NewCommand(s), move.NewAdoptCommand(s), move.NewReleaseCommand(s))
	root.AddCommand(apply.NewCommand(s), access.NewCommand(s))
	root.AddCommand(addon.NewCommand(s), config.NewCommand(s), doctor.NewCommand(s), migrate.NewCommand(s), uninstall.NewCommand(s), newVersionCommand(s))
	return root
}

// Run runs one command line, reports any failure on stderr, and returns the exit status.
func Run(ctx context.Context, args []string, streams genericiooptions.IOStreams) int {
	root := NewRootCommand(streams)
	root.SetArgs(append([]string{}, args...)) // Given nil, cobra would read os.Args.
	if cmd, err := root.ExecuteContextC(ctx); err != nil {
		cmdutil.PrintError(cmd, err)
		return 1
	}
	return 0
}

const versionPrefix = "kubectl-hns version "

type versionReport struct {
	Version string `json:"version"`
}

func (r versionReport) WriteText(out *terminal.Stream) error {
	out.Linef(versionPrefix+"%s", r.Version)
	return nil
}

func newVersionCommand(s *cmdutil.Session) *cobra.Command {
	var as cmdutil.Format
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print the plugin's version",
		Args:  cmdutil.ArgCount(0, 0),
		RunE:  func(*cobra.Command, []string) error { return s.Print(as, versionReport{version.String()}) },
	}
	as.AddFlag(cmd)
	return cmd
}
