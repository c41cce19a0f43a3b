package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

const (
	// managerGrantsRole is the ClusterRole into which Kubernetes aggregates the grants.
	managerGrantsRole = "hnc-manager-grants"
	grantTimeout      = 10 * time.Second
)

// managerLacks reports whether the manager needs a grant for the kind. For a caller who may not look,
// that is so of every kind that the install does not cover.
func (s *session) managerLacks(ctx context.Context, kind propagate.Kind) bool {
	if kind.AncestorWins() || kind == propagate.Secrets() || kind == propagate.ConfigMaps() {
		return false
	}
	var granted rbacv1.ClusterRole
	if s.client.Get(ctx, client.ObjectKey{Name: managerGrantsRole}, &granted) != nil {
		return true
	}
	names := func(list []string, name string) bool {
		return slices.Contains(list, name) || slices.Contains(list, "*")
	}
	return slices.ContainsFunc(propagate.GrantVerbs(), func(verb string) bool {
		return !slices.ContainsFunc(granted.Rules, func(rule rbacv1.PolicyRule) bool {
			return names(rule.Verbs, verb) && names(rule.APIGroups, kind.Group) && names(rule.Resources, kind.Resource) && len(rule.ResourceNames) == 0
		})
	})
}

// withGrant gives the manager its rights on a kind ahead of configure, so that admission can look for
// collisions, and takes them back if configure fails.
func (s *session) withGrant(ctx context.Context, kind propagate.Kind, configure func() error) error {
	if !s.managerLacks(ctx, kind) {
		return configure()
	}
	role := &rbacv1.ClusterRole{
		ObjectMeta: metav1.ObjectMeta{Name: kind.GrantName(), Labels: map[string]string{api.LabelAggregateToManager: "true"}},
		Rules:      []rbacv1.PolicyRule{{APIGroups: []string{kind.Group}, Resources: []string{kind.Resource}, Verbs: propagate.GrantVerbs()}},
	}
	refusal := s.client.Create(ctx, role)
	if refusal != nil {
		if err := configure(); err != nil {
			return err
		}
		s.adviseGrant(kind, refusal)
		return nil
	}
	err := s.await(ctx, grantTimeout, "the grant to take effect", func(ctx context.Context) (string, error) {
		if s.managerLacks(ctx, kind) {
			return "ClusterRole " + managerGrantsRole + " does not show it", nil
		}
		return "", nil
	})
	if err != nil {
		s.Warnf("%v", err)
	}
	if err := configure(); err != nil {
		if undoErr := s.client.Delete(context.WithoutCancel(ctx), role, client.Preconditions{UID: &role.UID}); undoErr != nil {
			return errors.Join(err, fmt.Errorf("ClusterRole %s is left over; delete it: %w", role.Name, undoErr))
		}
		return err
	}
	s.Out.Linef("Granted the manager its rights on %s, through ClusterRole %s", kind.String(), role.Name)
	return nil
}

func (s *session) adviseGrant(kind propagate.Kind, refusal error) {
	if apierrors.IsAlreadyExists(refusal) {
		s.Warnf("ClusterRole %s exists, but may not give the manager its rights on %s. If kubectl hns config describe "+
			"reports %s, delete that role and run this again", kind.GrantName(), kind.String(), api.ReasonMissingGrant)
		return
	}
	s.Warnf("the manager needs rights on %s, and you could not grant them (%s). Unless that has been done, have a cluster admin run:\n  %s",
		kind.String(), apierrors.ReasonForError(refusal), kind.GrantCommand())
}
