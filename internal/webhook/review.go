package webhook

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"time"

	"golang.org/x/sync/semaphore"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/admission"
	"github.com/espalier-k8s/espalier/internal/kinds"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/review"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// reviewer answers SelfNamespaceReviews.
type reviewer struct {
	bindings *review.Index
	limiter  *review.Limiter
	// accessReviews bounds the requests that all users together have in flight, so that admission's own are not crowded out.
	accessReviews *semaphore.Weighted
}

func newReviewer(watcher *kinds.Watcher) *reviewer {
	v := &reviewer{bindings: review.NewIndex(), limiter: review.NewLimiter(), accessReviews: semaphore.NewWeighted(2 * parallelReads)}
	watcher.Require(api.ResourceReviews, propagate.RoleBindings().GroupKind())
	watcher.ObjectChanges.Subscribe(func(change kinds.ObjectChange) {
		if change.Kind == propagate.RoleBindings() {
			v.bindings.Update(change.Before, change.After)
		}
	})
	return v
}

// answer replaces the review's status. It also names the review, so that the requester need not.
func (v *reviewer) answer(r *request, _, asked *api.SelfNamespaceReview) error {
	if asked == nil {
		return nil
	}
	if err := v.spend(r, review.RequestCost); err != nil {
		return err
	}
	question, problem := review.NewQuestion(asked.Spec)
	if problem != nil {
		return apierrors.NewInvalid(asked.GroupVersionKind().GroupKind(), asked.Name, field.ErrorList{problem})
	}
	everywhere, err := r.rightsIn("", review.Rights{}, question)
	if err != nil {
		return err
	}
	candidates, err := v.candidates(r, question, everywhere)
	if err != nil {
		return err
	}
	page := question.Page(r.hooks.View, candidates)
	rights, err := v.confirm(r, page, question, everywhere)
	if err != nil {
		return err
	}
	if err := v.confirmHierarchies(r, page, rights); err != nil {
		return err
	}
	asked.Name, asked.Status = cmp.Or(asked.Name, "self"), page.Answer(rights, r.hooks.View.Trace, r.hooks.Quotas)
	r.mutated, err = json.Marshal(asked)
	return err
}

func (v *reviewer) candidates(r *request, question review.Question, everywhere review.Rights) ([]string, error) {
	switch bindings, watched := r.hooks.Kinds.Current().Find(propagate.RoleBindings().GroupResource()); {
	case len(question.Names) > 0:
		return question.Names, nil
	case everywhere.Namespace:
		return r.hooks.View.Names(), nil
	case !watched || !bindings.Synced():
		return nil, errors.New("the manager cannot list RoleBindings, so it cannot find your namespaces; ask an operator to run kubectl hns doctor")
	case question.Subtree != "":
		// The price and the time of an answer would show whether somebody else's tree exists, and how large it is.
		if top, err := r.rightsIn(question.Subtree, review.Rights{}, review.Question{}); !top.Namespace {
			return nil, err
		}
	}
	return v.bindings.Namespaces(r.UserInfo), nil
}

// confirm asks the API server what the user may see of each namespace in the page.
func (v *reviewer) confirm(r *request, page review.Page, question review.Question, everywhere review.Rights) ([]review.Rights, error) {
	cost := 0
	for _, unknown := range []bool{!everywhere.Namespace, question.Budgets && !everywhere.Budgets} {
		if unknown {
			// Charge for the names that do not exist too, or the price would show which ones do.
			cost += max(len(page.Nodes), len(question.Names))
		}
	}
	if err := v.spend(r, cost); err != nil {
		return nil, err
	}
	return inParallel(page.Nodes, func(node tree.Node) (review.Rights, error) {
		if err := v.accessReviews.Acquire(r.ctx, 1); err != nil {
			return review.Rights{}, err
		}
		defer v.accessReviews.Release(1)
		return r.rightsIn(node.Name, everywhere, question)
	})
}

// confirmHierarchies adds the right to get the HierarchyConfiguration, where the answer depends on it. It asks only about
// namespaces that the user may get, so that the price shows nothing about the others.
func (v *reviewer) confirmHierarchies(r *request, page review.Page, rights []review.Rights) error {
	var needed []int
	for i, node := range page.Nodes {
		if rights[i].Namespace && page.NeedsHierarchyRight(node) {
			needed = append(needed, i)
		}
	}
	if err := v.spend(r, len(needed)); err != nil {
		return err
	}
	held, err := inParallel(needed, func(i int) (bool, error) {
		if err := v.accessReviews.Acquire(r.ctx, 1); err != nil {
			return false, err
		}
		defer v.accessReviews.Release(1)
		return r.holds(admission.Right{
			Namespace: page.Nodes[i].Name, Verb: "get", Group: api.Group, Version: api.Version, Resource: api.ResourceHierarchies, Name: api.HierarchyName,
		})
	})
	for j, i := range needed {
		rights[i].Hierarchy = held[j]
	}
	return err
}

// rightsIn asks for the rights that are not known to be held. An empty namespace stands for the whole cluster.
func (r *request) rightsIn(namespace string, held review.Rights, question review.Question) (_ review.Rights, err error) {
	if !held.Namespace {
		held.Namespace, err = r.holds(admission.Right{Namespace: namespace, Verb: "get", Version: "v1", Resource: "namespaces", Name: namespace})
	}
	if held.Namespace && question.Budgets && !held.Budgets {
		held.Budgets, err = r.holds(admission.Right{Namespace: namespace, Verb: "list", Group: api.Group, Version: api.Version, Resource: api.ResourceQuotas})
	}
	return held, err
}

// spend charges the requester. A tenant can make any number of ServiceAccounts, so those of one tree share an allowance.
func (v *reviewer) spend(r *request, cost int) error {
	requester := "user " + r.UserInfo.Username
	if home := review.AccountNamespace(r.UserInfo.Username); home != "" {
		requester = "tree " + r.hooks.View.TreeOf(home)
	}
	if wait := v.limiter.Spend(requester, cost, time.Now()); wait > 0 {
		return apierrors.NewTooManyRequests("you have asked for your namespaces too often; try again in a moment", int(math.Ceil(wait.Seconds())))
	}
	return nil
}
