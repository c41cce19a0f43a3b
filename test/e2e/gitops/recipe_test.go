package gitops

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/espalier-k8s/espalier/test/e2e"
)

// stage is what a GitOps tool applies at once, and the check that each object must pass before the next stage.
type stage struct {
	objects []object
	await   func(object) error
}

func TestOneRepositoryHoldsAnAnchorAndItsContents(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	for name, stages := range map[string]func(t *testing.T, root string) []stage{
		"Flux":    kustomizations,
		"Argo CD": func(t *testing.T, root string) []stage { return waves(t, root, newArgo(t, c)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// The tool has only the tenant's rights, so it must also wait for them to be inherited.
			tenant := e2e.NewTenant(t, c)
			for _, stage := range stages(t, tenant.Root) {
				e2e.Must(t, kubectl(t, tenant.User, stage.objects, "apply", "--server-side").Err)
				for _, o := range stage.objects {
					e2e.Await(t, tenant, o, stage.await)
				}
			}
			e2e.Must(t, e2e.Equal(e2e.Get(t, tenant, e2e.ConfigMap(tenant.Root+"-cart", "cart", "")).Data["currency"], "EUR"))
		})
	}
}

// An Argo CD that is limited to certain namespaces reads all of an Application's objects before its first wave.
func TestLimitedArgoCDNeedsAnApplicationForEachFolder(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	tenant, argo := e2e.NewTenant(t, c), newArgo(t, c)
	compare := func(application []object) error {
		var errs []error
		for _, o := range application {
			_, err := e2e.Read(t, tenant, o)
			errs = append(errs, client.IgnoreNotFound(err))
		}
		return errors.Join(errs...)
	}
	e2e.Refused(t, compare(folder(t, "*", tenant.Root)), http.StatusForbidden, tenant.Root+"-cart")

	for _, path := range []string{"tree", "cart"} {
		application := folder(t, path, tenant.Root)
		e2e.Must(t, compare(application))
		e2e.Must(t, kubectl(t, tenant.User, application, "apply", "--server-side").Err)
		for _, o := range application {
			e2e.Await(t, tenant, o, argo.is(t, "Healthy"))
		}
	}
}

func folder(t *testing.T, pattern, root string) []object {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(samples, "gitops", pattern, "*.yaml"))
	e2e.Must(t, err)
	var objects []object
	for _, path := range paths {
		objects = append(objects, load(t, path, root)...)
	}
	return objects
}

// waves groups the whole repository by sync wave.
func waves(t *testing.T, root string, argo argo) []stage {
	byWave := map[int][]object{}
	for _, o := range folder(t, "*", root) {
		wave, err := strconv.Atoi(cmp.Or(o.GetAnnotations()["argocd.argoproj.io/sync-wave"], "0"))
		e2e.Must(t, err)
		byWave[wave] = append(byWave[wave], o)
	}
	var stages []stage
	for _, wave := range slices.Sorted(maps.Keys(byWave)) {
		stages = append(stages, stage{byWave[wave], argo.is(t, "Healthy")})
	}
	return stages
}

// kustomizations takes the repository's Kustomizations in the worst order that their dependsOn allows.
func kustomizations(t *testing.T, root string) []stage {
	pending, done := load(t, samples+"gitops/flux.yaml", root), map[any]bool{}
	slices.Reverse(pending)
	var stages []stage
	for len(pending) > 0 {
		next := slices.IndexFunc(pending, func(k object) bool {
			needs, _, _ := unstructured.NestedSlice(k.Object, "spec", "dependsOn")
			return !slices.ContainsFunc(needs, func(need any) bool { return !done[need.(map[string]any)["name"]] })
		})
		if next < 0 {
			t.Fatalf("%s depends on a Kustomization that never comes", id(pending[0]))
		}
		path, _, _ := unstructured.NestedString(pending[next].Object, "spec", "path")
		stages = append(stages, stage{folder(t, path, root), func(object) error { return nil }})
		if wait, _, _ := unstructured.NestedBool(pending[next].Object, "spec", "wait"); wait {
			stages[len(stages)-1].await = current
		}
		done[pending[next].GetName()] = true
		pending = slices.Delete(pending, next, next+1)
	}
	return stages
}
