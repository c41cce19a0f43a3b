package webhook

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/addon"
)

// maxReviews bounds the questions that one Addon puts to the authorizer.
const maxReviews = 2000

const escalateRemedy = "ask someone who holds them, or who has the verb escalate on addons." + api.Group

// checkWriter refuses an Addon that would do what its writer may not.
func (a addonAdmission) checkWriter(ctx context.Context, r *request, proposed *addon.Addon, cluster addon.Cluster) error {
	needs := proposed.Needs(cluster)
	if len(needs) == 0 {
		return nil
	}
	for _, waiver := range []authorizationv1.ResourceAttributes{
		{Verb: "escalate", Group: api.Group, Version: "*", Resource: api.ResourceAddons, Name: proposed.Name},
		{Verb: "escalate", Group: rbacv1.GroupName, Version: "*", Resource: "roles"},
	} {
		if allowed, err := a.may(ctx, r, waiver); allowed || err != nil {
			return err
		}
	}
	questions, err := a.questionsFor(ctx, r, needs)
	if err != nil {
		return err
	}
	var reviews errgroup.Group
	reviews.SetLimit(liveNamespaces)
	for i := range questions {
		reviews.Go(func() (err error) {
			questions[i].allowed, err = a.may(ctx, r, questions[i].right)
			return err
		})
	}
	if err := reviews.Wait(); err != nil {
		return err
	}
	var lacking []string
	for _, q := range questions {
		if !q.allowed {
			lacking = append(lacking, fmt.Sprintf("%s (%s)", addon.DescribeRight(q.right), q.path))
		}
	}
	if len(lacking) == 0 {
		return nil
	}
	return forbidden("user %q cannot write an Addon that grants or uses rights that the user does not hold: %s; %s", r.UserInfo.Username, some(lacking), escalateRemedy)
}

type question struct {
	path    *field.Path
	right   authorizationv1.ResourceAttributes
	allowed bool
}

// questionsFor lists each right once.
func (a addonAdmission) questionsFor(ctx context.Context, r *request, needs []addon.Need) ([]question, error) {
	var questions []question
	asked, count := map[authorizationv1.ResourceAttributes]bool{}, 0
	for _, written := range needs {
		resolved, err := a.insteadOfBind(ctx, r, written)
		if err != nil {
			return nil, err
		}
		for _, need := range resolved {
			for right := range need.Rights() {
				if count++; count > maxReviews {
					return nil, forbidden("the Addon comes to more than %d single rights, too many to check one by one; "+
						"split it, or ask someone who has the verb escalate on addons.%s", maxReviews, api.Group)
				}
				if !asked[right] {
					asked[right] = true
					questions = append(questions, question{path: need.Path, right: right})
				}
			}
		}
	}
	return questions, nil
}

// insteadOfBind gives the rules of a ClusterRole that the writer may not bind, since holding them will do.
func (a addonAdmission) insteadOfBind(ctx context.Context, r *request, need addon.Need) ([]addon.Need, error) {
	if need.ClusterRole == "" {
		return []addon.Need{need}, nil
	}
	if allowed, err := a.may(ctx, r, slices.Collect(need.Rights())[0]); allowed || err != nil {
		return nil, err
	}
	role := &rbacv1.ClusterRole{}
	if err := a.client.Get(ctx, client.ObjectKey{Name: need.ClusterRole}, role); apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return []addon.Need{need}, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading the ClusterRole %q: %w", need.ClusterRole, err)
	}
	needs := make([]addon.Need, len(role.Rules))
	for i, rule := range role.Rules {
		needs[i] = addon.Need{Path: need.Path, Rule: rule}
	}
	return needs, nil
}
