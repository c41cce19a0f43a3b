package webhook

import (
	"context"
	"fmt"

	authorizationv1 "k8s.io/api/authorization/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/policy"
)

// may asks the API server whether the requester has a right.
func (a *Admission) may(ctx context.Context, r *request, right authorizationv1.ResourceAttributes) (bool, error) {
	user := r.UserInfo
	// The garbage collector may update and delete anything, and any tenant can aim it with an owner reference.
	if user.Username == "system:serviceaccount:kube-system:generic-garbage-collector" || user.Username == "system:kube-controller-manager" {
		return false, nil
	}
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string]authorizationv1.ExtraValue{}, ResourceAttributes: &right,
	}}
	for key, values := range user.Extra {
		review.Spec.Extra[key] = authorizationv1.ExtraValue(values)
	}
	if err := a.client.Create(ctx, review); err != nil {
		return false, fmt.Errorf("checking the rights of %s: %w", user.Username, err)
	}
	return review.Status.Allowed, nil
}

// require refuses with the message unless the requester has the right.
func (a *Admission) require(ctx context.Context, r *request, right authorizationv1.ResourceAttributes, format string, args ...any) error {
	allowed, err := a.may(ctx, r, right)
	if allowed || err != nil {
		return err
	}
	return forbidden(format, args...)
}

// requireOperator refuses anyone else. The message says what only an operator may do.
func (a *Admission) requireOperator(ctx context.Context, r *request, format string, args ...any) error {
	return a.require(ctx, r, policy.OperatorRight(), format+"; ask an operator, that is, someone who may update the HNCConfiguration", args...)
}

// adminRight is what makes someone a namespace's admin in the hierarchy.
func adminRight(namespace string) authorizationv1.ResourceAttributes {
	return authorizationv1.ResourceAttributes{Namespace: namespace, Verb: "update", Group: api.Group, Version: "*", Resource: api.ResourceHierarchies}
}

func namespaceCreationRight() authorizationv1.ResourceAttributes {
	return authorizationv1.ResourceAttributes{Verb: "create", Version: "*", Resource: "namespaces"}
}
