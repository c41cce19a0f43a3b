package review

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/quota"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// pageBytes ends a page early. The API server takes an object of 3 MiB, and one namespace can add almost 2.
const pageBytes = 1 << 20

// Question is a review's spec, once it has been checked.
type Question struct {
	api.SelfNamespaceReviewSpec

	selector labels.Selector
}

// NewQuestion checks a spec.
func NewQuestion(spec api.SelfNamespaceReviewSpec) (Question, *field.Error) {
	path := field.NewPath("spec")
	if len(spec.Names) > api.MaxReviewNamespaces {
		return Question{}, field.TooMany(path.Child("names"), len(spec.Names), api.MaxReviewNamespaces)
	}
	if len(spec.Names) > 0 && spec.Subtree != "" {
		return Question{}, field.Forbidden(path.Child("subtree"), "give either names or a subtree")
	}
	if len(spec.LabelSelector) > api.MaxSelectorBytes {
		return Question{}, field.TooLong(path.Child("labelSelector"), "", api.MaxSelectorBytes)
	}
	if spec.Continue != "" && !isUID(spec.Continue) {
		return Question{}, field.Invalid(path.Child("continue"), field.OmitValueType{}, "give status.continue of the previous answer, or nothing for the first page")
	}
	selector, err := labels.Parse(spec.LabelSelector)
	if err != nil {
		return Question{}, field.Invalid(path.Child("labelSelector"), spec.LabelSelector, "write a label selector such as env=prod: "+err.Error())
	}
	return Question{spec, selector}, nil
}

func isUID(text string) bool {
	const length = 36
	return len(text) == length && strings.Trim(text, "0123456789abcdef-") == ""
}

// Page is the namespaces that one answer looks at. The user may not be allowed to see them all.
type Page struct {
	Nodes []tree.Node

	graph    tree.Graph
	question Question
	more     bool
}

// Page picks the next namespaces among the candidates. It orders them by UID, so that the continue token gives away no name.
func (q Question) Page(graph tree.Graph, candidates []string) Page {
	p, names := Page{graph: graph, question: q}, sets.New(candidates...)
	if q.Subtree != "" && len(candidates) > 0 {
		names = names.Intersection(sets.New(tree.Subtree(graph, q.Subtree)...))
	}
	for name := range names {
		if node := graph.Node(name); node.Exists() && string(node.Namespace.UID) > q.Continue {
			p.Nodes = append(p.Nodes, node)
		}
	}
	slices.SortFunc(p.Nodes, func(a, b tree.Node) int { return cmp.Compare(a.Namespace.UID, b.Namespace.UID) })
	if p.more = len(p.Nodes) > api.MaxReviewNamespaces; p.more {
		p.Nodes = p.Nodes[:api.MaxReviewNamespaces]
	}
	return p
}

// Rights are what the user may see of one namespace.
type Rights struct{ Namespace, Budgets, Hierarchy bool }

// NeedsHierarchyRight reports whether the answer for a namespace depends on the right to get its HierarchyConfiguration.
// Most namespaces have no children and no conditions, and so cost no access review for it.
func (p Page) NeedsHierarchyRight(node tree.Node) bool {
	return p.question.Hierarchy && !isEmpty(p.hierarchyOf(node))
}

func (p Page) hierarchyOf(node tree.Node) *api.ReviewedHierarchy {
	hierarchy := &api.ReviewedHierarchy{Children: p.graph.Children(node.Name)}
	if node.Hierarchy != nil {
		hierarchy.Conditions = node.Hierarchy.Status.Conditions
	}
	return hierarchy
}

func isEmpty(hierarchy *api.ReviewedHierarchy) bool {
	return len(hierarchy.Children)+len(hierarchy.Conditions) == 0
}

// describeHierarchy returns nil if the hierarchy was not asked for, or if the user may not see it.
func (p Page) describeHierarchy(node tree.Node, managed bool, rights Rights) *api.ReviewedHierarchy {
	if !p.question.Hierarchy || !managed {
		return nil
	}
	if hierarchy := p.hierarchyOf(node); rights.Hierarchy || isEmpty(hierarchy) {
		return hierarchy
	}
	return nil
}

func encodedSize(part any) int {
	// The parts of an answer always encode.
	encoded, _ := json.Marshal(part)
	return len(encoded)
}

// Answer describes the page's namespaces, given the user's rights in each. usage is nil if hierarchical quotas are turned off.
func (p Page) Answer(rights []Rights, trace func(name string) tree.Lineage, usage quota.UsageReader) *api.SelfNamespaceReviewStatus {
	answer, listed, size := &api.SelfNamespaceReviewStatus{Namespaces: []api.ReviewedNamespace{}}, sets.New[*quota.Quota](), 0
	for i, node := range p.Nodes {
		lineage := trace(node.Name)
		if rights[i].Namespace && lineage.Self().Exists() && p.question.selector.Matches(labels.Set(node.Namespace.Labels)) {
			described := describe(lineage)
			described.Hierarchy = p.describeHierarchy(node, lineage.Managed, rights[i])
			answer.Namespaces = append(answer.Namespaces, described)
			size += tree.MapBytes(node.Namespace.Labels) + encodedSize(described.Hierarchy)
			if rights[i].Budgets && usage != nil {
				budgets := newBudgets(usage, lineage, listed)
				answer.Budgets, size = append(answer.Budgets, budgets...), size+encodedSize(budgets)
			}
		}
		if last := i == len(p.Nodes)-1; last && p.more || !last && size > pageBytes {
			answer.Continue = string(node.Namespace.UID)
			break
		}
	}
	slices.SortFunc(answer.Namespaces, func(a, b api.ReviewedNamespace) int { return cmp.Compare(a.Name, b.Name) })
	return answer
}

// newBudgets returns the budgets of a namespace that are not listed yet, and marks them as listed.
func newBudgets(usage quota.UsageReader, lineage tree.Lineage, listed sets.Set[*quota.Quota]) (budgets []api.Budget) {
	for _, q := range quota.InEffect(usage, quota.Path(lineage)) {
		if listed.Has(q) {
			continue
		}
		listed.Insert(q)
		budget := api.Budget{Namespace: q.Namespace, Name: q.Name}
		budget.Hard, budget.Used = q.Figures(usage.Total(q))
		budget.Scopes, budget.ScopeSelector = q.Spec().Scopes, q.Spec().ScopeSelector
		budgets = append(budgets, budget)
	}
	return budgets
}

func describe(lineage tree.Lineage) api.ReviewedNamespace {
	self, reason := lineage.Self(), readiness(lineage)
	described := api.ReviewedNamespace{
		Name: self.Name, Ready: reason == api.ReasonReady || reason == api.ReasonUnmanaged, Reason: reason,
		CreationTimestamp: self.Namespace.CreationTimestamp, Labels: self.Namespace.Labels,
	}
	if lineage.Managed {
		described.Parent, described.Subnamespace = self.Parent(), self.SubnamespaceOf() != ""
		described.ExpiresAt, described.DeletionProtection = self.ExpiresAt(), self.Protected()
	}
	return described
}

// readiness returns the reason of the anchor's Ready condition. For a namespace with no anchor it works out the same.
func readiness(lineage tree.Lineage) string {
	self := lineage.Self()
	switch {
	case self.Terminating():
		return api.ReasonDeleting
	case !lineage.Managed:
		return api.ReasonUnmanaged
	case lineage.Halted():
		return api.ConditionActivitiesHalted
	case self.Anchor != nil:
		return cmp.Or(meta.FindStatusCondition(self.Anchor.Status.Conditions, api.ConditionReady), &metav1.Condition{Reason: api.ReasonProgressing}).Reason
	case self.Hierarchy != nil && meta.IsStatusConditionTrue(self.Hierarchy.Status.Conditions, api.ConditionPropagationFailed):
		return api.ConditionPropagationFailed
	case !lineage.Metadata().CurrentOn(self.Namespace):
		return api.ReasonProgressing
	}
	return api.ReasonReady
}
