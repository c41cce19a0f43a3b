package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/preview"
	"github.com/espalier-k8s/espalier/internal/cli/survey"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

type setResourceCommand struct {
	*session

	given                  *pflag.FlagSet
	group                  string
	mode                   modeFlag
	subtrees, excludeNames []string
	excludeSelector        string
	force                  bool
	dry                    dryRun
}

// modeFlag takes a mode in any letter case.
type modeFlag api.SynchronizationMode

func modeNames() []string {
	return []string{string(api.Propagate), string(api.AllowPropagate), string(api.Remove), string(api.Ignore)}
}

func (m *modeFlag) String() string { return string(*m) }

func (*modeFlag) Type() string { return "mode" }

func (m *modeFlag) Set(text string) error {
	for _, name := range append(modeNames(), "") {
		if strings.EqualFold(name, text) {
			*m = modeFlag(name)
			return nil
		}
	}
	return fmt.Errorf("use one of %s", strings.Join(modeNames(), ", "))
}

func newSetResourceCommand(s *session) *cobra.Command {
	c := &setResourceCommand{session: s}
	cmd := &cobra.Command{
		Use:   "set-resource RESOURCE",
		Short: "Choose whether, and from where, a kind propagates",
		Long: `Choose whether, and from where, a kind propagates. Spell RESOURCE as for kubectl: configmaps, cm or deployments.apps.

Subtrees and exclusions that you do not mention stay as they are; an empty value clears one. If the manager
has no rights on the kind, this grants them when you may, and prints the command when you may not.`,
		Example: `  kubectl hns config set-resource secrets --mode Propagate --subtrees shop --exclude-names '*-tls' --dry-run
  kubectl hns config set-resource roles --group rbac.authorization.k8s.io --exclude-selector owner=operator`,
		Args:              argCount(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: s.connected(func(ctx context.Context, args []string) error {
			return retryIfStale(func() error { return c.run(ctx, args[0]) })
		}),
	}
	c.given = cmd.Flags()
	c.given.StringVar(&c.group, "group", "", "The kind's API group")
	c.given.Var(&c.mode, "mode", "Propagate, AllowPropagate, Remove or Ignore. Without it Propagate, but an edit of subtrees or exclusions keeps the mode")
	c.given.StringSliceVar(&c.subtrees, "subtrees", nil, "Propagate only the sources in these namespaces and below them")
	c.given.StringSliceVar(&c.excludeNames, "exclude-names", nil, "Globs for the names of sources that stay where they are")
	c.given.StringVar(&c.excludeSelector, "exclude-selector", "", "A label selector for sources that stay where they are")
	c.given.BoolVarP(&c.force, "force", "f", false, "Go straight from Ignore to a mode that propagates")
	c.dry.addFlags(cmd)
	s.markClusterWide(cmd, "to propagate from some namespaces only, use --subtrees")
	completeFlag(cmd, "mode", cobra.FixedCompletions(modeNames(), cobra.ShellCompDirectiveNoFileComp))
	s.completeNamespaceFlag(cmd, "subtrees")
	return cmd
}

func (c *setResourceCommand) run(ctx context.Context, resource string) error {
	before, err := c.readConfiguration(ctx)
	if err != nil {
		return err
	}
	catalog, err := c.catalog()
	if err != nil {
		return err
	}
	i, fresh, err := c.findEntry(before, catalog, c.group, resource)
	if err != nil {
		return err
	}
	after := before.DeepCopy()
	if i < 0 {
		i = len(after.Spec.Resources)
		after.Spec.Resources = append(after.Spec.Resources, fresh)
	}
	entry := &after.Spec.Resources[i]
	wasIgnored := entry.Mode == api.Ignore
	if err := c.edit(entry); err != nil {
		return err
	}
	if wasIgnored && cmp.Or(entry.Mode, api.Propagate).Propagates() && !c.force {
		if !c.dry.enabled {
			return failf("While %s were ignored, their copies could be edited, and propagating them again undoes those edits.\n"+
				"See what would change with '--dry-run', or delete the copies first with '--mode Remove'.\n"+
				"To go ahead as things are, add '--force'.", resource)
		}
		c.Warnf("going from Ignore to a mode that propagates needs '--force'")
	}
	// First as a dry run, so that a change that is refused anyway grants nothing.
	trial := ctx
	if !c.dry.enabled { // It would warn of the very grant that is made next. What still holds then is said again.
		trial = withoutWarnings(ctx)
	}
	answer := saveConfiguration(trial, c.writer(true), before, after)
	kind, unknown := catalog.Find(entry.Group, entry.Resource)
	needsRights := unknown == nil && entry.Mode != api.Ignore
	switch {
	case c.dry.enabled && !stale(answer):
		return c.previewKind(ctx, answer, after, kind, needsRights)
	case answer != nil:
		return answer
	case !needsRights:
		return saveConfiguration(ctx, c.client, before, after)
	}
	return c.withGrant(ctx, kind, func() error { return saveConfiguration(ctx, c.client, before, after) })
}

func (c *setResourceCommand) edit(entry *api.ResourceSpec) error {
	narrows := slices.ContainsFunc([]string{"subtrees", "exclude-names", "exclude-selector"}, c.given.Changed)
	// Adding an exclusion must not quietly turn AllowPropagate into Propagate.
	if c.given.Changed("mode") || !narrows {
		entry.Mode = api.SynchronizationMode(c.mode)
	}
	if c.given.Changed("subtrees") {
		entry.Subtrees = linesOf(c.subtrees, strings.TrimSpace)
	}
	if c.given.Changed("exclude-names") {
		entry.ExcludeNames = linesOf(c.excludeNames, strings.TrimSpace)
	}
	if !c.given.Changed("exclude-selector") {
		return nil
	}
	// An empty selector would exclude everything.
	if entry.ExcludeSelector = nil; strings.TrimSpace(c.excludeSelector) == "" {
		return nil
	}
	var err error
	if entry.ExcludeSelector, err = metav1.ParseToLabelSelector(c.excludeSelector); err != nil {
		return fmt.Errorf("--exclude-selector takes terms such as k=v, k in (a,b), k notin (a), k and !k: %w", err)
	}
	return nil
}

func (c *setResourceCommand) previewKind(ctx context.Context, answer error, after *api.HNCConfiguration, kind propagate.Kind, needsRights bool) error {
	if needsRights && c.managerLacks(ctx, kind) {
		c.Warnf("the manager has no rights on %s yet; without --dry-run this grants them, if you may", kind.String())
	}
	return c.preview(ctx, c.dry, answer, func(now *survey.Snapshot) (preview.Change, error) {
		change := preview.Change{Graph: now}
		if !needsRights { // Nothing is done to a kind that is unknown or ignored.
			return change, nil
		}
		visible, err := c.visibleNamespaces(ctx, now.Survey)
		if err != nil {
			return change, err
		}
		if change.Namespaces, err = now.CoverSubtrees(ctx, visible...); err != nil {
			return change, err
		}
		rules, _ := propagate.Resolve(after.Spec.Resources, now.Catalog)
		change.Rules = []propagate.Rule{propagate.RuleFor(rules, kind)}
		for _, top := range topsAmong(now.Survey, visible) {
			err = errors.Join(err, now.CoverLineage(ctx, top))
		}
		return change, errors.Join(err, c.prepareFeatures(ctx, now))
	})
}
