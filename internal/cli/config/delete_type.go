package config

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

func newDeleteTypeCommand(s *cmdutil.Session) *cobra.Command {
	var (
		group, resource string
		force           bool
	)
	cmd := &cobra.Command{
		Use:   "delete-type --resource RESOURCE [--group GROUP]",
		Short: "Stop propagating a kind, and leave its copies as ordinary objects",
		Long: `Remove a kind's entry from the HNCConfiguration. The kind stops propagating. Its copies stay, and become editable.

Roles and RoleBindings are the exception: without an entry, all of them propagate. So you need --force to delete
an entry that keeps some of them from propagating.`,
		Example: "  kubectl hns config delete-type --group apps --resource daemonsets",
		Args:    cmdutil.ArgCount(0, 0),
		RunE: s.Connected(func(ctx context.Context, _ []string) error {
			if resource == "" {
				return cmdutil.Usagef("name the kind with --resource")
			}
			return cmdutil.RetryIfStale(func() error { return deleteType(ctx, s, group, resource, force) })
		}),
	}
	cmd.Flags().StringVar(&group, "group", "", "The API group, as the entry spells it")
	cmd.Flags().StringVar(&resource, "resource", "", "The resource, as the entry spells it")
	cmd.Flags().BoolVarP(&force, "force", "f", false, "Delete the entry even if all Roles or RoleBindings then start to propagate")
	s.MarkClusterWide(cmd, "to propagate from some namespaces only, use set-resource --subtrees")
	return cmd
}

func deleteType(ctx context.Context, s *cmdutil.Session, group, resource string, force bool) error {
	before, catalog, err := s.ReadKinds(ctx)
	if err != nil {
		return err
	}
	i := entryIndex(before, group, resource)
	if i < 0 {
		s.Out.Linef("Nothing to delete; No configuration for type with group: %s, resource: %s", group, resource)
		if other, _, err := findEntry(s, before, catalog, group, resource); err == nil && other >= 0 {
			entry := before.Spec.Resources[other]
			s.Warnf("the kind has an entry in another spelling; to delete that, pass --group=%s --resource=%s", entry.Group, entry.Resource)
		}
		return nil
	}
	after := before.DeepCopy()
	after.Spec.Resources = slices.Delete(after.Spec.Resources, i, i+1)
	if kind, _ := catalog.Find(group, resource); !force && kind.GivesAccess() && widens(kind, before, after, catalog) {
		return fmt.Errorf("without this entry all %s propagate, which can give access that it holds back now; to see who would gain it, run:\n"+
			"  kubectl hns config set-resource %s --mode Propagate --subtrees= --exclude-names= --exclude-selector= --dry-run\n"+
			"To go ahead, add '--force'", kind.Resource, kind)
	}
	if err := saveConfiguration(ctx, s.Client, before, after); err != nil {
		return err
	}
	s.Out.Linef("Configuration for type with group: %s, resource: %s is deleted", group, resource)
	return nil
}

// widens reports whether the change makes all objects of a kind propagate, where before only some or none did.
func widens(kind propagate.Kind, before, after *api.HNCConfiguration, catalog propagate.Catalog) bool {
	inFull := func(config *api.HNCConfiguration) bool {
		rules, _ := propagate.Resolve(config.Spec.Resources, catalog)
		// Do not use RuleFor. It returns the default for an invalid entry, for which the manager propagates nothing.
		return slices.ContainsFunc(rules, func(rule propagate.Rule) bool {
			spec := rule.Spec
			return rule.Kind == kind && spec.Mode == api.Propagate && len(spec.Subtrees) == 0 && len(spec.ExcludeNames) == 0 && spec.ExcludeSelector == nil
		})
	}
	return !inFull(before) && inFull(after)
}
