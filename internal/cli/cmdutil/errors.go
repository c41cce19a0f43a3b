package cmdutil

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// Failf returns an error that is printed without the "Error:" prefix, because scripts rely on its exact wording.
func Failf(format string, args ...any) error { return failure{fmt.Errorf(format, args...)} }

type usageError struct{ error }

// Usagef returns an error for a mistake in the command line. The command's one-line synopsis is printed after it.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// AnchorFailure words a failed request for an anchor as HNC's plugin did. It returns nil if err is nil.
func AnchorFailure(verb string, err error) error {
	if err == nil {
		return nil
	}
	return Failf("\nCould not %s subnamespace anchor.\nReason: %w", verb, err)
}

// PrintError writes a command's error to stderr, followed by any hint or usage that goes with it.
func PrintError(cmd *cobra.Command, err error) {
	if _, verbatim := errors.AsType[failure](err); verbatim {
		cmd.PrintErrln(err)
	} else {
		cmd.PrintErrln("Error:", err)
	}
	noKind, _ := errors.AsType[*meta.NoKindMatchError](err)
	noResource, _ := errors.AsType[*meta.NoResourceMatchError](err)
	if noKind != nil && noKind.GroupKind.Group == api.Group || noResource != nil && noResource.PartialResource.Group == api.Group {
		cmd.PrintErrln("Espalier does not seem to be installed in this cluster; check --context, or ask an operator to install it.")
	}
	if _, misused := errors.AsType[usageError](err); misused {
		printSynopsis(cmd)
	}
}

// printSynopsis points to --help for the flags, because listing them would push the error off the screen.
func printSynopsis(cmd *cobra.Command) {
	synopsis, details := cmd.UseLine(), "flags"
	if cmd.HasAvailableSubCommands() {
		synopsis, details = cmd.CommandPath()+" COMMAND", "commands"
	}
	cmd.PrintErrf("Usage: %s\nRun '%s --help' to see its %s.\n", synopsis, cmd.CommandPath(), details)
}
