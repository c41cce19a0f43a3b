package admission

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"k8s.io/apimachinery/pkg/runtime/schema"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/quota"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// The rules in this file warn about input that is valid, but probably a slip. Each looks only at what a request changes.

// changedKeys lists the keys that were added or given another value, and that match.
func changedKeys(before, after map[string]string, match func(key string) bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(after)), func(key string) bool { return !differs(before, after, key) || !match(key) })
}

// slips collects warnings.
type slips []string

func (s *slips) add(format string, args ...any) { *s = append(*s, fmt.Sprintf(format, args...)) }

func (s *slips) step() Step { return Step{Warnings: firstFew(*s)} }

// sourceSlips looks for selectors that do not do what they seem to.
func sourceSlips(f Facts, before, after metav1.Object, proposed *propagate.Object) Step {
	var found slips
	for _, key := range changedKeys(before.GetLabels(), after.GetLabels(), propagate.ResemblesSelector) {
		found.add("%s is a label here, and has no effect; a selector must be an annotation", key)
	}
	for _, key := range changedKeys(before.GetAnnotations(), after.GetAnnotations(), propagate.ResemblesSelector) {
		if !strings.HasPrefix(key, "propagate."+api.Group+"/") {
			found.add("annotation %s has no effect; selectors start with propagate.%s/", key, api.Group)
		} else if after.GetAnnotations()[key] == "" {
			found.add("annotation %s is empty, and has no effect; write \"true\", or leave it out", key)
		}
	}
	if propagate.SameSelectorText(before.GetAnnotations(), after.GetAnnotations()) {
		return found.step()
	}
	selectors, above := proposed.Source.Selectors, f.trace(proposed.Namespace).TreeLabels()
	for _, term := range selectors.TreeSelect {
		if term.Negated && (above[api.TreeLabel(term.Namespace)] != "" || slices.Contains(selectors.TreeSelect, propagate.TreeTerm{Namespace: term.Namespace})) {
			found.add("!%s leaves out every namespace that the object could reach; to keep it here, annotate it %s=true", term.Namespace, api.AnnotationNone)
		}
	}
	for _, key := range selectors.BareKeys() {
		if f.trace(key).Distance(proposed.Namespace) > 0 {
			found.add("%s reads %q as the key of a label; to name that namespace, use %s", api.AnnotationSelect, key, api.AnnotationTreeSelect)
		}
	}
	// One answer for a missing namespace and for another tree's tells the requester nothing about other trees.
	strangers := func(f Facts) []string {
		return slices.DeleteFunc(selectors.Namespaces(), func(name string) bool {
			return above[api.TreeLabel(name)] != "" || f.trace(name).Distance(proposed.Namespace) > 0 || f.Anchor(proposed.Namespace, name) != nil
		})
	}
	return afterReading(Reads{Ancestry: firstFew(strangers(f))}, func(f Facts) Verdict {
		for _, name := range strangers(f) {
			found.add("the selector names %q, but there is no such namespace above or below %q; check the spelling", name, proposed.Namespace)
		}
		return Verdict{found.step()}
	})
}

// entrySlips looks at the managed labels and annotations of an anchor or a HierarchyConfiguration.
func entrySlips(f Facts, before, after metav1.Object, old, entries policy.Entries) Step {
	var found slips
	check := func(section string, patterns tree.KeyPatterns, was, is map[string]string, oldList, list []api.MetaKVP) {
		declared := map[string]string{}
		for _, entry := range list {
			if earlier, twice := declared[entry.Key]; twice && earlier != entry.Value && !slices.Equal(oldList, list) {
				found.add("spec.%s has %q twice, and the last value wins; remove one", section, entry.Key)
			}
			declared[entry.Key] = entry.Value
		}
		forNamespace := func(key string) bool { return patterns.Cover(key) || strings.HasPrefix(key, tree.PodSecurityPrefix) }
		for _, key := range changedKeys(was, is, forNamespace) {
			if _, also := declared[key]; !also {
				found.add("%q in metadata.%s stays on this object; to set it on the namespace, list it in spec.%[2]s", key, section)
			}
		}
	}
	check("labels", f.Settings.Labels, before.GetLabels(), after.GetLabels(), old.Labels, entries.Labels)
	check("annotations", f.Settings.Annotations, before.GetAnnotations(), after.GetAnnotations(), old.Annotations, entries.Annotations)
	return found.step()
}

// overrideSlips warns about the values that lose to an enforced one after a change: the namespace's own, and its descendants'.
func overrideSlips(before, after Facts, name string) Step {
	lineage := after.trace(name)
	var found slips
	if declared, _ := lineage.Self().Declared(); len(declared) > 0 && lineage.Self().Exists() {
		fromAddons := after.Addons.Set().Outline(lineage, after).Labels
		for _, entry := range declared {
			if label, taken := fromAddons[entry.Key]; taken && label.Value != entry.Value {
				found.add("label %q is overridden by the add-on %q; remove it here, or ask an operator to change that Addon", entry.Key, label.Addon)
			}
		}
	}
	return Step{Warnings: slices.Concat(lineage.Overrides(), firstFew(found), firstFew(lineage.OverridesBelow(before.trace(name), after.Graph)))}
}

// NamespaceSlips warns about the keys that a request sets on a namespace, and that will not hold. before is nil on a create.
func NamespaceSlips(f Facts, before, after *corev1.Namespace) []string {
	node := f.nodeOf(after, before == nil)
	if before == nil {
		before = &corev1.Namespace{}
	}
	var found slips
	wanted := f.with(node).trace(after.Name).Metadata()
	check := func(section string, patterns tree.KeyPatterns, was, is, kept map[string]string) {
		for _, key := range changedKeys(was, is, patterns.Cover) {
			if differs(is, kept, key) {
				found.add("%q is a managed key, so this value does not stay; list it in spec.%s of the namespace's anchor or HierarchyConfiguration", key, section)
			}
		}
	}
	check("labels", f.Settings.Labels, before.Labels, after.Labels, wanted.Labels)
	check("annotations", f.Settings.Annotations, before.Annotations, after.Annotations, wanted.Annotations)
	for _, key := range changedKeys(before.Labels, after.Labels, func(key string) bool { return key == api.AnnotationSubnamespaceOf || key == api.AnnotationManagedBy }) {
		found.add("%s is a label here, and has no effect; it must be an annotation", key)
	}
	return firstFew(found)
}

// patternSlips looks for a namePattern that was written as a glob, or that no name can match.
func patternSlips(before, after *api.SubnamespaceRules) Step {
	if after == nil || before != nil && before.NamePattern == after.NamePattern {
		return Step{}
	}
	glob, _ := regexp.MatchString(`(^|[^\\])[-a-z0-9]\*|\$\((ROOT(\+\d+)?|PARENT)\)\*`, after.NamePattern)
	if glob {
		return warning("in namePattern %q, * repeats only what stands before it; write .* for any text", after.NamePattern)
	}
	// Leave out the variables, flags, classes and escapes. What remains is literal.
	literal := regexp.MustCompile(`\$\((ROOT(\+\d+)?|PARENT)\)|\(\?[^)]*\)|\[[^]]*\]+|\\.`).ReplaceAllString(after.NamePattern, "x")
	impossible, _ := regexp.MatchString(`[_/ A-Z]|^-|-$`, literal)
	return when(impossible, warning("no name can match namePattern %q, or a part of it: the whole name must match, and it has only small letters, digits and inner hyphens", after.NamePattern))
}

// countSlips looks for limits on the number of objects that Kubernetes will never count.
func countSlips(q *quota.Quota) Step {
	counted := slices.DeleteFunc(slices.Sorted(maps.Keys(q.Hard)), func(name corev1.ResourceName) bool { return !strings.HasPrefix(string(name), "count/") })
	return when(len(counted) > 0, then(func(f Facts) Verdict {
		var found slips
		for _, name := range counted {
			resource := schema.ParseGroupResource(strings.TrimPrefix(string(name), "count/"))
			if served, missing := f.KnownKinds.Resource([]string{resource.Group}, resource.Resource); missing || served != nil && !served.Namespaced {
				found.add("%s names no namespaced resource, so it limits nothing; write the plural and the group, as in count/deployments.apps or count/%s.%s",
					name, api.ResourceAnchors, api.Group)
			}
		}
		return Verdict{found.step()}
	}))
}

// ruleSlips looks at the changed entries of the HNCConfiguration.
func ruleSlips(f Facts, before, after []api.ResourceSpec) Step {
	var found slips
	for i, entry := range after {
		if slices.ContainsFunc(before, func(old api.ResourceSpec) bool { return equality.Semantic.DeepEqual(old, entry) }) {
			continue
		}
		for _, name := range entry.Subtrees {
			if !f.Node(name).Exists() {
				found.add("spec.resources[%d].subtrees: there is no namespace %q, so the entry applies to whoever creates it", i, name)
			}
		}
		for _, glob := range entry.ExcludeNames {
			if strings.HasPrefix(glob, ".*") || strings.Contains(glob, "-.*") || strings.ContainsAny(glob, "$|, ") || strings.HasPrefix(glob, "^") {
				found.add("spec.resources[%d].excludeNames: %q is read as one glob, and not as a regular expression or a list; write names such as \"*-tls\", one in each item", i, glob)
			}
		}
		if selector := entry.ExcludeSelector; selector != nil && len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
			found.add("spec.resources[%d].excludeSelector is empty, so it excludes every source; check its indentation, or leave it out", i)
		}
	}
	return found.step()
}
