// Package migrate implements kubectl hns migrate.
package migrate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	utilversion "k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/installation"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
)

// NewCommand returns the migrate command.
func NewCommand(s *cmdutil.Session) *cobra.Command {
	var (
		as           cmdutil.Format
		cleanup, dry bool
	)
	cmd := &cobra.Command{
		Use:   "migrate",
		Short: "Plan the takeover from HNC, and clean up after it",
		Long: `Read the settings of the running HNC, and print them as a values file for Espalier's chart. Comments in the file say
which rights to grant the manager, and what will behave differently on this cluster. This changes nothing.

Once Espalier is installed, --cleanup deletes what HNC installed and Espalier does not use.`,
		Example: "  kubectl hns migrate > values.yaml\n  kubectl hns migrate --cleanup",
		Args:    cmdutil.ArgCount(0, 0),
		PreRunE: func(*cobra.Command, []string) error {
			if cleanup && as != "" {
				return cmdutil.Usagef("-o formats the plan, so it does not go with --cleanup")
			}
			return nil
		},
		RunE: installation.RunE(s, func(ctx context.Context, in *installation.Installation) error {
			if cleanup {
				return cleanUp(ctx, s, in, dry)
			}
			done := s.Progress("Reading HNC and its objects")
			plan, err := planMigration(ctx, s, in)
			done()
			if err != nil {
				return err
			}
			return s.Print(as, plan)
		}),
	}
	cmd.Flags().BoolVar(&cleanup, "cleanup", false, "Delete HNC's leftovers, its APIService first")
	cmdutil.AddDryRunFlag(cmd, &dry, "With --cleanup, only list what would be deleted")
	as.AddFlag(cmd)
	s.MarkClusterWide(cmd, "it finds the manager's namespace by itself")
	return cmd
}

func cleanUp(ctx context.Context, s *cmdutil.Session, in *installation.Installation, dry bool) error {
	hnc, err := in.FindHNC(ctx)
	if err != nil {
		return err
	}
	leftovers, err := in.Leftovers(ctx, hnc)
	if err != nil {
		return err
	}
	if len(hnc.Shared) > 0 {
		return fmt.Errorf("%s has other webhooks beside HNC's, so nothing was removed; switch HNC off in the chart that installed it, "+
			"or take its webhooks out and delete its Deployments, and run this again", hnc.Shared[0])
	}
	if len(leftovers) == 0 {
		s.Out.Linef("Nothing of HNC is left.")
	}
	return in.Delete(ctx, s.Out, leftovers, dry)
}

// WriteText prints a values file, so everything else goes into comments. Linef escapes newlines, which would end a comment.
func (m *migration) WriteText(out *terminal.Stream) error {
	out.Linef("# Values for Espalier's chart that keep this HNC's settings. Save them as values.yaml.")
	if err := out.WriteYAML(m.Values); err != nil {
		return err
	}
	out.Linef("\n# What will be different on this cluster:")
	for _, difference := range m.Differences {
		out.Linef("# - %s", difference)
	}
	if len(m.Grants) == 0 {
		out.Linef("\n# The chart's own grants cover every configured kind.")
	} else {
		out.Linef("\n# First grant the manager the configured kinds that the chart does not cover:")
	}
	for _, grant := range m.Grants {
		out.Linef("#   %s", grant.Command)
	}
	out.Linef("\n# To take over, set IMAGE to the repository that you gave to make push, and run:\n#   %s\n#   kubectl hns migrate --cleanup\n#   kubectl hns doctor", m.Command)
	return nil
}

const badFlag = "a flag of HNC's would stop Espalier from starting: %w"

// migration is the plan for replacing the running HNC.
type migration struct {
	// Values are the chart values that correspond to HNC's flags.
	Values values `json:"values"`
	// Grants let the manager write the configured kinds that the chart does not cover.
	Grants []grant `json:"grants"`
	// Differences are what will behave differently on this cluster.
	Differences []string `json:"differences"`
	// Command installs Espalier, given the values in values.yaml and the image's repository in $IMAGE.
	Command string `json:"command"`
}

// grant is the command that lets the manager write one kind.
type grant struct {
	Resource string `json:"resource"`
	Command  string `json:"command"`
}

// planner builds a migration.
type planner struct {
	*installation.Installation
	migration

	session    *cmdutil.Session
	namespaces corev1.NamespaceList
	quotas     api.HierarchicalResourceQuotaList
	settings   api.ManagerSettings
}

func (p *planner) noteDifference(format string, args ...any) {
	p.Differences = append(p.Differences, fmt.Sprintf(format, args...))
}

// noteAffected notes a difference that ends with a list of names, unless there are none.
func (p *planner) noteAffected(text string, names []string) {
	if len(names) > 0 {
		p.noteDifference("%s %s.", text, cmdutil.FirstFew(names))
	}
}

// planMigration reads the running HNC. It writes nothing.
func planMigration(ctx context.Context, s *cmdutil.Session, in *installation.Installation) (*migration, error) {
	switch {
	case in.Manager == nil && len(in.HNC.Configurations) > 0:
		return nil, fmt.Errorf("%s has HNC's webhooks, but they lead to no Deployment, so its flags cannot be read; write the values yourself, "+
			"install Espalier, and run: kubectl hns migrate --cleanup", in.HNC.Configurations[0])
	case in.Manager == nil:
		return nil, fmt.Errorf("HNC does not run here: there is no Deployment %s/%s, and no webhook of HNC's; check the context, or just install Espalier", in.Namespace, installation.ManagerName)
	case !in.RunsHNC():
		return nil, fmt.Errorf("the Deployment %s/%s is already Espalier's; to remove what HNC left, run: kubectl hns migrate --cleanup", in.Namespace, installation.ManagerName)
	}
	if err := checkVersion(s); err != nil {
		return nil, err
	}
	// --namespace may be unresolved, since the manager's namespace is taken from the ClusterRoleBinding.
	unresolved := slices.DeleteFunc(slices.Clone(in.Flags.Unresolved), func(arg string) bool { return arg == "--namespace="+in.Flags.Last("namespace") })
	if len(unresolved) > 0 {
		return nil, fmt.Errorf("HNC's arguments %q take values from outside its Deployment, which could be lost; write them into the Deployment first", unresolved)
	}
	p := &planner{Installation: in, session: s, settings: in.Flags.Settings(in.Namespace), migration: migration{Grants: []grant{}}}
	if err := cmp.Or(in.List(ctx, &p.namespaces), in.List(ctx, &p.quotas)); err != nil {
		return nil, err
	}
	p.keepNamespace()
	if err := p.keepScope(); err != nil {
		return nil, err
	}
	p.keepQuotas()
	p.keepPod()
	p.noteDroppedFlags()
	for _, step := range []func(context.Context) error{p.keepCertificates, p.keepRights, p.previewObjects, p.noteAPIService} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	p.chooseCommand()
	return &p.migration, nil
}

func checkVersion(s *cmdutil.Session) error {
	server, err := s.Discovery.ServerVersion()
	if err != nil {
		return err
	}
	if parsed, err := utilversion.ParseGeneric(server.GitVersion); err == nil && parsed.LessThan(utilversion.MajorMinor(1, 30)) {
		return fmt.Errorf("this cluster runs Kubernetes %s, and Espalier needs 1.30 or later; upgrade it first", server.GitVersion)
	}
	return nil
}

func (p *planner) keepRights(ctx context.Context) error {
	// Only HNC's last commit has this ClusterRole, which lets editors write anchors and quotas.
	edit, err := installation.Get[rbacv1.ClusterRole](ctx, p.Client, "", "hnc-edit")
	if err != nil {
		return err
	}
	if edit != nil {
		p.Values.RBAC.EditorsWriteAnchors = true
		p.noteDifference("The edit role can no longer write HierarchicalResourceQuotas. It keeps anchors, by rbac.editorsWriteAnchors.")
	}
	var accounts corev1.ServiceAccountList
	if err := p.List(ctx, &accounts, client.InNamespace(p.Namespace)); err != nil {
		return err
	}
	var others []string
	for _, account := range accounts.Items {
		if account.Name != "default" && account.Name != installation.ManagerName {
			others = append(others, account.Name)
		}
	}
	if account := cmp.Or(p.Manager.Spec.Template.Spec.ServiceAccountName, "default"); account != installation.ManagerName {
		p.noteDifference("The %s ServiceAccount of %s loses all its rights.", account, p.Namespace)
	}
	p.noteAffected("These ServiceAccounts of "+p.Namespace+" no longer bypass admission:", others)
	return nil
}

func (p *planner) noteAPIService(ctx context.Context) error {
	_, found, err := p.GetObject(ctx, installation.APIServiceKind, installation.APIServiceName)
	if found {
		p.noteDifference("The API resources.hnc.x-k8s.io stops working; use kubectl hns get. No namespace can finish being deleted " +
			"until you run: kubectl hns migrate --cleanup")
	}
	return err
}

func (p *planner) chooseCommand() {
	// No image is published. ${IMAGE:?} stops the shell if it is unset, whereas a placeholder would replace HNC with pods that cannot start.
	const chart = `config/chart --values values.yaml --set image.repository="${IMAGE:?}"`
	release, renamed := p.HelmRelease(), p.HNC.Renamed(p.Namespace)
	upgrade := "helm upgrade " + release + " " + chart + " --take-ownership"
	p.Command = "helm template hnc " + chart + " | kubectl apply -f -"
	p.noteAffected("Espalier does not replace what has another name, so HNC runs beside it until kubectl hns migrate --cleanup. Run that at once. Renamed are:", renamed)
	if p.Manager.Name != installation.ManagerName {
		// Once Espalier has replaced a Service or a configuration that kept its name, no webhook leads to the Deployment.
		p.noteDifference("If HNC's Deployment is still there after that, run: kubectl delete deployment %s -n %s", p.Manager.Name, p.Namespace)
	}
	switch {
	case release != "" && len(renamed) == 0:
		p.Command = upgrade
	case release != "":
		// A vendor's release may hold a whole product, which an upgrade to our chart would delete.
		p.noteDifference("HNC is part of a Helm release. If that holds nothing else, take over with this instead: %s. Otherwise switch HNC off in it "+
			"afterwards. Do not uninstall it while it holds HNC's CRDs, since the trees would go with them.", upgrade)
	case p.Manager.Name == installation.ManagerName && p.Manager.Annotations[corev1.LastAppliedConfigAnnotation] == "":
		p.noteDifference("HNC was not installed by a client-side kubectl apply, so one cannot remove its CPU limit, its volume and its annotations. " +
			"Give the new manifest to the tool that installed it, or first run: kubectl apply set-last-applied --create-annotation -f HNC_MANIFEST")
	}
	if p.Manager.Name == installation.ManagerName && !maps.Equal(p.Manager.Spec.Selector.MatchLabels, map[string]string{"control-plane": "controller-manager"}) {
		p.noteDifference("The Deployment has a selector of its own, which cannot be changed. Just before the takeover, run: kubectl delete deployment %s -n %s",
			p.Manager.Name, p.Namespace)
	}
}
