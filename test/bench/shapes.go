package main

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// noise is how much two timings of the same work may differ on a small machine.
const noise = 1.5

// shape is a way to arrange namespaces.
type shape struct {
	// grow makes the namespaces from one count up to another, and returns all roots.
	grow func(from, to int) (roots []string, err error)
	// probe, if set, takes further figures at each size.
	probe func(size int) error
}

// scale shows that the cost of a namespace and of a copy, in time and in memory, does not grow with their number.
func (l *lab) scale(s shape) error {
	var build, fanOut, memory [2]float64
	for i, span := range [][2]int{{0, l.small}, {l.small, l.large}} {
		from, size := span[0], span[1]
		var roots []string
		took, err := milliseconds(func() (err error) { roots, err = s.grow(from, size); return err })
		if err != nil {
			return err
		}
		build[i] = took / float64(size-from)

		name := fmt.Sprint("fan-", size)
		if took, err = milliseconds(func() error {
			if err := each(0, len(roots), func(i int) error { return l.Admin.Create(l.ctx, binding(roots[i], name)) }); err != nil {
				return err
			}
			return l.seen.await(l.ctx, bound(name), size)
		}); err != nil {
			return err
		}
		fanOut[i] = took / float64(size)
		if memory[i], err = l.peakMiB(); err != nil {
			return err
		}
		if s.probe != nil {
			if err := s.probe(size); err != nil {
				return err
			}
		}
	}
	l.compare("ms for each namespace, until ready", build[0], build[1], noise)
	l.compare("ms for each copy of a new RoleBinding", fanOut[0], fanOut[1], noise)
	l.compare("peak MiB", memory[0], memory[1], float64(l.large/l.small))
	return nil
}

// forest is a shape of many trees of one size, in which each namespace is under the one that parentOf picks.
func (l *lab) forest(prefix string, size int, parentOf func(member int) int) shape {
	return shape{grow: func(from, to int) (roots []string, err error) {
		name := func(tree, member int) string { return fmt.Sprintf("%s%d-%d", prefix, tree, member) }
		for tree := range to / size {
			roots = append(roots, name(tree, 0))
		}
		return roots, each(from/size, to/size, func(tree int) error {
			err := l.root(name(tree, 0))
			for member := 1; member < size && err == nil; member++ {
				err = l.onboard(name(tree, parentOf(member)), name(tree, member))
			}
			return err
		})
	}}
}

func smallTrees(l *lab) error { return l.scale(l.forest("small", 5, func(int) int { return 0 })) }

func deepChains(l *lab) error {
	return l.scale(l.forest("chain", api.MaxDepth, func(member int) int { return member - 1 }))
}

// widen gives a root the children from one number up to another.
func (l *lab) widen(root string, from, to int) error {
	if from == 0 {
		if err := l.root(root); err != nil {
			return err
		}
		from++
	}
	return each(from, to, func(i int) error { return l.onboard(root, fmt.Sprint(root, "-", i)) })
}

func wide(l *lab) error {
	var source, tree, addon []float64
	err := l.scale(shape{
		grow: func(from, to int) ([]string, error) { return []string{"org"}, l.widen("org", from, to) },
		probe: func(size int) error {
			took, err := median(func(int) error { return l.Admin.Create(l.ctx, binding("org", "probe"), client.DryRunAll) })
			if err != nil {
				return err
			}
			source = append(source, took)
			lines := 0
			took, err = milliseconds(func() error {
				result := l.Admin.HNS(l.ctx, "tree", "org")
				lines = strings.Count(result.Stdout, "\n")
				return result.Err
			})
			if err != nil {
				return err
			}
			tree = append(tree, took/float64(lines))
			took, err = milliseconds(func() error { return l.passAddon("org", size) })
			addon = append(addon, took/float64(size))
			return err
		},
	})
	if err != nil {
		return err
	}
	l.compare("ms to admit a source", source[0], source[1], 2)
	l.compare("ms for each line of kubectl hns tree", tree[0], tree[1], 2)
	l.compare("ms for each target of an add-on, given and taken back", addon[0], addon[1], noise)
	if err := l.widen("few", 0, 5); err != nil {
		return err
	}
	return l.compareTrees("few", "org")
}

// passAddon gives an add-on its rights in a whole tree, and takes them back.
func (l *lab) passAddon(root string, size int) error {
	addon := rightsAddon(fmt.Sprint("tool-", size), subtree(root))
	grant := "hnc-addon:" + addon.Name
	if err := l.Admin.Create(l.ctx, addon); err != nil {
		return err
	}
	if err := l.seen.await(l.ctx, bound(grant), size); err != nil {
		return err
	}
	if err := l.Admin.Delete(l.ctx, addon); err != nil {
		return err
	}
	// Its Role and its RoleBinding, in each target.
	return l.seen.await(l.ctx, removed(grant), 2*size)
}

// compareTrees shows that one subnamespace costs the same in a small tree as in a large one.
func (l *lab) compareTrees(small, large string) error {
	var birth, relabel [2]float64
	for i, root := range []string{small, large} {
		var err error
		if birth[i], err = median(func(n int) error { return l.onboard(root, fmt.Sprint(root, "-new-", n)) }); err != nil {
			return err
		}
		if relabel[i], err = median(func(n int) error {
			patch := fmt.Appendf(nil, `{"spec":{"labels":[{"key":%q,"value":"%d"}]}}`, managedLabel, n)
			if err := l.Admin.Patch(l.ctx, e2e.Anchor(root, root+"-1"), client.RawPatch(types.MergePatchType, patch)); err != nil {
				return err
			}
			return l.seen.await(l.ctx, labelled(root+"-1", fmt.Sprint(n)), 1)
		}); err != nil {
			return err
		}
	}
	l.compare("ms for a new subnamespace, tree of 5 -> wide tree", birth[0], birth[1], noise)
	l.compare("ms for a label change, tree of 5 -> wide tree", relabel[0], relabel[1], noise)
	return nil
}
