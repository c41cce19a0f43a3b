package addon

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// Warnings lists the settings that are valid, but probably a mistake.
func (a *Addon) Warnings(nodes tree.Nodes, catalog propagate.Catalog) (warnings []string) {
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	if a.HomeName() == defaultName {
		warn(`spec.home.namespace is "default": whoever may run a pod there gets the add-on's rights; give it a namespace of its own`)
	}
	if a.AccountName() == defaultName {
		warn(`spec.home.serviceAccount.name is "default": every pod in the home that names no account gets the add-on's rights; choose another name`)
	}
	a.eachRule(func(path *field.Path, _ string, rule rbacv1.PolicyRule) {
		if slices.ContainsFunc(slices.Concat(rule.APIGroups, rule.Resources, rule.Verbs), func(word string) bool { return strings.Contains(word, "*") }) {
			warn("%s has a wildcard (*), which also grants whatever is added to the cluster later; list what the tool needs", path)
		}
		if idle := idleParts(rule, catalog); len(idle) > 0 {
			warn("%s matches no request with %s", path, tree.Abridge(idle, 3, ", nor with "))
		}
	})
	a.namedSubtrees(func(path *field.Path, name string) {
		if !nodes.Node(name).Exists() {
			warn("%s: there is no namespace %q, so the entry applies to whoever creates it", path, name)
		}
	})
	switch targets := a.Spec.Targets; {
	case len(targets.Subtrees) > 0 && a.selector.Empty():
		warn("spec.targets.namespaceSelector is empty, so it chooses every namespace, and not only those in subtrees; leave one of the two out")
	case len(targets.Subtrees) == 0 && targets.NamespaceSelector == nil && len(targets.Exclude)+len(a.Spec.Objects)+len(a.Copies)+len(a.Spec.NamespaceLabels) > 0:
		warn("spec.targets chooses no namespace; give subtrees, or namespaceSelector: {} for all")
	case slices.ContainsFunc(targets.Subtrees, func(name string) bool { return slices.Contains(targets.Exclude, name) }):
		warn("spec.targets has a namespace in both subtrees and exclude, and exclude wins; remove it from one")
	}
	for _, key := range slices.Sorted(maps.Keys(a.Spec.NamespaceLabels)) {
		if strings.HasPrefix(strings.ReplaceAll(key, "-", ""), "podsecurity.") && !strings.HasPrefix(key, tree.PodSecurityPrefix) {
			warn("%s has no effect on Pod Security, whose labels start with %s", labelPath(key), tree.PodSecurityPrefix)
		}
	}
	for i, object := range a.Spec.Objects {
		// A script in a ConfigMap often has ${HOME}, so that one is not taken for a slip.
		if slip := policy.MisspeltVariable(string(object.Raw), "NAMESPACE", "ROOT"); slip != nil {
			warn("spec.objects[%d]: %v", i, slip)
		} else if bytes.Contains(object.Raw, []byte("$(PARENT)")) {
			warn("spec.objects[%d]: $(PARENT) is not replaced; an add-on has $(NAMESPACE), $(ROOT) and $(HOME), and levels such as $(ROOT+1)", i)
		}
	}
	for _, object := range a.Objects() {
		if kind, err := catalog.Kind(object.Kind.GroupKind()); err == nil && kind.Unfit() != "" {
			warn("%s may not work, because only the manager can edit or delete it. A %s cannot propagate either: %s", object.Path, kind.Name, kind.Unfit())
		}
	}
	return warnings
}

// idleParts describes the words of a rule that RBAC accepts, and that no request in a namespace has.
func idleParts(rule rbacv1.PolicyRule, catalog propagate.Catalog) (idle []string) {
	add := func(format string, args ...any) { idle = append(idle, fmt.Sprintf(format, args...)) }
	for _, verb := range rule.Verbs {
		if verb != strings.ToLower(verb) || strings.ContainsAny(verb, ", ") || slices.Contains([]string{"read", "write", "put", "post", "edit", "exec", "all"}, verb) {
			add("the verb %q (write get, list, watch, create, update, patch or delete, one in each item)", verb)
		}
	}
	notAGroup := regexp.MustCompile(`^core$|(^|/)v\d\w*$|[A-Z, ]`)
	for _, group := range rule.APIGroups {
		if notAGroup.MatchString(group) {
			add(`the group %q (write it with no version, and "" for the core group)`, group)
		}
	}
	for _, resource := range rule.Resources {
		base, _, _ := strings.Cut(resource, "/")
		switch found, missing := catalog.Resource(rule.APIGroups, base); {
		case resource != strings.ToLower(resource) || strings.ContainsAny(resource, "., "):
			add("the resource %q (write its plural in small letters, with no group)", resource)
		case missing && base != "*":
			add("the resource %q (those apiGroups do not have it; see kubectl api-resources)", resource)
		case found != nil && !found.Namespaced && base != "namespaces":
			add("the resource %q (it is cluster-scoped, and needs a ClusterRole)", resource)
		}
	}
	if slices.ContainsFunc(rule.ResourceNames, func(name string) bool { return strings.Contains(name, "*") }) {
		add("a * in resourceNames (write whole names, or leave the list out)")
	}
	return idle
}
