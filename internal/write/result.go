package write

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/espalier-k8s/espalier/internal/rollout"
	"github.com/espalier-k8s/espalier/internal/work"
)

// ErrHeldByFinalizer says that an object could not be replaced.
var ErrHeldByFinalizer = errors.New("it has to be replaced, and a finalizer holds the old one; remove that finalizer")

// ResultOf classifies the error of a write, which can be nil.
func ResultOf(err error) rollout.Result {
	if err == nil {
		return rollout.Result{Outcome: rollout.Done}
	}
	result := rollout.Result{Outcome: rollout.Failed, Err: err}
	byRBAC := false
	if status := apierrors.APIStatus(nil); errors.As(err, &status) {
		result.Code, byRBAC = status.Status().Code, refusedByRBAC(status.Status())
	}
	// These codes often pass by themselves, even when a webhook sends them.
	passing := []int32{http.StatusUnauthorized, http.StatusNotFound, http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests}
	// So does a refusal by RBAC: an API server that has just started refuses everybody until it has read the roles.
	switch {
	case work.Stale(err), apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		result.Outcome = rollout.Stale
	case errors.Is(err, ErrHeldByFinalizer), result.Code/100 == 4 && !slices.Contains(passing, result.Code) && !byRBAC:
		result.Outcome = rollout.Refused
	}
	// Kubernetes gives a quota's refusal no reason of its own, so only the message identifies it.
	fragments := []string{"exceeded quota", "hierarchical quota", "status unknown for quota", "failed quota", "resourcesquotasstatus."}
	result.ByQuota = slices.ContainsFunc(fragments, func(fragment string) bool { return strings.Contains(err.Error(), fragment) })
	return result
}

// refusedByRBAC looks at the start of the message, past the object's name, which a tenant may have chosen.
func refusedByRBAC(status metav1.Status) bool {
	if status.Details == nil {
		return false
	}
	resource := schema.GroupResource{Group: status.Details.Group, Resource: status.Details.Kind}
	opening := apierrors.NewForbidden(resource, status.Details.Name, errors.New("")).Error()
	return strings.HasPrefix(status.Message, opening+`User "`)
}
