package upkeep

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

// Migration is what it takes to replace the running HNC.
type Migration struct {
	// Values keep HNC's flags.
	Values Values `json:"values"`
	// Grants let the manager write the configured kinds that the chart does not cover.
	Grants []Grant `json:"grants"`
	// Differences are what will behave differently on this cluster.
	Differences []string `json:"differences"`
	// Command installs Espalier, given the values in values.yaml and the image's repository in $IMAGE.
	Command string `json:"command"`
}

// Grant is the right to write one kind.
type Grant struct {
	Resource string `json:"resource"`
	Command  string `json:"command"`
}

// planner gathers a Migration.
type planner struct {
	*Cluster
	Migration

	hierarchy *hierarchy
	settings  api.ManagerSettings
}

func (p *planner) differ(format string, args ...any) {
	p.Differences = append(p.Differences, fmt.Sprintf(format, args...))
}

// PlanMigration reads the running HNC. It writes nothing.
func (c *Cluster) PlanMigration(ctx context.Context) (*Migration, error) {
	switch {
	case c.manager == nil:
		return nil, fmt.Errorf("HNC does not run here: there is no Deployment %s/%s; check the context, or just install Espalier", c.namespace, managerName)
	case !c.runsHNC():
		return nil, fmt.Errorf("the Deployment %s/%s is already Espalier's; to remove what HNC left, run: kubectl hns migrate --cleanup", c.namespace, managerName)
	}
	if err := c.checkVersion(); err != nil {
		return nil, err
	}
	// Our own namespace comes from the binding, wherever the flag gets it.
	unresolved := slices.DeleteFunc(slices.Clone(c.flags.unresolved), func(arg string) bool { return arg == "--namespace="+c.flags.last("namespace") })
	if len(unresolved) > 0 {
		return nil, fmt.Errorf("HNC's arguments %q take values from outside its Deployment, which could be lost; write them into the Deployment first", unresolved)
	}
	h, err := c.hierarchy(ctx)
	if err != nil {
		return nil, err
	}
	p := &planner{Cluster: c, hierarchy: h, settings: c.flags.settings(c.namespace), Migration: Migration{Grants: []Grant{}}}
	p.keepNamespace()
	p.keepScope()
	p.keepQuotas()
	p.keepPod()
	p.noteDroppedFlags()
	for _, step := range []func(context.Context) error{p.keepCertificates, p.keepRights, p.previewObjects, p.noteAPIService} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	p.chooseCommand()
	return &p.Migration, nil
}

func (c *Cluster) checkVersion() error {
	server, err := c.discovery.ServerVersion()
	if err != nil {
		return err
	}
	if parsed, err := version.ParseGeneric(server.GitVersion); err == nil && parsed.LessThan(version.MajorMinor(1, 30)) {
		return fmt.Errorf("this cluster runs Kubernetes %s, and Espalier needs 1.30 or later; upgrade it first", server.GitVersion)
	}
	return nil
}

// grantedByChart reports whether the manager's own role covers a kind.
func grantedByChart(kind propagate.Kind) bool {
	return kind.AncestorWins() || kind == propagate.Secrets() || kind == propagate.ConfigMaps()
}

func (p *planner) keepRights(ctx context.Context) error {
	// Only HNC's last commit has this role, and in it edit writes anchors and quotas.
	edit, err := find[rbacv1.ClusterRole](ctx, p.Cluster, "", "hnc-edit")
	if err != nil {
		return err
	}
	if edit != nil {
		p.Values.RBAC.EditorsWriteAnchors = true
		p.differ("The edit role can no longer write HierarchicalResourceQuotas. It keeps anchors, by rbac.editorsWriteAnchors.")
	}
	var accounts corev1.ServiceAccountList
	if err := p.list(ctx, &accounts, client.InNamespace(p.namespace)); err != nil {
		return err
	}
	var others []string
	for _, account := range accounts.Items {
		if account.Name != "default" && account.Name != managerName {
			others = append(others, account.Name)
		}
	}
	p.differ("The default ServiceAccount of %s loses all its rights.", p.namespace)
	if len(others) > 0 {
		p.differ("These ServiceAccounts of %s no longer bypass admission: %s.", p.namespace, some(others))
	}
	return nil
}

func (p *planner) noteAPIService(ctx context.Context) error {
	_, found, err := p.object(ctx, apiService(), apiServiceName)
	if found {
		p.differ("The API resources.hnc.x-k8s.io stops working; use kubectl hns get. No namespace can finish being deleted " +
			"until you run: kubectl hns migrate --cleanup")
	}
	return err
}

func (p *planner) chooseCommand() {
	// No image is published. Without IMAGE the shell stops, where a placeholder would replace HNC with pods that cannot start.
	const chart = `config/chart --values values.yaml --set image.repository="${IMAGE:?}"`
	if release := p.helmRelease(); release != "" {
		p.Command = "helm upgrade " + release + " " + chart + " --take-ownership"
		return
	}
	p.Command = "helm template hnc " + chart + " | kubectl apply -f -"
	if p.manager.Annotations[corev1.LastAppliedConfigAnnotation] == "" {
		p.differ("HNC was not installed by a client-side kubectl apply, so one cannot remove its CPU limit, its volume and its annotations. " +
			"Give the new manifest to the tool that installed it, or first run: kubectl apply set-last-applied --create-annotation -f HNC_MANIFEST")
	}
}
