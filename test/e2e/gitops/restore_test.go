package gitops

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestExportRestoresInAnyOrder(t *testing.T) {
	t.Parallel()
	origin := suite.Cluster(t)
	planted := plant(t, origin)
	backup := stored(t, origin, planted)
	config := ours("HNCConfiguration", "", api.ConfigurationName)
	config = portable(e2e.Get(t, origin.Admin, config))
	c := e2e.Start(t, options())
	oldInstall, newInstall := clusterWideInstall(t, origin), clusterWideInstall(t, c)

	// Each order restores the tree under another name, so that they can share the new cluster.
	var restores sync.WaitGroup
	wanted := map[string][]object{}
	for name, way := range map[string]struct {
		order   func([]object)
		restore func(*testing.T, *cluster.User, []object)
	}{
		"children and copies first":    {childrenAndCopiesFirst, applyServerSide},
		"parents and sources first":    {func(o []object) { childrenAndCopiesFirst(o); slices.Reverse(o) }, applyServerSide},
		"by kind, as Velero does":      {byKind, withVelero(oldInstall)},
		"shuffled":                     {shuffle(1), createOrPatch},
		"shuffled, with a plain apply": {shuffle(2), applyClientSide},
	} {
		root := e2e.Name("back")
		objects := renamed(t, backup, planted, root)
		wanted[root] = slices.Clone(objects)
		objects = append(objects, config.DeepCopy())
		split := slices.IndexFunc(objects, func(o object) bool { return o.GetKind() != "Namespace" })
		restores.Go(func() {
			t.Run(name, func(t *testing.T) {
				for _, part := range [][]object{objects[:split], objects[split:]} {
					way.order(part)
					way.restore(t, c.Admin, part)
				}
			})
		})
	}
	restores.Wait()
	e2e.Must(t, e2e.Equal(withoutMatchedKinds(clusterWideInstall(t, c)), withoutMatchedKinds(newInstall)))

	// A copy that never gets a source goes when the grace ends. Whatever else was going to be deleted would go with it.
	stray := e2e.ConfigMap(e2e.Root(t, c), "stray", "")
	stray.Labels = map[string]string{api.LabelInheritedFrom: "nowhere"}
	e2e.Create(t, c.Admin, stray)
	for range 2 {
		for root, want := range wanted {
			e2e.Eventually(t, "the tree to be as it was", func() error {
				got := stored(t, c, root)
				return errors.Join(e2e.Equal(contents(got), contents(want)), healthy(got))
			})
		}
		e2e.AwaitGone(t, c.Admin, stray)
	}
	e2e.Must(t, e2e.Equal(slices.Compact(deletions(t, c)), []string{"configmaps/stray"}))
}

// renamed exports a tree under another name of the same length and sort order.
func renamed(t *testing.T, objects []object, from, to string) []object {
	t.Helper()
	var export []object
	for _, o := range objects {
		o = portable(o)
		text, err := o.MarshalJSON()
		e2e.Must(t, err)
		e2e.Must(t, o.UnmarshalJSON([]byte(strings.ReplaceAll(string(text), from, to))))
		export = append(export, o)
	}
	return export
}

// childrenAndCopiesFirst is the worst order: the configuration, then all that Espalier placed while nothing wants it yet.
func childrenAndCopiesFirst(objects []object) {
	rank := func(o object) int {
		switch labels := o.GetLabels(); {
		case o.GetKind() == "HNCConfiguration":
			return 0
		case cmp.Or(labels[api.LabelInheritedFrom], labels[api.LabelAddon], labels[api.LabelQuota]) != "":
			return 1
		}
		return 2
	}
	slices.SortStableFunc(objects, func(a, b object) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(place(b), place(a))) })
}

func byKind(objects []object) {
	slices.SortStableFunc(objects, func(a, b object) int { return cmp.Compare(id(a), id(b)) })
}

func shuffle(seed uint64) func([]object) {
	return func(objects []object) {
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(objects), func(i, j int) { objects[i], objects[j] = objects[j], objects[i] })
	}
}

func applyServerSide(t *testing.T, operator *cluster.User, objects []object) {
	e2e.Must(t, kubectl(t, operator, objects, "apply", "--server-side", "--force-conflicts").Err)
}

// applyClientSide goes again if the manager made an object between kubectl's read and its create.
func applyClientSide(t *testing.T, operator *cluster.User, objects []object) {
	result := kubectl(t, operator, objects, "apply")
	for line := range strings.Lines(result.Stderr) {
		if strings.HasPrefix(line, "Error") && !strings.Contains(line, "already exists") {
			t.Fatal(result.Err)
		}
	}
	if result.Err != nil {
		e2e.Must(t, kubectl(t, operator, objects, "apply").Err)
	}
}

// createOrPatch is a restore whose policy for existing resources is to update them.
func createOrPatch(t *testing.T, operator *cluster.User, objects []object) {
	for _, o := range objects {
		err := operator.Create(t.Context(), o.DeepCopy())
		if apierrors.IsAlreadyExists(err) {
			err = operator.Patch(t.Context(), o.DeepCopy(), client.Merge)
		}
		if err != nil {
			t.Errorf("restoring %s: %v", id(o), err)
		}
	}
}
