package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/espalier-k8s/espalier/internal/cli/upkeep"
)

func newUninstallCommand(s *session) *cobra.Command {
	var dry, yes bool
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Remove the manager, admission and Espalier's finalizers, and keep the trees",
		Long: `Deletes what the chart installed, and takes Espalier's finalizers off every object. Namespaces, copies, the CRDs
and their objects stay, so that a reinstall finds the same trees. On a terminal it asks first.

After kubectl delete -f or helm uninstall, it frees whatever they left stuck. It is safe to run again.`,
		Example: "  kubectl hns uninstall --dry-run\n  kubectl hns uninstall",
		Args:    argCount(0, 0),
		RunE: s.withUpkeep(func(ctx context.Context, cluster *upkeep.Cluster) error {
			removal, err := cluster.PlanRemoval(ctx)
			if err != nil {
				return err
			}
			if len(removal.Objects)+removal.Pinned == 0 {
				s.Out.Linef("Nothing to remove.")
				return nil
			}
			if !dry && !yes && !s.confirmRemoval(ctx, removal) {
				return errors.New("not confirmed, so nothing was removed")
			}
			return s.uninstall(ctx, cluster, removal, dry)
		}),
	}
	addDryRunFlag(cmd, &dry, "Change nothing: list what would be removed, and ask the server whether it would be admitted")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "Do not ask, even on a terminal")
	s.markClusterWide(cmd, "it finds the manager's namespace by itself")
	return cmd
}

// confirmRemoval asks only where there is somebody to answer.
func (s *session) confirmRemoval(ctx context.Context, removal *upkeep.Removal) bool {
	if keyboard, isFile := s.in.(io.Writer); !isFile || !printers.IsTerminal(keyboard) {
		return true
	}
	s.Err.Linef("This deletes %d objects of Espalier's install from %s, and frees %d from its finalizers.", len(removal.Objects), s.config.Host, removal.Pinned)
	fmt.Fprint(s.Err, "Namespaces and copies stay, but nothing will propagate or be guarded. Go on? [y/N] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(s.in).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case word := <-answer:
		return slices.Contains([]string{"y", "yes"}, word)
	case <-ctx.Done():
		return false
	}
}

func (s *session) uninstall(ctx context.Context, cluster *upkeep.Cluster, removal *upkeep.Removal, dry bool) error {
	if err := s.deleteAll(ctx, cluster, removal.Objects, dry); err != nil {
		return err
	}
	if dry {
		s.Out.Linef("Would remove Espalier's finalizers from %d objects", removal.Pinned)
	} else {
		done := s.Progress("Removing finalizers")
		err := cluster.FreeFinalizers(ctx)
		done()
		if err != nil {
			return err
		}
		s.Out.Linef("Removed Espalier's finalizers from %d objects", removal.Pinned)
	}
	s.Out.Linef("Namespaces, copies, the CRDs and their objects are left as they are.")
	if removal.HelmRelease != "" {
		s.Out.Linef("Helm still lists the release. To drop it, run: helm uninstall %s", removal.HelmRelease)
	}
	return nil
}
