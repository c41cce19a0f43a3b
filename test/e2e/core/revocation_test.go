package core

import (
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestOneRefusedRevocationDoesNotLetAMoveFinish(t *testing.T) {
	c := parallel(t)
	from, to := e2e.Root(t, c), e2e.Root(t, c)
	mover := e2e.Child(t, c, from)
	grant, probe := e2e.Binding(from, "old-team", "view", "bob"), e2e.Binding(mover, "probe", "view", "bob")
	e2e.Create(t, c.Admin, grant, probe)
	placed := e2e.AwaitCopy(t, c, grant, mover)
	lift := e2e.Impose(t, c, e2e.Ban{
		Operation: admissionv1.Delete, Resource: "rolebindings", When: "request.namespace == '" + mover + "'", Message: "held",
		Probe: func() error { return c.Admin.Delete(t.Context(), probe, client.DryRunAll) },
	})

	e2e.Must(t, e2e.SetParent(t, c.Admin, mover, to))
	e2e.AwaitBelow(t, c, mover, to)
	attempts := 0
	for _, write := range writesIn(t, c, mover, "rolebindings") {
		if write.Verb == "delete" {
			attempts++
		}
	}
	if attempts < 5 {
		t.Errorf("the move finished after %d attempts to revoke, want 5", attempts)
	}
	lift()
	e2e.AwaitGone(t, c.Admin, placed)
}
