package write_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/espalier-k8s/espalier/internal/rollout"
	"github.com/espalier-k8s/espalier/internal/work"
	"github.com/espalier-k8s/espalier/internal/write"
)

func TestResultOf(t *testing.T) {
	secrets, cause := schema.GroupResource{Resource: "secrets"}, errors.New("no")
	byRBAC := errors.New(`User "manager" cannot create resource "secrets" in API group "" in the namespace "team"`)
	fromWebhook := func(err *apierrors.StatusError) error {
		err.ErrStatus.Message = `admission webhook "engine.example.com" denied the request: ` + err.ErrStatus.Message
		return fmt.Errorf("writing: %w", err)
	}
	for _, tc := range []struct {
		err     error
		want    rollout.Outcome
		byQuota bool
	}{
		{nil, rollout.Done, false},
		{work.ErrStale, rollout.Stale, false},
		{apierrors.NewConflict(secrets, "a", cause), rollout.Stale, false},
		{apierrors.NewAlreadyExists(secrets, "a"), rollout.Stale, false},
		{apierrors.NewNotFound(secrets, "a"), rollout.Stale, false},
		{fromWebhook(apierrors.NewConflict(secrets, "a", cause)), rollout.Failed, false},
		{fromWebhook(apierrors.NewAlreadyExists(secrets, "a")), rollout.Failed, false},
		{fromWebhook(apierrors.NewNotFound(secrets, "a")), rollout.Failed, false},
		{fromWebhook(apierrors.NewForbidden(secrets, "a", cause)), rollout.Refused, false},
		{apierrors.NewForbidden(secrets, "a", errors.New("exceeded quota: mine")), rollout.Refused, true},
		{apierrors.NewForbidden(secrets, "a", byRBAC), rollout.Failed, false},
		{apierrors.NewForbidden(secrets, "", byRBAC), rollout.Failed, false},
		{fromWebhook(apierrors.NewForbidden(secrets, "a", byRBAC)), rollout.Refused, false},
		{apierrors.NewForbidden(secrets, "a is forbidden: User ", cause), rollout.Refused, false},
		{apierrors.NewConflict(secrets, "admission webhook ", cause), rollout.Stale, false},
		{write.ErrHeldByFinalizer, rollout.Refused, false},
		{apierrors.NewTooManyRequests("later", 1), rollout.Failed, false},
		{apierrors.NewInternalError(cause), rollout.Failed, false},
		{context.DeadlineExceeded, rollout.Failed, false},
	} {
		if got := write.ResultOf(tc.err); got.Outcome != tc.want || got.ByQuota != tc.byQuota {
			t.Errorf("%v: got %+v, want outcome %d", tc.err, got, tc.want)
		}
	}
}
