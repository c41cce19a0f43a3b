package cli

import (
	"errors"
	"strconv"

	"github.com/spf13/cobra"
)

// checkFirst adds a check of the flags to those that a command makes before it runs.
func checkFirst(cmd *cobra.Command, check func() error) {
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

// dryRunFlag is a switch that also takes kubectl's values. A preview needs the cluster, so client is the same as server.
type dryRunFlag bool

func addDryRunFlag(cmd *cobra.Command, enabled *bool, usage string) {
	cmd.Flags().VarPF((*dryRunFlag)(enabled), "dry-run", "", usage).NoOptDefVal = "true"
}

func (d *dryRunFlag) String() string { return strconv.FormatBool(bool(*d)) }

func (*dryRunFlag) Type() string { return "bool" }

// IsBoolFlag has the help show it as a switch.
func (*dryRunFlag) IsBoolFlag() bool { return true }

func (d *dryRunFlag) Set(text string) error {
	switch text {
	case "server", "client":
		*d = true
	case "none":
		*d = false
	default:
		enabled, err := strconv.ParseBool(text)
		if err != nil {
			return errors.New("use server, client or none, or leave out the value")
		}
		*d = dryRunFlag(enabled)
	}
	return nil
}
