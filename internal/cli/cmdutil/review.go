package cmdutil

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
)

// Review asks the manager about the user's namespaces, and joins the pages of its answer.
func (s *Session) Review(ctx context.Context, question api.SelfNamespaceReviewSpec) (*api.SelfNamespaceReviewStatus, error) {
	whole := &api.SelfNamespaceReviewStatus{Namespaces: []api.ReviewedNamespace{}}
	for {
		review := &api.SelfNamespaceReview{ObjectMeta: metav1.ObjectMeta{Name: "self"}, Spec: question}
		// An older manager does not know every field, and answers without the parts that they ask for.
		switch err := s.Client.Create(ctx, review, client.DryRunAll, client.FieldValidation(metav1.FieldValidationIgnore)); {
		case meta.IsNoMatchError(err):
			return nil, errors.New("this cluster has no SelfNamespaceReview; check --context, or ask an operator to install or upgrade Espalier")
		case apierrors.IsInternalError(err) || errors.Is(err, context.DeadlineExceeded):
			return nil, fmt.Errorf("the manager is not answering; try again, or ask an operator to run kubectl hns doctor: %w", err)
		case err != nil:
			return nil, err
		case review.Status == nil:
			return nil, errors.New("the manager was not asked, because its webhook is missing; ask an operator to run kubectl hns doctor")
		}
		whole.Namespaces, whole.Budgets = append(whole.Namespaces, review.Status.Namespaces...), append(whole.Budgets, review.Status.Budgets...)
		if question.Continue = review.Status.Continue; question.Continue == "" {
			slices.SortFunc(whole.Namespaces, func(a, b api.ReviewedNamespace) int { return cmp.Compare(a.Name, b.Name) })
			return whole, nil
		}
	}
}

// OutlineSubtrees is Forest.ReadSubtrees for a command that needs only what Forest.Outline gives. It takes a few requests for a tree
// of any size. Whatever the manager does not describe, as in an outage, is read directly.
func (s *Session) OutlineSubtrees(ctx context.Context, forest *snapshot.Forest, tops ...string) ([]string, error) {
	if err := forest.Read(ctx, tops...); err != nil {
		return nil, err
	}
	for _, top := range tops {
		if forest.ListsNamespaces() && forest.ListsHierarchies() || len(forest.KnownChildren(top)) == 0 {
			continue
		}
		answer, unanswered := s.Review(ctx, api.SelfNamespaceReviewSpec{Subtree: top, Hierarchy: true})
		if unanswered != nil {
			break
		}
		forest.Outline(answer.Namespaces)
	}
	return forest.ReadSubtrees(ctx, tops...)
}

// OutlineVisible is VisibleNamespaces for a command that needs only what Forest.Outline gives.
func (s *Session) OutlineVisible(ctx context.Context, forest *snapshot.Forest) ([]string, error) {
	question := api.SelfNamespaceReviewSpec{Hierarchy: true}
	if forest.ListsNamespaces() && !forest.ListsHierarchies() {
		if answer, unanswered := s.Review(ctx, question); unanswered == nil {
			forest.Outline(answer.Namespaces)
		}
	}
	names, err := s.findNamespaces(ctx, forest, question)
	if err != nil {
		return nil, err
	}
	return names, forest.Read(ctx, names...)
}

// NamespaceNames returns the names of the namespaces that the user can find, sorted. It reads as little as it can.
func (s *Session) NamespaceNames(ctx context.Context, forest *snapshot.Forest) ([]string, error) {
	return s.findNamespaces(ctx, forest, api.SelfNamespaceReviewSpec{})
}

func (s *Session) findNamespaces(ctx context.Context, forest *snapshot.Forest, question api.SelfNamespaceReviewSpec) ([]string, error) {
	if forest.ListsNamespaces() {
		return forest.Names(), nil
	}
	start, err := s.Namespace()
	if err != nil {
		return nil, err
	}
	own := sets.New[string]()
	answer, unanswered := s.Review(ctx, question)
	if unanswered == nil {
		forest.Outline(answer.Namespaces)
		own.Insert(Map(answer.Namespaces, func(namespace api.ReviewedNamespace) string { return namespace.Name })...)
	}
	if own.Has(start) {
		return sets.List(own), nil
	}

	// The manager finds only what RoleBindings give, and it may be down. So add the tree around the current namespace.
	ancestors, err := forest.ReadAncestors(ctx, start)
	remedy := "pass -n with one of your own namespaces, or set it in your context"
	if s.clusterWide {
		remedy = "set one of your own namespaces in your context"
	}
	switch {
	case err != nil:
		return nil, err
	case len(ancestors) == 0 && unanswered != nil:
		return nil, Failf("Could not list namespaces: you may not list them, nor read %q to start from; %s.\nYours cannot be looked up: %w", start, remedy, unanswered)
	case len(ancestors) == 0:
		forest.Forbidden.Forget(start)
		return sets.List(own), nil
	}
	top := ancestors[len(ancestors)-1]
	if unanswered != nil {
		s.Warnf("you may not list namespaces, so this covers only the tree of %s; to start from another, %s. Yours cannot be looked up: %v", top, remedy, unanswered)
	}
	members, err := forest.ReadSubtrees(ctx, top)
	return sets.List(own.Insert(members...)), err
}

// VisibleNamespaces is NamespaceNames, and also reads those namespaces into the forest.
func (s *Session) VisibleNamespaces(ctx context.Context, forest *snapshot.Forest) ([]string, error) {
	names, err := s.NamespaceNames(ctx, forest)
	if err != nil {
		return nil, err
	}
	return names, forest.Read(ctx, names...)
}
