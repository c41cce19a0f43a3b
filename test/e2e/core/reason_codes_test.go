package core

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestReasonCodesReachTheClient(t *testing.T) {
	c := parallel(t)
	tenant := namespaceWriter(t, c, "delete")
	sub := e2e.Subnamespace(t, tenant, tenant.Root)
	leaf := e2e.Subnamespace(t, tenant, sub)
	badSource := e2e.ConfigMap(sub, "source", "")
	badSource.Annotations = map[string]string{api.AnnotationSelect: "a in"}
	forgeTreeLabel := func(ns *corev1.Namespace) { ns.Labels[api.TreeLabel("other")] = "1" }

	for _, tc := range []struct {
		err    error
		status int
		code   metav1.CauseType
	}{
		{tenant.Delete(t.Context(), e2e.Anchor(tenant.Root, sub)), 403, api.RefusalCascadeNotAllowed},
		{tenant.Delete(t.Context(), e2e.Anchor(tenant.Root, sub), client.DryRunAll), 403, api.RefusalCascadeNotAllowed},
		{tenant.Delete(t.Context(), e2e.Namespace(tenant.Root)), 403, api.RefusalCascadeNotAllowed},
		{e2e.Edit(t, tenant, e2e.Namespace(leaf), forgeTreeLabel), 403, api.RefusalGuardedKey},
		{tenant.Create(t.Context(), e2e.Anchor(tenant.Root, leaf)), 409, api.RefusalNameTaken},
		{c.Admin.Create(t.Context(), badSource), 400, api.RefusalBadSelector},
	} {
		e2e.Refused(t, tc.err, tc.status)
		if !apierrors.HasStatusCause(tc.err, tc.code) {
			t.Errorf("%v lacks the reason code %s", tc.err, tc.code)
		}
	}
}
