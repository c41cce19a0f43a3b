package cmdutil

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/espalier-k8s/espalier/internal/cli/terminal"
)

// FlagAllowCascade is the flag with which set and delete allow cascading deletion.
const FlagAllowCascade = "allowCascadingDeletion"

// NewGroupCommand returns a command that only has subcommands, and fails on an unknown one.
func NewGroupCommand(use, short string, members ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use:   use,
		Short: short,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return Usagef("unknown command %q for %q", args[0], cmd.CommandPath())
			}
			return cmd.Help()
		},
	}
	group.AddCommand(members...)
	return group
}

// ArgCount accepts between least and most arguments.
func ArgCount(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return Usagef("not enough arguments to '%s'", cmd.Name())
		case len(args) > most:
			return Usagef("too many arguments to '%s'", cmd.Name())
		}
		return nil
	}
}

// OneNamespace accepts exactly one argument, which must be a valid namespace name.
func OneNamespace(cmd *cobra.Command, args []string) error {
	if err := ArgCount(1, 1)(cmd, args); err != nil {
		return err
	}
	return CheckNamespaceNames(args...)
}

// CheckNamespaceNames returns an error for the first name that is not a valid namespace name.
func CheckNamespaceNames(names ...string) error {
	for _, name := range names {
		if causes := validation.IsDNS1123Label(name); len(causes) > 0 {
			return fmt.Errorf("%q is not a namespace name: %s", name, strings.Join(causes, "; "))
		}
	}
	return nil
}

// AddFlagCheck makes a command call check before it runs, after any checks that were added earlier.
func AddFlagCheck(cmd *cobra.Command, check func() error) {
	earlier := cmd.PreRunE
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		if earlier != nil {
			if err := earlier(cmd, args); err != nil {
				return err
			}
		}
		return check()
	}
}

// funcFlag is a flag whose value a function parses.
type funcFlag struct {
	typeName string
	set      func(string) error
}

func (funcFlag) String() string          { return "" }
func (f funcFlag) Type() string          { return f.typeName }
func (f funcFlag) Set(text string) error { return f.set(text) }

// FuncFlag returns a flag value that passes each use to set. The help shows typeName after the flag.
func FuncFlag(typeName string, set func(string) error) pflag.Value { return funcFlag{typeName, set} }

// AddDryRunFlag adds --dry-run, which also takes kubectl's values. A preview needs the cluster, so client means server.
func AddDryRunFlag(cmd *cobra.Command, enabled *bool, usage string) {
	cmd.Flags().BoolVar(enabled, "dry-run", false, usage)
	flag := cmd.Flags().Lookup("dry-run")
	flag.Value = dryRunFlag{flag.Value}
}

type dryRunFlag struct{ pflag.Value }

// IsBoolFlag makes the help show the flag without a value.
func (dryRunFlag) IsBoolFlag() bool { return true }

func (d dryRunFlag) Set(text string) error {
	asBool := map[string]string{"server": "true", "client": "true", "none": "false"}
	if d.Value.Set(cmp.Or(asBool[text], text)) != nil {
		return errors.New("use server, client or none, or leave out the value")
	}
	return nil
}

// Completing completes the names that find returns. It discards warnings, which would garble the prompt.
func (s *Session) Completing(find func(context.Context) ([]string, error)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
		s.Console = terminal.NewConsole(io.Discard, io.Discard)
		if s.connect() != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		names, _ := find(cmd.Context())
		return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) }), cobra.ShellCompDirectiveNoFileComp
	}
}

// CompleteNamespaces completes the namespaces that the user can find.
func (s *Session) CompleteNamespaces() cobra.CompletionFunc {
	return s.Completing(func(ctx context.Context) ([]string, error) {
		forest, err := s.Forest(ctx)
		if err != nil {
			return nil, err
		}
		return s.NamespaceNames(ctx, forest)
	})
}

// FirstArgument applies a completion to the first argument only.
func FirstArgument(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(cmd, args, prefix)
	}
}

// CompleteFlag registers a completion for a flag, which must exist.
func CompleteFlag(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	utilruntime.Must(cmd.RegisterFlagCompletionFunc(flag, complete))
}
