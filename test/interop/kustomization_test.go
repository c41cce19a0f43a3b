package interop

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/polling"
	"github.com/fluxcd/cli-utils/pkg/kstatus/polling/clusterreader"
	"github.com/fluxcd/cli-utils/pkg/kstatus/polling/engine"
	"github.com/fluxcd/pkg/ssa"
	"github.com/fluxcd/pkg/ssa/normalize"
	"github.com/fluxcd/pkg/ssa/utils"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

const (
	fluxGroup      = "kustomize.toolkit.fluxcd.io"
	pruneMarker    = fluxGroup + "/prune"
	suspendMarker  = fluxGroup + "/reconcile"
	markerDisabled = "disabled"
)

type object = *unstructured.Unstructured

// changes is what a sync did to each object, by Flux's name for it: "ConfigMap/shop/settings".
type changes map[string]ssa.Action

// kustomization takes the steps of Flux's kustomize-controller, through the library that the controller calls.
type kustomization struct {
	name, namespace string
	prune, wait     bool
	dependsOn       []string
	// objects is what the repository holds at the path. A test edits it in place of a commit.
	objects []object

	manager   *ssa.ResourceManager
	inventory map[string]object
}

func newResourceManager(user *cluster.User) *ssa.ResourceManager {
	poller := polling.NewStatusPoller(user, user.RESTMapper(), polling.Options{
		ClusterReaderFactory: engine.ClusterReaderFactoryFunc(clusterreader.NewDirectClusterReader),
	})
	return ssa.NewResourceManager(user, poller, ssa.Owner{Field: "kustomize-controller", Group: fluxGroup})
}

// sync applies the objects, prunes those that have left the repository, and waits if the Kustomization says so.
func (k *kustomization) sync(t *testing.T) (changes, error) {
	t.Helper()
	var objects []object
	inventory := map[string]object{}
	for _, o := range k.objects {
		objects = append(objects, o.DeepCopy())
		inventory[utils.FmtUnstructured(o)] = o
	}
	e2e.Must(t, normalize.UnstructuredList(objects))
	k.manager.SetOwnerLabels(objects, k.name, k.namespace)
	options := ssa.DefaultApplyOptions()
	options.ExclusionSelector = map[string]string{suspendMarker: markerDisabled}
	applied, err := k.manager.ApplyAllStaged(t.Context(), objects, options)
	if err != nil {
		return nil, err
	}

	stale := maps.Clone(k.inventory)
	maps.DeleteFunc(stale, func(id string, _ object) bool { return inventory[id] != nil || !k.prune })
	pruned, err := k.manager.DeleteAll(t.Context(), slices.Collect(maps.Values(stale)), ssa.DeleteOptions{
		PropagationPolicy: metav1.DeletePropagationBackground,
		Inclusions:        k.manager.GetOwnerLabels(k.name, k.namespace),
		Exclusions:        map[string]string{pruneMarker: markerDisabled, suspendMarker: markerDisabled},
	})
	if err != nil {
		return nil, err
	}
	k.inventory = inventory
	if k.wait {
		// A short interval leaves the manager no time to make up for a status that came too early.
		err = k.manager.WaitForSetWithContext(t.Context(), applied.ToObjMetadataSet(),
			ssa.WaitOptions{Interval: 10 * time.Millisecond, Timeout: e2e.Patience, FailFast: true})
	}
	done := changes{}
	for _, entry := range slices.Concat(applied.Entries, pruned.Entries) {
		done[entry.Subject] = entry.Action
	}
	return done, err
}

// mustSync fails the test unless one sync makes exactly these changes.
func (k *kustomization) mustSync(t *testing.T, want changes) {
	t.Helper()
	got, err := k.sync(t)
	e2e.Must(t, err)
	e2e.Must(t, e2e.Equal(got, want))
}

// loadKustomizations reads a repository's flux.yaml and its folders, with the tenant's root in place of every "shop".
func loadKustomizations(t *testing.T, repository string, tenant e2e.Tenant) map[string]*kustomization {
	t.Helper()
	byName := map[string]*kustomization{}
	for _, o := range load(t, filepath.Join(repository, "flux.yaml"), tenant.Root) {
		var declared struct {
			Spec struct {
				Path        string
				Prune, Wait bool
				DependsOn   []struct{ Name string }
			}
		}
		decode(t, o, &declared)
		spec := declared.Spec
		k := &kustomization{
			name: o.GetName(), namespace: o.GetNamespace(), prune: spec.Prune, wait: spec.Wait,
			objects: load(t, filepath.Join(repository, spec.Path, "*.yaml"), tenant.Root),
			manager: newResourceManager(tenant.User),
		}
		for _, dependency := range spec.DependsOn {
			k.dependsOn = append(k.dependsOn, dependency.Name)
		}
		byName[k.name] = k
	}
	return byName
}

func load(t *testing.T, pattern, root string) []object {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	e2e.Must(t, err)
	var objects []object
	for _, path := range paths {
		content, err := os.ReadFile(path)
		e2e.Must(t, err)
		found, err := utils.ReadObjects(strings.NewReader(strings.ReplaceAll(string(content), "shop", root)))
		e2e.Must(t, err)
		objects = append(objects, found...)
	}
	return objects
}

func decode[T any](t *testing.T, o object, into *T) {
	t.Helper()
	text, err := o.MarshalJSON()
	e2e.Must(t, errors.Join(err, json.Unmarshal(text, into)))
}
