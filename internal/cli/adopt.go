package cli

import (
	"context"

	"github.com/spf13/cobra"
)

func newAdoptCommand(s *session) *cobra.Command {
	m := &mover{session: s}
	cmd := &cobra.Command{
		Use:   "adopt NAMESPACE [-n PARENT]",
		Short: "Make an existing namespace a subnamespace",
		Long: `Make an existing namespace a subnamespace of PARENT. You must administer both,
and the root of any other tree that it leaves.

From then on, deleting its anchor deletes the namespace. For another parent's subnamespace, use move.`,
		Example:           "  kubectl hns adopt legacy -n shop --wait",
		Args:              oneNamespace,
		ValidArgsFunction: firstArgument(s.completeNamespaces()),
		RunE: s.connected(func(ctx context.Context, args []string) (err error) {
			if m.to, err = s.parent(); err != nil {
				return err
			}
			return m.run(ctx, args[0], true)
		}),
	}
	m.addFlags(cmd)
	return cmd
}
