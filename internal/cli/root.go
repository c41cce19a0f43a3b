// Package cli is kubectl-hns, with a file for each command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/espalier-k8s/espalier/internal/version"
)

// NewRootCommand returns the plugin with all its commands, reading and writing the given streams.
func NewRootCommand(streams genericiooptions.IOStreams) *cobra.Command {
	s := newSession(streams)
	root := &cobra.Command{
		Use:               "kubectl-hns",
		Short:             "Work with trees of namespaces",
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
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageError{err} })
	s.addFlags(root)
	root.AddCommand(
		newAddonCommand(s),
		newAdoptCommand(s),
		newConfigCommand(s),
		newCreateCommand(s),
		newDeleteCommand(s),
		newDescribeCommand(s),
		newDoctorCommand(s),
		newExplainCommand(s),
		newGetCommand(s),
		newMigrateCommand(s),
		newMoveCommand(s),
		newQuotaCommand(s),
		newReleaseCommand(s),
		newSetCommand(s),
		newTreeCommand(s),
		newUninstallCommand(s),
		newVersionCommand(s),
	)
	return root
}

// Run runs one command line, reports any failure on stderr, and returns the exit status.
func Run(ctx context.Context, args []string, streams genericiooptions.IOStreams) int {
	root := NewRootCommand(streams)
	root.SetArgs(append([]string{}, args...)) // Given nil, cobra would read os.Args.
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if _, worded := errors.AsType[failure](err); worded {
		root.PrintErrln(err)
	} else {
		root.PrintErrln("Error:", err)
	}
	if meta.IsNoMatchError(err) && strings.Contains(err.Error(), "hnc.x-k8s.io") {
		root.PrintErrln("Espalier does not seem to be installed in this cluster; check --context, or ask an operator to install it.")
	}
	if _, misused := errors.AsType[usageError](err); misused {
		root.PrintErr(cmd.UsageString())
	}
	return 1
}

// failure is an error whose wording scripts rely on, so it is printed with no prefix.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

func failf(format string, args ...any) error { return failure{fmt.Errorf(format, args...)} }

// usageError is a mistake in the command line. The usage follows it.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// argCount accepts from least to most arguments.
func argCount(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return usagef("not enough arguments to '%s'", cmd.Name())
		case len(args) > most:
			return usagef("too many arguments to '%s'", cmd.Name())
		}
		return nil
	}
}

// newGroupCommand returns a command that only holds others, and fails on a name that is none of them.
func newGroupCommand(use, short string, members ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use:   use,
		Short: short,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usagef("unknown command %q for %q", args[0], cmd.CommandPath())
			}
			return cmd.Help()
		},
	}
	group.AddCommand(members...)
	return group
}
