package core

import (
	"fmt"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestRefusedCopyIsReportedAndHoldsUpNothing(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	anchor := e2e.Anchor(tenant.Root, e2e.Name("sub"))
	source := e2e.Secret(tenant.Root, e2e.Name("banned"), "")
	e2e.Create(t, tenant, source)
	sibling := e2e.Subnamespace(t, tenant, tenant.Root)
	const verdict = "no such Secrets here"
	lift := e2e.Impose(t, c, e2e.Ban{
		Operation: admissionv1.Create, Resource: "secrets", Message: verdict,
		When:  fmt.Sprintf("object.metadata.?name.orValue('') == %q && request.namespace in ['default', %q]", source.Name, anchor.Name),
		Probe: func() error { return c.Admin.Create(t.Context(), e2e.In("default", source), client.DryRunAll) },
	})

	e2e.Create(t, tenant, anchor)
	e2e.AwaitProblem(t, c, anchor.Name, api.ConditionPropagationFailed, api.ReasonWriteRefused, source.Name, verdict)
	e2e.Await(t, tenant, anchor, notReady(verdict), inState(api.AnchorOk))
	awaitEvent(t, c, source, api.EventCannotPropagate, fmt.Sprintf("Could not write to destination namespace %q: ", anchor.Name), verdict)
	awaitEvent(t, c, e2e.In(anchor.Name, source), api.EventCannotUpdate, fmt.Sprintf("Could not write from source namespace %q: ", tenant.Root), verdict)
	e2e.AwaitAdmin(t, tenant.User, anchor.Name)
	e2e.Flush(t, c, tenant.Root, anchor.Name, sibling)

	lift()
	e2e.AwaitCopy(t, c, source, anchor.Name)
	e2e.AwaitHealthy(t, c, anchor.Name)
	e2e.Await(t, tenant, anchor, e2e.AnchorReady)
}

func TestRefusedRemovalIsReported(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	child := e2e.Child(t, c, root)
	source, decoy := e2e.Secret(root, "sticky", ""), e2e.Secret(child, "decoy", "")
	e2e.Create(t, c.Admin, source, decoy)
	sticky := e2e.AwaitCopy(t, c, source, child)
	lift := e2e.Impose(t, c, e2e.Ban{
		Operation: admissionv1.Delete, Resource: "secrets", Message: "under legal hold", When: fmt.Sprintf("request.namespace == %q", child),
		Probe: func() error { return c.Admin.Delete(t.Context(), decoy, client.DryRunAll) },
	})

	e2e.Must(t, c.Admin.Delete(t.Context(), source))
	awaitEvent(t, c, sticky, api.EventCannotUpdate, fmt.Sprintf("Could not remove from source namespace %q: ", root), "under legal hold")
	e2e.AwaitProblem(t, c, child, api.ConditionPropagationFailed, api.ReasonWriteRefused, "under legal hold")
	lift()
	e2e.AwaitGone(t, c.Admin, sticky)
	e2e.AwaitHealthy(t, c, child)
}

func TestCopyThatAQuotaRefusesHoldsGrantsBack(t *testing.T) {
	c := parallel(t)
	root, child := e2e.Root(t, c), e2e.Root(t, c)
	full := quota(child, "full", corev1.ResourceSecrets, "0")
	source, grant := e2e.Secret(root, "policy", ""), e2e.Binding(root, "guest", "view", "guest")
	e2e.Create(t, c.Admin, full, source, grant)
	e2e.EventuallyRefused(t, func() error { return c.Admin.Create(t.Context(), e2e.In(child, source), client.DryRunAll) }, 403, "exceeded quota")

	e2e.Must(t, e2e.SetParent(t, c.Admin, child, root))
	e2e.AwaitProblem(t, c, child, api.ConditionPropagationFailed, api.ReasonWriteRefused, "exceeded quota")
	e2e.Flush(t, c, root, child)
	e2e.Must(t, e2e.Absent(t, c.Admin, e2e.In(child, grant)))

	e2e.Must(t, c.Admin.Delete(t.Context(), full))
	e2e.AwaitCopy(t, c, grant, child)
	e2e.Get(t, c.Admin, e2e.In(child, source))
}
