// Package access implements kubectl hns access.
package access

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/preview"
	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

// Grant is one subject of one RoleBinding.
type Grant struct {
	preview.Access

	Binding string `json:"binding"`
	// From is the namespace in which the binding was made, or like "add-on monitoring".
	From string `json:"from"`
}

// Report is what access prints.
type Report struct {
	Grants []Grant `json:"grants"`
	// Unreadable lists what the user was not allowed to read. The grants there are missing.
	Unreadable []string `json:"unreadable,omitempty"`
	// Notes say what else gives access.
	Notes []string `json:"notes"`
}

// WriteText implements cmdutil.Report.
func (r Report) WriteText(out *terminal.Stream) error {
	table := out.Table("NAMESPACE", "SUBJECT", "ROLE", "BINDING", "FROM")
	for _, grant := range r.Grants {
		table.Row(grant.Namespace, grant.Subject, grant.Role, grant.Binding, grant.From)
	}
	err := table.Flush()
	out.Linef("")
	for _, note := range r.Notes {
		out.Linef("%s", note)
	}
	return err
}

type accessCommand struct {
	*cmdutil.Session

	who identity
}

// NewCommand returns the access command.
func NewCommand(s *cmdutil.Session) *cobra.Command {
	c := &accessCommand{Session: s}
	cmd := &cobra.Command{
		Use:   "access [NAMESPACE] [--user NAME | --serviceaccount NAMESPACE:NAME] [--group NAME]",
		Short: "List who has access to a namespace, or where a user, group or ServiceAccount has access",
		Long: `List who has which role in a namespace, and where each RoleBinding comes from. If you name a user, a group or a
ServiceAccount, list its roles in all your namespaces, or only in NAMESPACE.

This reads RoleBindings with your own rights. ClusterRoleBindings apply too, and are not listed.`,
		Example:           "  kubectl hns access shop-cart\n  kubectl hns access --serviceaccount shop:deployer",
		Args:              cmdutil.ArgCount(0, 1),
		ValidArgsFunction: cmdutil.FirstArgument(s.CompleteNamespaces()),
	}
	// This hides kubectl's connection flag --user. --context still chooses the credentials.
	cmd.Flags().Var(cmdutil.FuncFlag("NAME", nonEmpty(func(name string) { c.who.user = name })), "user", "List the roles of this user. This does not choose your credentials; use --context for that")
	cmd.Flags().Var(cmdutil.FuncFlag("NAME", nonEmpty(func(name string) { c.who.groups = append(c.who.groups, name) })), "group", "List the roles of this group too. Repeatable")
	cmd.Flags().Var(cmdutil.FuncFlag("NAMESPACE:NAME", nonEmpty(func(name string) { c.who.serviceAccount = name })), "serviceaccount", "List the roles of this ServiceAccount")
	cmdutil.AddFlagCheck(cmd, func() error {
		if c.who.user != "" && c.who.serviceAccount != "" {
			return cmdutil.Usagef("give either --user or --serviceaccount, not both")
		}
		return nil
	})
	return s.WithReport(cmd, c.run)
}

func (c *accessCommand) run(ctx context.Context, args []string) (cmdutil.Report, error) {
	current, err := c.Namespace()
	if err := cmp.Or(err, cmdutil.CheckNamespaceNames(args...)); err != nil {
		return nil, err
	}
	subjects, err := c.who.subjects(current)
	if err != nil {
		return nil, err
	}
	report := Report{Notes: []string{"ClusterRoleBindings apply too, and are not listed."}}
	switch {
	case len(args) > 0:
		report.Grants, err = c.inNamespace(ctx, args[0])
	case c.who.given():
		report.Grants, report.Unreadable, err = c.everywhere(ctx)
	default:
		report.Grants, err = c.inNamespace(ctx, current)
	}
	if c.who.user != "" {
		report.Notes = append(report.Notes, "The cluster does not record a user's groups; name each with --group to include it.")
	}
	report.Grants = slices.DeleteFunc(append([]Grant{}, report.Grants...), func(g Grant) bool { return c.who.given() && !subjects.Has(g.Subject) })
	slices.SortFunc(report.Grants, func(a, b Grant) int {
		return slices.Compare([]string{a.Namespace, a.Subject, a.Role, a.Binding}, []string{b.Namespace, b.Subject, b.Role, b.Binding})
	})
	return report, err
}

func (c *accessCommand) inNamespace(ctx context.Context, name string) ([]Grant, error) {
	grants, err := c.read(ctx, name)
	if apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("you may not list RoleBindings in %s, or it does not exist; check the name, or ask its admin: %w", name, err)
	}
	if err == nil && len(grants) == 0 {
		// A list in a namespace that does not exist is empty too.
		if err := c.Client.Get(ctx, client.ObjectKey{Name: name}, &corev1.Namespace{}); apierrors.IsNotFound(err) {
			return nil, err
		}
	}
	return grants, err
}

func (c *accessCommand) everywhere(ctx context.Context) (grants []Grant, unreadable []string, err error) {
	defer c.Progress("Listing RoleBindings")()
	forest, err := c.Forest(ctx)
	if err != nil {
		return nil, nil, err
	}
	namespaces, err := c.NamespaceNames(ctx, forest)
	if err != nil {
		return nil, nil, err
	}
	var mu sync.Mutex
	visible := sets.New(namespaces...)
	err = forest.Forbidden.ForEachNamespace(ctx, propagate.RoleBindings().Resource, namespaces, func(ctx context.Context, namespace string) error {
		found, err := c.read(ctx, namespace)
		mu.Lock()
		defer mu.Unlock()
		grants = append(grants, slices.DeleteFunc(found, func(g Grant) bool { return !visible.Has(g.Namespace) })...)
		return err
	})
	return grants, c.WarnForbidden(forest.Forbidden), err
}

func (c *accessCommand) read(ctx context.Context, namespace string) (grants []Grant, err error) {
	for page := ""; ; {
		var list rbacv1.RoleBindingList
		if err := c.Client.List(ctx, &list, client.InNamespace(namespace), client.Limit(snapshot.PageSize), client.Continue(page)); err != nil {
			return nil, err
		}
		for _, binding := range list.Items {
			from := cmp.Or(preview.Source(propagate.OriginOf(propagate.RoleBindings(), binding.Labels)), binding.Namespace)
			for access := range preview.AccessThrough(binding.Namespace, &binding) {
				grants = append(grants, Grant{access, binding.Name, from})
			}
		}
		if page = list.Continue; page == "" {
			return grants, nil
		}
	}
}
