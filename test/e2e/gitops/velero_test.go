package gitops

import (
	"os"
	"regexp"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// clusterWideInstall is what a backup with cluster resources holds of Espalier's install.
func clusterWideInstall(t *testing.T, c *cluster.Cluster) []object {
	t.Helper()
	declared, err := cluster.ReadObjects("../../../" + cluster.DefaultManifest)
	e2e.Must(t, err)
	var live []object
	for _, o := range declared {
		if o.GetNamespace() == "" && o.GetKind() != "Namespace" {
			live = append(live, portable(e2e.Get(t, c.Admin, o)))
		}
	}
	return live
}

// withoutMatchedKinds is contents, less the lists of kinds that the manager keeps in step with what is restored.
func withoutMatchedKinds(install []object) map[string]object {
	byID := contents(install)
	for _, o := range byID {
		unstructured.RemoveNestedField(o.Object, "spec", "matchResources")
		webhooks, _ := o.Object["webhooks"].([]any)
		for _, webhook := range webhooks {
			delete(webhook.(map[string]any), "rules")
		}
	}
	return byID
}

// withVelero restores as the manual's command does, from a backup that holds the old cluster's install too.
func withVelero(install []object) func(*testing.T, *cluster.User, []object) {
	return func(t *testing.T, operator *cluster.User, objects []object) {
		selector := manualsSelector(t)
		createOrPatch(t, operator, slices.DeleteFunc(slices.Concat(objects, install), func(o object) bool {
			return !selector.Matches(labels.Set(o.GetLabels()))
		}))
	}
}

func manualsSelector(t *testing.T) labels.Selector {
	t.Helper()
	manual, err := os.ReadFile("../../../docs/tasks/operate/backup.md")
	e2e.Must(t, err)
	command := regexp.MustCompile(`(?m)^velero restore create .*--selector '(.*)'`).FindSubmatch(manual)
	if command == nil {
		t.Fatal("docs/tasks/operate/backup.md has no velero restore command with a --selector")
	}
	selector, err := labels.Parse(string(command[1]))
	e2e.Must(t, err)
	return selector
}
