package addon

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/espalier-k8s/espalier/internal/propagate"
)

// Need is an RBAC rule that the writer of an Addon must hold, so that the Addon cannot escalate privileges.
type Need struct {
	Path *field.Path
	// Namespace is empty if the rule is needed cluster-wide, because any namespace can become a target later.
	Namespace string
	Rule      rbacv1.PolicyRule
	// ClusterRole is set if Rule is the right to bind it. Holding all its rules is then enough too.
	ClusterRole string
}

// Needs lists what the writer must hold. It leaves out the objects whose kind the cluster does not have.
func (a *Addon) Needs(cluster Cluster) (needs []Need) {
	need := func(path *field.Path, namespace string, resource schema.GroupResource, verbs ...string) {
		needs = append(needs, Need{Path: path, Namespace: namespace, Rule: ruleFor(resource, verbs...)})
	}
	a.eachRule(func(path *field.Path, namespace string, rule rbacv1.PolicyRule) {
		needs = append(needs, Need{Path: path, Namespace: namespace, Rule: rule})
	})
	namespaces := schema.GroupResource{Resource: "namespaces"}
	if len(a.Spec.NamespaceLabels) > 0 {
		need(field.NewPath("spec", "namespaceLabels"), "", namespaces, "patch")
	}
	if home, path := a.Spec.Home, field.NewPath("spec", "home"); home != nil {
		if home.IsCreated() && !cluster.Node(home.Namespace).Active() {
			need(path.Child("namespace"), "", namespaces, "create")
		}
		// An annotation on a ServiceAccount can grant a cloud identity.
		if len(home.ServiceAccount.Annotations) > 0 {
			need(path.Child("serviceAccount", "annotations"), home.Namespace, propagate.ServiceAccounts().GroupResource(), "create")
		}
	}
	for _, template := range a.Objects() {
		kind, err := cluster.Kind(template.Kind.GroupKind())
		if err != nil {
			continue
		}
		need(template.Path, "", kind.GroupResource(), "create")
		if kind.AncestorWins() {
			// An object of this kind overwrites a namespace's own object of the same name.
			need(template.Path, "", kind.GroupResource(), "update")
		}
		needs = append(needs, a.grantedBy(template)...)
	}
	for _, c := range a.Copies {
		need(c.Path, "", c.Kind.GroupResource(), "create")
	}
	return needs
}

func ruleFor(resource schema.GroupResource, verbs ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{resource.Group}, Resources: []string{resource.Resource}, Verbs: verbs}
}

// accessFields are the fields by which a Role or a RoleBinding grants rights.
type accessFields struct {
	Rules   []rbacv1.PolicyRule `json:"rules"`
	RoleRef rbacv1.RoleRef      `json:"roleRef"`
}

// grantedBy returns what RBAC would require of someone who created this Role or RoleBinding directly.
func (a *Addon) grantedBy(template *Template) (needs []Need) {
	if !template.is(propagate.Roles()) && !template.is(propagate.RoleBindings()) {
		return nil
	}
	var access accessFields
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(template.source, &access); err != nil {
		return []Need{{Path: template.Path, Rule: ruleFor(propagate.Roles().GroupResource(), "escalate")}}
	}
	if template.is(propagate.Roles()) {
		for i, rule := range access.Rules {
			needs = append(needs, Need{Path: template.Path.Child("rules").Index(i), Rule: widest(rule)})
		}
		return needs
	}
	role := access.RoleRef
	bind := Need{Path: template.Path.Child("roleRef"), Rule: ruleFor(schema.GroupResource{Group: rbacv1.GroupName, Resource: strings.ToLower(role.Kind) + "s"}, "bind")}
	bind.Rule.ResourceNames = []string{role.Name}
	bind.Rule = widest(bind.Rule)
	isBoundRole := func(t *Template) bool { return t.is(propagate.Roles()) && t.Name() == role.Name }
	switch {
	case role.Kind == propagate.Roles().Name && slices.ContainsFunc(a.inTargets, isBoundRole):
		return nil
	case role.Kind == "ClusterRole" && !hasVariable(role.Name):
		bind.ClusterRole = role.Name
	}
	return []Need{bind}
}

func hasVariable(text string) bool { return strings.Contains(text, variablePrefix) }

// widest replaces each variable in the rule with a wildcard, because it can expand to anything.
func widest(rule rbacv1.PolicyRule) rbacv1.PolicyRule {
	for _, list := range []*[]string{&rule.APIGroups, &rule.Resources, &rule.Verbs} {
		if slices.ContainsFunc(*list, hasVariable) {
			*list = []string{"*"}
		}
	}
	if slices.ContainsFunc(rule.ResourceNames, hasVariable) {
		rule.ResourceNames = nil
	}
	return rule
}

// Rights splits the rule into single rights, one for each access review. There can be millions.
func (n Need) Rights() iter.Seq[authorizationv1.ResourceAttributes] {
	names := n.Rule.ResourceNames
	if len(names) == 0 {
		names = []string{""}
	}
	return func(yield func(authorizationv1.ResourceAttributes) bool) {
		right := authorizationv1.ResourceAttributes{Namespace: n.Namespace, Version: "*"}
		for _, right.Group = range n.Rule.APIGroups {
			for _, resource := range n.Rule.Resources {
				right.Resource, right.Subresource, _ = strings.Cut(resource, "/")
				for _, right.Verb = range n.Rule.Verbs {
					for _, right.Name = range names {
						if !yield(right) {
							return
						}
					}
				}
			}
		}
	}
}

// DescribeRight puts a right in words, as in: get secrets "tls" in the whole cluster.
func DescribeRight(right authorizationv1.ResourceAttributes) string {
	text := right.Verb + " " + schema.GroupResource{Group: right.Group, Resource: right.Resource}.String()
	if right.Subresource != "" {
		text += "/" + right.Subresource
	}
	if right.Name != "" {
		text += fmt.Sprintf(" %q", right.Name)
	}
	return text + " in " + cmp.Or(right.Namespace, "the whole cluster")
}
