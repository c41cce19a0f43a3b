package addon

import (
	"cmp"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// ReadyProblem returns what keeps the whole add-on from being ready, or nil.
func (a *Addon) ReadyProblem(cluster Cluster) *tree.Problem {
	if len(a.Problems) > 0 {
		return notReady(api.ReasonInvalidSpec, a.Problems.ToAggregate().Error())
	}
	for _, kind := range a.Kinds() {
		if _, err := Resolve(cluster, kind); err != nil && !errors.Is(err, ErrPending) {
			return notReady(api.ReasonKindUnavailable, fmt.Sprintf("Cannot place a %s: %v", kind.Kind, err))
		}
	}
	return cmp.Or(a.CheckHome(cluster), a.sourcesProblem(cluster))
}

// CheckHome returns why the home cannot be set up as the spec describes it, or nil.
func (a *Addon) CheckHome(cluster Cluster) *tree.Problem {
	home := a.Spec.Home
	if home == nil || cluster.Writable(home.Namespace) {
		return a.HomeProblem(cluster)
	}
	var remedy string
	switch {
	case !cluster.Node(home.Namespace).Exists():
		remedy = fmt.Sprintf("create the namespace and its ServiceAccount %q yourself", a.AccountName())
	case a.AccountName() != defaultName && cluster.Object(propagate.ServiceAccounts(), home.Namespace, a.AccountName()) == nil:
		remedy = fmt.Sprintf("create the ServiceAccount %q there yourself", a.AccountName())
	case len(home.Rules) > 0:
		remedy = "grant spec.home.rules there yourself and leave them out of the Addon"
	default:
		return a.HomeProblem(cluster)
	}
	return notReady(api.ReasonHomeExcluded,
		fmt.Sprintf("The home %q is an excluded namespace, where the manager may not write; choose another home, or %s", home.Namespace, remedy))
}

// HomeProblem returns why the add-on must have no RoleBindings, or nil. Whoever creates or administers the home
// can get a token for its ServiceAccount, and would then have the add-on's rights in every target.
func (a *Addon) HomeProblem(nodes tree.Nodes) *tree.Problem {
	if a.Spec.Home == nil {
		return nil
	}
	prefix := fmt.Sprintf("The add-on has no rights, because its home %q ", a.HomeName())
	switch home := nodes.Node(a.HomeName()); {
	case home.Terminating():
		return notReady(api.ReasonHomeMissing, prefix+"is being deleted")
	case !home.Exists() && !a.Spec.Home.IsCreated():
		return notReady(api.ReasonHomeMissing, prefix+"does not exist; create it, or set spec.home.create to true")
	case !home.Exists():
		return notReady(api.ReasonHomeMissing, prefix+"does not exist")
	case home.Parent() != "":
		return notReady(api.ReasonHomeHasParent,
			prefix+fmt.Sprintf("has the parent %q, whose admins could act as its account; choose another home, or make this one a root", home.Parent()))
	}
	return nil
}

func notReady(reason, message string) *tree.Problem {
	return &tree.Problem{Type: api.ConditionReady, Reason: reason, Message: message}
}

// AccountNote returns a warning if the spec annotates a ServiceAccount that the add-on does not own, or else "".
func (a *Addon) AccountNote(cluster Cluster) string {
	if a.Spec.Home == nil || len(a.Spec.Home.ServiceAccount.Annotations) == 0 {
		return ""
	}
	if existing := cluster.Object(propagate.ServiceAccounts(), a.HomeName(), a.AccountName()); a.AccountName() != defaultName && (existing == nil || existing.Source == nil) {
		return ""
	}
	return fmt.Sprintf("The ServiceAccount %q in %q is not the add-on's own and is used as it is, so set its annotations yourself", a.AccountName(), a.HomeName())
}

// RolledOut reports whether a status says that this version of the add-on has reached every target.
func (a *Addon) RolledOut(status api.AddonStatus) bool {
	return status.ObservedGeneration == a.Generation && meta.IsStatusConditionTrue(status.Conditions, api.ConditionReady)
}
