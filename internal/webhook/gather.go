package webhook

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/admission"
	"github.com/espalier-k8s/espalier/internal/kinds"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
	"github.com/espalier-k8s/espalier/internal/view"
)

// parallelReads bounds the requests that one admission sends at once.
const parallelReads = 8

// facts returns what the caches hold now.
func (r *request) facts() admission.Facts {
	w := r.hooks
	f := admission.Facts{
		Graph: w.View, Names: w.View.Names, Anchor: w.View.Anchors.Get, AnchorsIn: w.View.Anchors.In,
		Settings: w.View.Settings(), SubnamespaceRules: w.View.SubnamespaceRules(),
		Addons: w.Addons, Quotas: w.Quotas, Copier: w.Kinds.Copier, Catalog: r.catalog, KnownKinds: w.Kinds.Current().Catalog,
		User: r.UserInfo.Username, Now: metav1.Now(),
		ExternalBelow: func(name string) string {
			return view.Read(w.View, func(forest *tree.Forest) string { return forest.ExternalBelow(name) })
		},
		FewDescendants: func(name string, most int) (descendants []string, few bool) {
			view.Read(w.View, func(forest *tree.Forest) bool { descendants, few = forest.FewDescendants(name, most); return few })
			return descendants, few
		},
	}
	for _, watched := range w.Kinds.Current().Watched {
		f.Watched = append(f.Watched, admission.WatchedKind{Rule: watched.Rule, Cache: watched.Objects})
	}
	return f
}

// gather is the request's admission.Gather.
func (r *request) gather(reads admission.Reads) (admission.Facts, error) {
	if err := r.refreshCaches(reads); err != nil {
		return admission.Facts{}, err
	}
	if reads.Catalog {
		r.catalog = r.hooks.Kinds.Catalog()
	}
	f := r.facts()
	if reads.Move != nil && !r.isDryRun() {
		var err error
		reads.Move.User = fmt.Sprintf("%.256s", r.UserInfo.Username)
		f.RelatedMoves, err = r.hooks.Moves.Reserve(r.ctx, *reads.Move, r.arrival)
		if f.Raced = errors.Is(err, policy.ErrRacingMove); err != nil && !f.Raced {
			return f, err
		}
	}
	var errLists, errRights, errRoles, errDryRuns error
	f.Lists, errLists = inParallel(reads.Lists, r.list)
	f.Rights, errRights = inParallel(reads.Rights, r.holds)
	f.ClusterRoles, errRoles = inParallel(reads.ClusterRoles, r.clusterRole)
	f.DryRuns, errDryRuns = inParallel(reads.DryRuns, func(object admission.Object) (answer, err error) {
		return r.hooks.Client.Create(r.ctx, object, client.DryRunAll, client.FieldValidation(metav1.FieldValidationStrict)), r.ctx.Err()
	})
	return f, errors.Join(errLists, errRights, errRoles, errDryRuns)
}

func (r *request) refreshCaches(reads admission.Reads) error {
	var group errgroup.Group
	group.SetLimit(parallelReads)
	v, ctx := r.hooks.View, r.ctx
	group.Go(func() error { return errorOf(v.RefreshSince(ctx, r.arrival, "", reads.Ancestry...)) })
	group.Go(func() error { return v.RefreshNear(ctx, r.arrival, reads.NearAncestry...) })
	for detail, top := range map[view.Detail]string{view.Parents: reads.Members, view.Everything: reads.Subtree} {
		if top != "" {
			group.Go(func() error { return errorOf(r.hooks.Moves.RefreshBelow(ctx, r.arrival(), detail, top)) })
		}
	}
	if reads.Configuration {
		group.Go(func() error { return v.Configurations.Refresh(ctx, "", api.ConfigurationName) })
	}
	if len(reads.Quotas) > 0 {
		group.Go(func() error { return r.hooks.Quotas.Refresh(ctx, reads.Quotas...) })
	}
	for _, key := range reads.Objects {
		group.Go(func() error { return r.refreshObjects(ctx, key) })
	}
	// A kind that is slow or failing must not hold up the request, so a prefetch falls back to the cache.
	brief, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	for _, key := range reads.Prefetch {
		group.Go(func() error {
			r.logFailure(key, r.refreshObjects(brief, key))
			return nil
		})
	}
	return group.Wait()
}

func (r *request) refreshObjects(ctx context.Context, key admission.ObjectKey) error {
	switch watched, found := r.hooks.Kinds.Current().Find(key.Kind.GroupResource()); {
	case !found:
		return nil
	case key.Name == "":
		return watched.RefreshAll(ctx, client.InNamespace(key.Namespace), kinds.OwnObjects())
	default:
		return watched.Refresh(ctx, key.Namespace, key.Name)
	}
}

// list leaves a failure in the listing, because the rule decides what it means.
func (r *request) list(key admission.ObjectKey) (admission.Listing, error) {
	objects, err := r.hooks.Kinds.Open(key.Kind)
	var listed []*propagate.Object
	if err == nil {
		listed, _, err = objects.List(r.ctx, client.InNamespace(key.Namespace), kinds.OwnObjects())
	}
	r.logFailure(key, err)
	listing := admission.Listing{Kind: key.Kind, Objects: propagate.Objects{}, Err: err}
	for _, object := range listed {
		listing.Objects.Add(object)
	}
	return listing, nil
}

func (r *request) logFailure(key admission.ObjectKey, err error) {
	if err != nil {
		logr.FromContextOrDiscard(r.ctx).V(1).Info("Could not read objects to check for collisions", "kind", key.Kind.String(), "error", err)
	}
}

// holds asks the API server whether the requester has a right.
func (r *request) holds(right admission.Right) (bool, error) {
	user := r.UserInfo
	if policy.IsGarbageCollector(user.Username) {
		return false, nil
	}
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string]authorizationv1.ExtraValue{}, ResourceAttributes: &right,
	}}
	for key, values := range user.Extra {
		review.Spec.Extra[key] = authorizationv1.ExtraValue(values)
	}
	if err := r.hooks.Client.Create(r.ctx, review); err != nil {
		return false, fmt.Errorf("checking the rights of %s: %w", user.Username, err)
	}
	return review.Status.Allowed, nil
}

func (r *request) clusterRole(name string) (*rbacv1.ClusterRole, error) {
	role := &rbacv1.ClusterRole{}
	if err := r.hooks.Client.Get(r.ctx, client.ObjectKey{Name: name}, role); apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading the ClusterRole %q: %w", name, err)
	}
	return role, nil
}

// inParallel returns the answers in the order of the questions.
func inParallel[Q, A any](questions []Q, ask func(Q) (A, error)) ([]A, error) {
	var group errgroup.Group
	group.SetLimit(parallelReads)
	answers := make([]A, len(questions))
	for i, question := range questions {
		group.Go(func() (err error) {
			answers[i], err = ask(question)
			return err
		})
	}
	return answers, group.Wait()
}

func errorOf[T any](_ T, err error) error { return err }
