package quota_test

import (
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// The webhook answers the API server's quota admission, not the tenant, so the code has one more step to travel.
func TestTheReasonCodeOfAFullQuotaReachesTheClient(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	tenant := e2e.NewTenant(t, c)
	team := child(t, tenant, tenant.Root)
	limit(t, c.Admin, hrq(tenant.Root, "budget", secrets(1)))
	use(t, tenant, tenant.Root, 1)

	if err := tenant.Create(t.Context(), newSecret(team)); !apierrors.HasStatusCause(err, api.RefusalQuotaExceeded) {
		t.Errorf("got %v, want the reason code %s", err, api.RefusalQuotaExceeded)
	}
}
