package cli

import (
	"github.com/spf13/cobra"

	"github.com/espalier-k8s/espalier/internal/cli/terminal"
	"github.com/espalier-k8s/espalier/internal/version"
)

const versionPrefix = "kubectl-hns version "

type versionReport struct {
	Version string `json:"version"`
}

func (r versionReport) writeText(out *terminal.Stream) error {
	out.Linef(versionPrefix+"%s", r.Version)
	return nil
}

func newVersionCommand(s *session) *cobra.Command {
	var as format
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print the plugin's version",
		Args:  argCount(0, 0),
		RunE:  func(*cobra.Command, []string) error { return s.print(as, versionReport{version.String()}) },
	}
	as.addFlag(cmd)
	return cmd
}
