package cli

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
)

// completing offers the names that find returns. Warnings are dropped, since they would land in the prompt.
func (s *session) completing(find func(context.Context) ([]string, error)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
		s.Console = terminal.NewConsole(io.Discard, io.Discard)
		if s.connect() != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		names, _ := find(cmd.Context())
		return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) }), cobra.ShellCompDirectiveNoFileComp
	}
}

func (s *session) completeNamespaces() cobra.CompletionFunc {
	return s.completing(func(ctx context.Context) ([]string, error) {
		found, err := s.survey(ctx)
		if err != nil {
			return nil, err
		}
		if found.ListsNamespaces() {
			return found.Names(), nil
		}
		return s.visibleNamespaces(ctx, found)
	})
}

func (s *session) completeNamespaceFlag(cmd *cobra.Command, flag string) {
	completeFlag(cmd, flag, s.completeNamespaces())
}

func (s *session) completeAnchors() cobra.CompletionFunc {
	return s.completing(func(ctx context.Context) ([]string, error) {
		parent, err := s.parent()
		if err != nil {
			return nil, err
		}
		var anchors api.SubnamespaceAnchorList
		err = s.client.List(ctx, &anchors, client.InNamespace(parent))
		var names []string
		for _, anchor := range anchors.Items {
			names = append(names, anchor.Name)
		}
		return names, err
	})
}

// firstArgument offers nothing once there is an argument.
func firstArgument(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(cmd, args, prefix)
	}
}
