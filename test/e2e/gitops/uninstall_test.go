package gitops

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/types"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/chart"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

const foreignFinalizer = "example.com/keep"

// removal is a cluster with one tree, from which Espalier is taken out again and again.
// The manager's process outlives each removal, as a pod does for its grace period.
type removal struct {
	*cluster.Cluster

	root string
	tree []object
}

func TestRemovingEspalierKeepsTheTree(t *testing.T) {
	t.Parallel()
	c := e2e.Start(t, options())
	propagateData(t, c)
	r := removal{Cluster: c, root: plant(t, c)}
	e2e.Must(t, e2e.Edit(t, c.Admin, e2e.Anchor(r.root, r.root+"-web"), func(anchor *api.SubnamespaceAnchor) {
		anchor.Finalizers = append(anchor.Finalizers, foreignFinalizer)
	}))
	r.tree = stored(t, c, r.root)

	_ = t.Run("too few rights remove nothing", r.tooFewRights) &&
		t.Run("a dry run removes nothing", r.dryRun) &&
		t.Run("on a terminal it asks, and takes no for an answer", r.declined) &&
		t.Run("kubectl hns uninstall", r.uninstall) &&
		t.Run("a reinstall finds the same tree", r.reinstall) &&
		t.Run("helm uninstall", r.helmUninstall) &&
		t.Run("kubectl delete", r.kubectlDelete)
}

// installed lists the objects of the manifest that exist.
func (r removal) installed(t *testing.T) []string {
	t.Helper()
	result := r.Admin.Kubectl(t.Context(), "get", "-f", cluster.DefaultManifest, "--ignore-not-found", "-o", "name")
	e2e.Must(t, result.Err)
	return strings.Fields(result.Stdout)
}

func (r removal) finalizers(t *testing.T) []string {
	t.Helper()
	var all []string
	for _, o := range stored(t, r.Cluster, r.root) {
		all = append(all, o.GetFinalizers()...)
	}
	return all
}

// kept returns an error unless the tree's objects, but for those picked out as lost, are still the same ones.
func (r removal) kept(t *testing.T, lost func(object) bool) error {
	t.Helper()
	uids := func(objects []object) map[string]types.UID {
		byID := map[string]types.UID{}
		for _, o := range objects {
			if !lost(o) && o.GetDeletionTimestamp() == nil {
				byID[id(o)] = o.GetUID()
			}
		}
		return byID
	}
	return e2e.Equal(uids(stored(t, r.Cluster, r.root)), uids(r.tree))
}

func nothing(object) bool { return false }

func (r removal) run(t *testing.T, flags ...string) string {
	t.Helper()
	result := r.Admin.HNS(t.Context(), append([]string{"uninstall"}, flags...)...)
	e2e.Must(t, result.Err)
	return result.Stdout
}

func (r removal) tooFewRights(t *testing.T) {
	user, before := e2e.NewUser(t, r.Cluster), r.installed(t)
	e2e.GrantEverywhere(t, r.Cluster, user, e2e.Rule("*", "*", "get", "list"), e2e.Rule("rbac.authorization.k8s.io", "*", "delete"))
	result := user.HNS(t.Context(), "uninstall")
	e2e.Must(t, errors.Join(
		e2e.Equal(result.ExitCode, 1), e2e.Contains(result.Stderr, "forbidden", "nothing was removed"), e2e.Equal(r.installed(t), before)))
}

func (r removal) dryRun(t *testing.T) {
	before, finalizers := r.installed(t), r.finalizers(t)
	e2e.Must(t, errors.Join(
		e2e.Contains(r.run(t, "--dry-run"), "Deployment hnc-system/hnc-controller-manager", api.ValidatingWebhooksName, "finalizers"),
		e2e.Equal(r.installed(t), before), e2e.Equal(r.finalizers(t), finalizers)))
}

// answer runs the command on a terminal, and types a line.
func (r removal) answer(t *testing.T, line string) (output string, exitCode int) {
	t.Helper()
	keyboard, terminal, err := pty.Open()
	e2e.Must(t, err)
	defer keyboard.Close()
	defer terminal.Close()
	_, err = keyboard.WriteString(line + "\n")
	e2e.Must(t, err)
	cmd := r.Admin.Command(t.Context(), "kubectl-hns", "uninstall")
	cmd.Stdin = terminal
	text, _ := cmd.CombinedOutput()
	return string(text), cmd.ProcessState.ExitCode()
}

func (r removal) declined(t *testing.T) {
	before := r.installed(t)
	output, exitCode := r.answer(t, "")
	e2e.Must(t, errors.Join(e2e.Contains(output, "[y/N]", "nothing was removed"), e2e.Equal(exitCode, 1), e2e.Equal(r.installed(t), before)))
}

func (r removal) uninstall(t *testing.T) {
	// Somebody else's object may carry the chart's label.
	lookalike := e2e.Binding("default", "hnc-lookalike", "view", "anyone")
	lookalike.Labels = map[string]string{"app.kubernetes.io/name": "espalier"}
	e2e.Create(t, r.Admin, lookalike)
	stays := slices.DeleteFunc(r.installed(t), func(name string) bool {
		return !strings.HasPrefix(name, "namespace/") && !strings.HasPrefix(name, "customresourcedefinition.")
	})

	r.run(t)
	e2e.Must(t, errors.Join(e2e.Equal(r.installed(t), stays), r.kept(t, nothing), e2e.Unchanged(t, r.Cluster, lookalike)))
	e2e.Must(t, e2e.Contains(r.run(t), "Nothing to remove"))
	e2e.Must(t, e2e.Equal(r.finalizers(t), []string{foreignFinalizer}))
}

func (r removal) reinstall(t *testing.T) {
	r.KillAll()
	e2e.Must(t, r.Apply(t.Context(), cluster.DefaultManifest))
	e2e.Must(t, r.Scale(t.Context(), 1))
	e2e.Flush(t, r.Cluster, r.root, r.root+"-ops", r.root+"-web-dev")
	sorted := func(objects []object) map[string]object {
		byID := contents(objects)
		for _, o := range byID {
			finalizers := slices.Sorted(slices.Values(o.GetFinalizers()))
			// An anchor gets one of its two finalizers from admission, and the other from the controller.
			if i := slices.Index(finalizers, api.FinalizerSubnamespace); i >= 0 {
				finalizers[i] = api.FinalizerAnchor
			}
			o.SetFinalizers(finalizers)
		}
		return byID
	}
	e2e.Eventually(t, "the tree to be as it was", func() error {
		now := stored(t, r.Cluster, r.root)
		return errors.Join(e2e.Equal(sorted(now), sorted(r.tree)), healthy(now))
	})
	e2e.Must(t, errors.Join(r.kept(t, nothing), e2e.Equal(deletions(t, r.Cluster), nil)))
}

func (r removal) helmUninstall(t *testing.T) {
	manifest, err := r.Localize(cluster.DefaultManifest)
	e2e.Must(t, err)
	e2e.Must(t, r.Admin.Run(t.Context(), "", chart.Helm(),
		"install", "hnc", chart.Wrap(t, manifest), "--namespace", r.Namespace(), "--take-ownership", "--force-conflicts").Err)
	e2e.Must(t, e2e.Contains(r.run(t, "--dry-run"), "helm uninstall hnc --namespace hnc-system"))
	e2e.Must(t, r.Admin.Run(t.Context(), "", chart.Helm(), "uninstall", "hnc", "--namespace", r.Namespace()).Err)
	r.KillAll()
	e2e.Must(t, r.kept(t, nothing))

	stuck := e2e.Anchor(r.root+"-web", r.root+"-web-dev")
	e2e.Eventually(t, "admission to be gone", func() error { return r.Admin.Delete(t.Context(), stuck) })
	e2e.Must(t, e2e.Equal(e2e.Get(t, r.Admin, stuck).Finalizers, []string{api.FinalizerAnchor}))
	output, exitCode := r.answer(t, " Yes")
	e2e.Must(t, errors.Join(e2e.Contains(output, "[y/N]"), e2e.Equal(exitCode, 0)))
	e2e.Must(t, errors.Join(e2e.Absent(t, r.Admin, stuck), e2e.Equal(r.finalizers(t), []string{foreignFinalizer}),
		r.kept(t, func(o object) bool { return o.GetKind() == "SubnamespaceAnchor" && o.GetName() == stuck.Name })))
}

func (r removal) kubectlDelete(t *testing.T) {
	e2e.Must(t, e2e.Edit(t, r.Admin, e2e.Anchor(r.root, r.root+"-web"), func(anchor *api.SubnamespaceAnchor) { anchor.Finalizers = nil }))
	e2e.Must(t, r.Apply(t.Context(), cluster.DefaultManifest))
	e2e.Must(t, r.Scale(t.Context(), 1))
	e2e.Eventually(t, "the finalizers to be back", func() error {
		return e2e.Contains(strings.Join(r.finalizers(t), " ")+" ", api.FinalizerAnchor+" ", api.FinalizerHasSubnamespace)
	})

	e2e.Must(t, r.Admin.Kubectl(t.Context(), "delete", "-f", cluster.DefaultManifest, "--wait=false").Err)
	r.run(t)
	for _, resource := range []string{api.ResourceAnchors, api.ResourceHierarchies, api.ResourceConfigurations, api.ResourceQuotas, api.ResourceAddons} {
		e2e.AwaitGone(t, r.Admin, &apiextensionsv1.CustomResourceDefinition{ObjectMeta: e2e.Meta("", resource+"."+api.Group)})
	}
	e2e.Must(t, r.kept(t, func(o object) bool { return o.GroupVersionKind().Group == api.Group }))
	e2e.Must(t, e2e.Equal(deletions(t, r.Cluster), nil))
}
