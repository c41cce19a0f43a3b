package addon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/addon"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
)

type addonReport struct {
	addonSummary

	ServiceAccount string `json:"serviceAccount,omitempty"`
	// Namespaces are the add-on's targets, whether or not it is enabled.
	Namespaces      []string                     `json:"namespaces,omitempty"`
	Rights          []addonRights                `json:"rights,omitempty"`
	NamespaceLabels map[string]string            `json:"namespaceLabels,omitempty"`
	SubtreeLabels   map[string]map[string]string `json:"subtreeLabels,omitempty"`
	Objects         []string                     `json:"objects,omitempty"`
	CopyFromHome    []string                     `json:"copyFromHome,omitempty"`
	Failures        []api.AddonFailure           `json:"failures,omitempty"`
	// Unreadable lists what the user was not allowed to read.
	Unreadable []string `json:"unreadable,omitempty"`
}

// addonRights is one role that the add-on's ServiceAccount has in these namespaces. With no namespaces, it is cluster-wide.
type addonRights struct {
	Role       string              `json:"role"`
	Namespaces []string            `json:"namespaces,omitempty"`
	Rules      []rbacv1.PolicyRule `json:"rules,omitempty"`
}

func newDescribeCommand(s *cmdutil.Session) *cobra.Command {
	return s.WithReport(&cobra.Command{
		Use:   "describe NAME",
		Short: "Show an add-on's targets, and the rights that its ServiceAccount has in each",
		Long: `Show an add-on's targets, and the rights that its ServiceAccount has in each. The command reads those rights from the
Roles and RoleBindings that are in the cluster now, and from any ClusterRoleBinding that names the ServiceAccount.`,
		Example:           "  kubectl hns addon describe ambassador",
		Args:              cmdutil.ArgCount(1, 1),
		ValidArgsFunction: completeAddons(s),
	}, func(ctx context.Context, args []string) (cmdutil.Report, error) {
		return describeAddon(ctx, s, args[0])
	})
}

func describeAddon(ctx context.Context, s *cmdutil.Session, name string) (*addonReport, error) {
	stored, err := readAddon(ctx, s, name)
	if err != nil {
		return nil, err
	}
	defer s.Progress("Reading the targets")()
	a := addon.Compile(stored)
	result := &addonReport{
		addonSummary: summarizeAddon(*stored), ServiceAccount: a.AccountName(), NamespaceLabels: a.Spec.NamespaceLabels, Failures: a.Status.Failures,
		SubtreeLabels: a.Spec.SubtreeLabels,
		Objects:       cmdutil.Map(a.Objects(), func(object *addon.Template) string { return object.Kind.Kind + "/" + object.Name() }),
		CopyFromHome:  cmdutil.Map(a.Copies, func(c addon.Copy) string { return c.Kind.Name + "/" + c.Name }),
	}
	snap, err := s.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	if !snap.ListsNamespaces() {
		snap.Forbidden.Add("namespaces", snapshot.WholeCluster)
	}
	if _, err := snap.IncludeSubtrees(ctx, snap.Names()...); err != nil {
		return nil, err
	}
	for _, namespace := range snap.Names() {
		if lineage := snap.Settings.Trace(snap, namespace); lineage.Self().Active() && a.Targets(addon.Consider(lineage)) {
			result.Namespaces = append(result.Namespaces, namespace)
		}
	}
	if a.Spec.Home != nil {
		result.Rights, err = readRights(ctx, s.Client, snap.Forbidden, a)
	}
	result.Unreadable = s.WarnForbidden(snap.Forbidden)
	return result, err
}

func readRights(ctx context.Context, reader client.Reader, forbidden *snapshot.Forbidden, a *addon.Addon) (rights []addonRights, err error) {
	list := func(resource string, into client.ObjectList, options ...client.ListOption) error {
		return forbidden.Record(resource, snapshot.WholeCluster, reader.List(ctx, into, options...))
	}
	var (
		roles       rbacv1.RoleList
		bindings    rbacv1.RoleBindingList
		clusterWide rbacv1.ClusterRoleBindingList
	)
	placed := client.MatchingLabels{api.LabelAddon: a.Name}
	if err := errors.Join(list("roles", &roles, placed), list("rolebindings", &bindings, placed), list("clusterrolebindings", &clusterWide)); err != nil {
		return nil, err
	}
	rules := map[client.ObjectKey][]rbacv1.PolicyRule{}
	for _, role := range roles.Items {
		rules[client.ObjectKeyFromObject(&role)] = role.Rules
	}
	namesAccount := func(subjects []rbacv1.Subject, namespace string) bool {
		return slices.ContainsFunc(subjects, func(subject rbacv1.Subject) bool {
			return subject.Kind == rbacv1.ServiceAccountKind && subject.Name == a.AccountName() && cmp.Or(subject.Namespace, namespace) == a.HomeName()
		})
	}
	for _, binding := range bindings.Items {
		if !namesAccount(binding.Subjects, binding.Namespace) {
			continue
		}
		held := addonRights{Role: binding.RoleRef.Kind + "/" + binding.RoleRef.Name}
		if binding.RoleRef.Kind == "Role" {
			held.Rules = rules[client.ObjectKey{Namespace: binding.Namespace, Name: binding.RoleRef.Name}]
		}
		i := slices.IndexFunc(rights, func(other addonRights) bool {
			return other.Role == held.Role && equality.Semantic.DeepEqual(other.Rules, held.Rules)
		})
		if i < 0 {
			i, rights = len(rights), append(rights, held)
		}
		rights[i].Namespaces = append(rights[i].Namespaces, binding.Namespace)
	}
	for _, binding := range clusterWide.Items {
		if namesAccount(binding.Subjects, "") {
			rights = append(rights, addonRights{Role: "ClusterRole/" + binding.RoleRef.Name})
		}
	}
	return rights, nil
}

func (r addonRights) lines() []string {
	where := "in the whole cluster, not through the add-on"
	if len(r.Namespaces) > 0 {
		where = "in " + strings.Join(r.Namespaces, ", ")
	}
	return append([]string{r.Role + " " + where}, cmdutil.Map(r.Rules, ruleLine)...)
}

func ruleLine(rule rbacv1.PolicyRule) string {
	var resources []string
	for _, group := range rule.APIGroups {
		for _, resource := range rule.Resources {
			resources = append(resources, schema.GroupResource{Group: group, Resource: resource}.String())
		}
	}
	line := fmt.Sprintf("  %s: %s", strings.Join(rule.Verbs, ", "), strings.Join(resources, ", "))
	if len(rule.ResourceNames) > 0 {
		line += " named " + strings.Join(rule.ResourceNames, ", ")
	}
	return line
}

func (r *addonReport) WriteText(out *terminal.Stream) error {
	state := "enabled"
	if !r.Enabled {
		state = "disabled"
	}
	out.Linef("Add-on %s is %s", r.Name, state)
	out.Linef("%s: %s", r.Reason, r.Message)
	var rights []string
	for _, held := range r.Rights {
		rights = append(rights, held.lines()...)
	}
	if r.Home != "" && len(rights) == 0 {
		rights = []string{"none found"}
	}
	var sections cmdutil.Sections
	sections.Add("Targets", []string{cmp.Or(strings.Join(r.Namespaces, ", "), "none found")})
	sections.Add(fmt.Sprintf("Rights of ServiceAccount %s/%s", r.Home, r.ServiceAccount), rights)
	sections.Add("Namespace labels", cmdutil.Map(slices.Sorted(maps.Keys(r.NamespaceLabels)), func(key string) string { return key + "=" + r.NamespaceLabels[key] }))
	sections.Add("Other values in subtrees", cmdutil.Map(slices.Sorted(maps.Keys(r.SubtreeLabels)), func(name string) string {
		return name + ": " + labels.FormatLabels(r.SubtreeLabels[name])
	}))
	sections.Add("Objects", r.Objects)
	sections.Add("Copied from the home "+r.Home, r.CopyFromHome)
	sections.Add(fmt.Sprintf("First failures (namespaces that fail: %d)", r.Failed), cmdutil.Map(r.Failures, func(f api.AddonFailure) string {
		return fmt.Sprintf("%s (%s): %s", f.Namespace, f.Reason, f.Message)
	}))
	sections.Print(out)
	return nil
}
