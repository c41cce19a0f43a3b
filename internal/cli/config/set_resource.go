package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/installation"
	"github.com/espalier-k8s/espalier/internal/cli/preview"
	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

type setResourceCommand struct {
	*cmdutil.Session

	flags                  *pflag.FlagSet
	group                  string
	mode                   api.SynchronizationMode
	subtrees, excludeNames []string
	excludeSelector        string
	force                  bool
	dry                    preview.Flags
}

func modeNames() []string {
	return []string{string(api.Propagate), string(api.AllowPropagate), string(api.Remove), string(api.Ignore)}
}

// setMode accepts a mode in any letter case.
func (c *setResourceCommand) setMode(text string) error {
	for _, name := range append(modeNames(), "") {
		if strings.EqualFold(name, text) {
			c.mode = api.SynchronizationMode(name)
			return nil
		}
	}
	return fmt.Errorf("use one of %s", strings.Join(modeNames(), ", "))
}

func newSetResourceCommand(s *cmdutil.Session) *cobra.Command {
	c := &setResourceCommand{Session: s}
	cmd := &cobra.Command{
		Use:   "set-resource RESOURCE",
		Short: "Choose whether the objects of a kind are copied to descendant namespaces",
		Long: `Choose whether the objects of a kind are copied to descendant namespaces. Name RESOURCE as you would to kubectl,
such as configmaps, cm or deployments.apps.

Subtrees and exclusions that you do not mention stay as they are. To clear one, give it an empty value.

If the manager has no rights on the kind, the command grants them. If you may not create ClusterRoles, it prints
the command for someone who may.`,
		Example: `  kubectl hns config set-resource secrets --mode Propagate --subtrees shop --exclude-names '*-tls' --dry-run
  kubectl hns config set-resource roles --group rbac.authorization.k8s.io --exclude-selector owner=operator`,
		Args:              cmdutil.ArgCount(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: s.Connected(func(ctx context.Context, args []string) error {
			return cmdutil.RetryIfStale(func() error { return c.run(ctx, args[0]) })
		}),
	}
	c.flags = cmd.Flags()
	c.flags.StringVar(&c.group, "group", "", "The kind's API group")
	c.flags.Var(cmdutil.FuncFlag("mode", c.setMode), "mode", "Propagate, AllowPropagate, Remove or Ignore. If you leave it out, the mode becomes Propagate, unless you are editing subtrees or exclusions")
	c.flags.StringSliceVar(&c.subtrees, "subtrees", nil, "Propagate only the sources in these namespaces and below them")
	c.flags.StringSliceVar(&c.excludeNames, "exclude-names", nil, "Do not propagate sources whose names match these globs")
	c.flags.StringVar(&c.excludeSelector, "exclude-selector", "", "Do not propagate sources that match this label selector")
	c.flags.BoolVarP(&c.force, "force", "f", false, "Change from Ignore to a mode that propagates, although that undoes edits to copies")
	c.dry.AddFlags(cmd)
	s.MarkClusterWide(cmd, "to propagate from some namespaces only, use --subtrees")
	cmdutil.CompleteFlag(cmd, "mode", cobra.FixedCompletions(modeNames(), cobra.ShellCompDirectiveNoFileComp))
	cmdutil.CompleteFlag(cmd, "subtrees", s.CompleteNamespaces())
	return cmd
}

func (c *setResourceCommand) run(ctx context.Context, resource string) error {
	before, catalog, err := c.ReadKinds(ctx)
	if err != nil {
		return err
	}
	i, fresh, err := findEntry(c.Session, before, catalog, c.group, resource)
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
		if !c.dry.Enabled {
			return cmdutil.Failf("While %s were ignored, their copies could be edited, and propagating them again undoes those edits.\n"+
				"See what would change with '--dry-run', or delete the copies first with '--mode Remove'.\n"+
				"To go ahead as things are, add '--force'.", resource)
		}
		c.Warnf("going from Ignore to a mode that propagates needs '--force'")
	}
	// Try a dry run first, so that no rights are granted for a change that the server refuses.
	dryRunCtx := ctx
	if !c.dry.Enabled { // The server would warn about the grant that is made next. The real write repeats any other warning.
		dryRunCtx = cmdutil.WithoutWarnings(ctx)
	}
	answer := saveConfiguration(dryRunCtx, c.Writer(true), before, after)
	kind, unknown := catalog.Find(entry.Group, entry.Resource)
	needsRights := unknown == nil && entry.Mode != api.Ignore
	switch {
	case c.dry.Enabled && !cmdutil.IsStale(answer):
		return c.previewKind(ctx, answer, after, kind, needsRights)
	case answer != nil:
		return answer
	case !needsRights:
		return saveConfiguration(ctx, c.Client, before, after)
	}
	return c.withGrant(ctx, kind, func() error { return saveConfiguration(ctx, c.Client, before, after) })
}

func (c *setResourceCommand) edit(entry *api.ResourceSpec) error {
	narrows := slices.ContainsFunc([]string{"subtrees", "exclude-names", "exclude-selector"}, c.flags.Changed)
	// Adding an exclusion must not quietly turn AllowPropagate into Propagate.
	if c.flags.Changed("mode") || !narrows {
		entry.Mode = c.mode
	}
	if c.flags.Changed("subtrees") {
		entry.Subtrees = cmdutil.Map(c.subtrees, strings.TrimSpace)
	}
	if c.flags.Changed("exclude-names") {
		entry.ExcludeNames = cmdutil.Map(c.excludeNames, strings.TrimSpace)
	}
	if !c.flags.Changed("exclude-selector") {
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
	if needsRights && c.needsGrant(ctx, kind) {
		c.Warnf("the manager has no rights on %s yet; without --dry-run this grants them, if you may", kind.String())
	}
	return c.dry.Run(ctx, c.Session, answer, func(snap *snapshot.Snapshot) (preview.Change, error) {
		change := preview.Change{Graph: snap}
		if !needsRights { // The manager does nothing to a kind that is unknown or ignored.
			return change, nil
		}
		visible, err := c.VisibleNamespaces(ctx, snap.Forest)
		if err != nil {
			return change, err
		}
		if change.Namespaces, err = snap.IncludeSubtrees(ctx, visible...); err != nil {
			return change, err
		}
		rules, _ := propagate.Resolve(after.Spec.Resources, snap.Catalog)
		change.Rules = []propagate.Rule{propagate.RuleFor(rules, kind)}
		for _, top := range snap.Tops(visible) {
			err = errors.Join(err, snap.IncludeLineage(ctx, top))
		}
		return change, errors.Join(err, snap.ReadAddons(ctx))
	})
}

const (
	// managerGrantsRole is the ClusterRole into which Kubernetes aggregates the grants.
	managerGrantsRole = "hnc-manager-grants"
	grantTimeout      = 10 * time.Second
)

// needsGrant reports whether the manager lacks rights on a kind. If the user may not read the grants,
// it assumes so for every kind that the chart does not cover.
func (c *setResourceCommand) needsGrant(ctx context.Context, kind propagate.Kind) bool {
	if installation.GrantedByChart(kind) {
		return false
	}
	var granted rbacv1.ClusterRole
	return c.Client.Get(ctx, client.ObjectKey{Name: managerGrantsRole}, &granted) != nil || !covers(granted.Rules, kind)
}

// covers reports whether RBAC rules give every verb that the manager needs on a kind.
func covers(rules []rbacv1.PolicyRule, kind propagate.Kind) bool {
	includes := func(list []string, name string) bool {
		return slices.Contains(list, name) || slices.Contains(list, "*")
	}
	missing, _ := propagate.MissingVerbs(func(verb string) (bool, error) {
		return slices.ContainsFunc(rules, func(rule rbacv1.PolicyRule) bool {
			return includes(rule.Verbs, verb) && includes(rule.APIGroups, kind.Group) && includes(rule.Resources, kind.Resource) && len(rule.ResourceNames) == 0
		}), nil
	})
	return len(missing) == 0
}

// withGrant grants the manager its rights on a kind and then calls configure, so that admission can list the kind
// to look for collisions. It deletes the grant if configure fails.
func (c *setResourceCommand) withGrant(ctx context.Context, kind propagate.Kind, configure func() error) error {
	if !c.needsGrant(ctx, kind) {
		return configure()
	}
	role := &rbacv1.ClusterRole{
		ObjectMeta: metav1.ObjectMeta{Name: kind.GrantName(), Labels: map[string]string{api.LabelAggregateToManager: "true"}},
		Rules:      []rbacv1.PolicyRule{{APIGroups: []string{kind.Group}, Resources: []string{kind.Resource}, Verbs: propagate.GrantVerbs()}},
	}
	createErr := c.Client.Create(ctx, role)
	if createErr != nil {
		if err := configure(); err != nil {
			return err
		}
		c.adviseGrant(kind, createErr)
		return nil
	}
	err := c.Await(ctx, grantTimeout, "the grant to take effect", func(ctx context.Context) (string, error) {
		if c.needsGrant(ctx, kind) {
			return "ClusterRole " + managerGrantsRole + " does not show it", nil
		}
		return "", nil
	})
	if err != nil {
		c.Warnf("%v", err)
	}
	if err := configure(); err != nil {
		if undoErr := c.Client.Delete(context.WithoutCancel(ctx), role, client.Preconditions{UID: &role.UID}); undoErr != nil {
			return errors.Join(err, fmt.Errorf("ClusterRole %s is left over; delete it: %w", role.Name, undoErr))
		}
		return err
	}
	c.Out.Linef("Granted the manager its rights on %s, through ClusterRole %s", kind.String(), role.Name)
	return nil
}

func (c *setResourceCommand) adviseGrant(kind propagate.Kind, createErr error) {
	if apierrors.IsAlreadyExists(createErr) {
		c.Warnf("ClusterRole %s exists, but may not give the manager its rights on %s. If kubectl hns config describe "+
			"reports %s, delete that role and run this again", kind.GrantName(), kind.String(), api.ReasonMissingGrant)
		return
	}
	c.Warnf("the manager needs rights on %s, and you could not grant them (%s). Unless that has been done, have a cluster admin run:\n  %s",
		kind.String(), apierrors.ReasonForError(createErr), kind.GrantCommand())
}
