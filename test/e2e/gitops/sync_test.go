package gitops

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// It runs alone, since other tests' objects would change the counts in the HNCConfiguration's status.
func TestSyncingAgainChangesNothing(t *testing.T) {
	c := suite.Cluster(t)
	for _, tool := range []struct {
		name         string
		first, later []string
	}{
		// What is there already was written by the test, which a GitOps tool would take over by force.
		{"server-side", []string{"--server-side", "--force-conflicts"}, []string{"--server-side"}},
		{"client-side", nil, nil},
	} {
		t.Run(tool.name, func(t *testing.T) {
			root := plantSample(t, c)
			repository := load(t, "testdata/explicit-zeros.yaml", root)
			e2e.Must(t, kubectl(t, c.Admin, repository, append([]string{"apply"}, tool.first...)...).Err)
			for _, declared := range repository {
				e2e.Await(t, c.Admin, declared, current, observed)
			}
			e2e.Flush(t, c, root, root+"-ops", root+"-web", root+"-zeros", root+"-bare")

			diff := func() error {
				result := kubectl(t, c.Admin, repository, append([]string{"diff"}, tool.later...)...)
				return errors.Join(result.Err, e2e.Equal(result.Stdout, ""))
			}
			// A status may still be catching up with the flush. A sync that writes would never pass.
			e2e.Eventually(t, "an empty diff, and a sync that writes nothing", func() error {
				var before []client.Object
				for _, declared := range repository {
					before = append(before, e2e.Get(t, c.Admin, declared))
				}
				if err := diff(); err != nil {
					return err
				}
				e2e.Must(t, kubectl(t, c.Admin, repository, append([]string{"apply"}, tool.later...)...).Err)
				return e2e.Unchanged(t, c, before...)
			})

			for _, declared := range repository {
				live := e2e.Get(t, c.Admin, declared)
				e2e.Must(t, keeps(live.Object["spec"], declared.Object["spec"]))
			}
			// Another tool may join in without force: nothing of the manager's stands in its way.
			e2e.Must(t, kubectl(t, c.Admin, repository, "apply", "--server-side", "--field-manager=other", "--dry-run=server").Err)
			for _, write := range e2e.Writes(t, c) {
				if write.Resource == "hierarchyconfigurations" && write.Namespace == root+"-web" && write.Verb != "create" {
					t.Errorf("the manager fought over a subnamespace's spec: %s", write)
				}
			}
		})
	}
}

func observed(o object) error {
	generation, _, err := unstructured.NestedInt64(o.Object, "status", "observedGeneration")
	return errors.Join(err, e2e.Equal(generation, o.GetGeneration()))
}

// keeps returns an error unless live has every declared value. It may have defaults besides.
func keeps(live, declared any) error {
	fields, isMap := declared.(map[string]any)
	if !isMap {
		if declared == nil {
			return nil
		}
		return e2e.Equal(live, declared)
	}
	liveFields, _ := live.(map[string]any)
	var errs []error
	for key, value := range fields {
		if liveValue, found := liveFields[key]; found {
			errs = append(errs, keeps(liveValue, value))
		} else {
			errs = append(errs, fmt.Errorf("%s: %v was dropped", key, value))
		}
	}
	return errors.Join(errs...)
}

func TestCopiesCarryNoMarkOfTheToolThatOwnsTheirSource(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	root := e2e.Root(t, c)
	source := e2e.ConfigMap(root, "owned", "")
	source.Labels = map[string]string{"argocd.argoproj.io/instance": "app", "kustomize.toolkit.fluxcd.io/name": "app", "team": "retail"}
	source.Annotations = map[string]string{"argocd.argoproj.io/tracking-id": "app:/ConfigMap:owned", "meta.helm.sh/release-name": "app"}
	e2e.Create(t, c.Admin, source)
	inherited := e2e.AwaitCopy(t, c, source, e2e.Subnamespace(t, c.Admin, root))
	e2e.Must(t, e2e.Equal(slices.Sorted(maps.Keys(inherited.Labels)), []string{api.LabelManagedBy, api.LabelInheritedFrom, "team"}))
	e2e.Must(t, e2e.Equal(inherited.Annotations, nil))
}
