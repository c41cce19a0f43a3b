package webhook

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/espalier-k8s/espalier/internal/admission"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

// mutateAccount gives a ServiceAccount its pull secrets. It never returns an error: the API server would take that for a refusal,
// even from a webhook that fails open. Unlike the other webhooks, it also answers the manager.
func mutateAccount(r *request) error {
	if err := r.setPullSecrets(); err != nil {
		logr.FromContextOrDiscard(r.ctx).Error(err, "Could not give a ServiceAccount its pull secrets in admission; the controller will")
	}
	return nil
}

func (r *request) setPullSecrets() error {
	before, errBefore := decode[unstructured.Unstructured](r.OldObject.Raw)
	after, errAfter := decode[unstructured.Unstructured](r.Object.Raw)
	options, errOptions := decode[metav1.UpdateOptions](r.Options.Raw)
	if err := errors.Join(errBefore, errAfter, errOptions); err != nil || after == nil {
		return err
	}
	secrets, lineage := r.hooks.PullSecrets, r.hooks.View.Trace(r.Namespace)
	if listed, _ := secrets.State(); !listed || !r.hooks.View.Synced() || !lineage.Managed {
		return nil
	}
	write := admission.AccountWrite{
		Before: before, After: after, FieldManager: cmp.Or(options, &metav1.UpdateOptions{}).FieldManager, ByManager: r.UserInfo.Username == r.hooks.ManagerUser,
	}
	chosen, _ := propagate.ChoosePullSecrets(lineage, secrets.In(r.Namespace))
	var err error
	if secrets.InUse() && write.NeedsLiveRead(chosen) {
		// If the read is slow or fails, the cache is better than no answer.
		brief, cancel := context.WithTimeout(r.ctx, time.Second)
		defer cancel()
		if err := secrets.Refresh(brief, r.Namespace); err != nil {
			logr.FromContextOrDiscard(r.ctx).V(1).Info("Could not list the pull secrets live", "error", err)
		}
		chosen, _ = propagate.ChoosePullSecrets(lineage, secrets.In(r.Namespace))
	}
	if account := admission.MutateAccount(write, chosen); account != nil {
		r.mutated, err = account.MarshalJSON()
	}
	return err
}
