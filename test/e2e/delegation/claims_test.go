package delegation

import (
	"net/http"
	"sync"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// claim is the anchor that someone would commit to Git, to move a subnamespace or adopt a root.
func claim(t *testing.T, c *cluster.Cluster, name, to string) *api.SubnamespaceAnchor {
	t.Helper()
	namespace, anchor := e2e.Get(t, c.Admin, e2e.Namespace(name)), e2e.Anchor(to, name)
	anchor.Spec.Claim = &api.Claim{UID: namespace.UID, FromParent: namespace.Annotations[api.AnnotationSubnamespaceOf]}
	return anchor
}

func lapsed(anchor *api.SubnamespaceAnchor) error {
	return e2e.Condition(anchor.Status.Conditions, api.ConditionReady, api.ReasonClaimLapsed)
}

// restartManager is kill -9, and a new process with these flags.
func restartManager(t *testing.T, c *cluster.Cluster, flags ...string) {
	t.Helper()
	c.KillAll()
	e2e.Must(t, c.Scale(t.Context(), 1, flags...))
}

func TestACrashLeavesAMoveDoneOrNotBegun(t *testing.T) {
	c := suite.Cluster(t)
	ana := e2e.NewTenant(t, c)
	left, right := create(t, ana.User, ana.Root, "left"), create(t, ana.User, ana.Root, "right")
	halfway, unbegun, contested := create(t, ana.User, ana.Root, "a"), create(t, ana.User, ana.Root, "b"), create(t, ana.User, ana.Root, "c")
	var contents []client.Object
	for _, name := range []string{halfway, unbegun, contested} {
		data := e2e.ConfigMap(name, "data", "precious")
		e2e.Create(t, ana, data)
		contents = append(contents, data)
	}

	// One move is held after the namespace has changed hands, with its old anchor still there.
	lift := e2e.Impose(t, c, e2e.Ban{
		Operation: admissionv1.Delete, Resource: api.ResourceAnchors, Message: "held",
		When:  "request.namespace == '" + ana.Root + "'",
		Probe: func() error { return ana.Delete(t.Context(), e2e.Anchor(ana.Root, halfway), client.DryRunAll) },
	})
	succeeds(t, ana.User, "move", halfway, "--to", left)
	e2e.Await(t, c.Admin, e2e.Namespace(halfway), subnamespaceOf(left))

	// The others are admitted, and nothing acts on them.
	restartManager(t, c, "--webhooks-only")
	fails(t, ana.User, "move", unbegun, "--to", left, "--wait", "--timeout", "300ms")("timed out", "has not seen the anchor")
	e2e.Refused(t, ana.Delete(t.Context(), e2e.Anchor(left, unbegun)), http.StatusForbidden, "about to act")
	succeeds(t, ana.User, "move", contested, "--to", left)
	succeeds(t, ana.User, "move", contested, "--to", right)
	e2e.Must(t, subnamespaceOf(ana.Root)(e2e.Get(t, ana, e2e.Namespace(unbegun))))
	e2e.Get(t, ana, e2e.Anchor(ana.Root, halfway))
	lift()

	restartManager(t, c)
	for _, name := range []string{halfway, unbegun} {
		e2e.Await(t, ana, e2e.Anchor(left, name), e2e.AnchorReady)
		e2e.AwaitGone(t, ana, e2e.Anchor(ana.Root, name))
		e2e.Must(t, subnamespaceOf(left)(e2e.Get(t, ana, e2e.Namespace(name))))
	}
	e2e.AwaitGone(t, ana, e2e.Anchor(ana.Root, contested))
	winner, loser := left, right
	if subnamespaceOf(right)(e2e.Get(t, c.Admin, e2e.Namespace(contested))) == nil {
		winner, loser = right, left
	}
	e2e.Await(t, ana, e2e.Anchor(loser, contested), lapsed)
	e2e.Await(t, ana, e2e.Anchor(winner, contested), e2e.AnchorReady)

	// The loser's claim stays dead even when the namespace is back where the claim expects it.
	succeeds(t, ana.User, "move", contested, "--to", ana.Root, "--wait")
	fails(t, ana.User, "move", contested, "--to", loser)("earlier anchor is in the way")
	succeeds(t, ana.User, "delete", contested, "-n", loser, "--allowCascadingDeletion")
	e2e.AwaitGone(t, ana, e2e.Anchor(loser, contested))
	e2e.Flush(t, c, ana.Root, contested)
	e2e.Must(t, subnamespaceOf(ana.Root)(e2e.Get(t, ana, e2e.Namespace(contested))))
	e2e.Must(t, e2e.Equal(e2e.Get(t, ana, e2e.Hierarchy(contested)).Spec.AllowCascadingDeletion, false))
	e2e.Must(t, e2e.Unchanged(t, c, contents...))
}

func TestANewLeaderMakesAMovedSubnamespaceAgain(t *testing.T) {
	c := suite.Cluster(t)
	ana := e2e.NewTenant(t, c)
	parent, name := create(t, ana.User, ana.Root, "parent"), create(t, ana.User, ana.Root, "moved")
	succeeds(t, ana.User, "move", name, "--to", parent, "--wait")
	e2e.AwaitGone(t, ana, e2e.Anchor(ana.Root, name))
	lift := e2e.Impose(t, c, e2e.Ban{
		Operation: admissionv1.Create, Resource: "namespaces", Message: "not yet",
		When:  "object.metadata.name.startsWith('" + name + "')",
		Probe: func() error { return c.Admin.Create(t.Context(), e2e.Namespace(name+"-probe"), client.DryRunAll) },
	})

	// One leader never saw the namespace, and the next one does not even find the state Ok.
	restartManager(t, c, "--webhooks-only")
	e2e.Must(t, e2e.Unchecked(t, c).Delete(t.Context(), e2e.Namespace(name)))
	e2e.AwaitGone(t, c.Admin, e2e.Namespace(name))
	restartManager(t, c)
	e2e.Await(t, ana, e2e.Anchor(parent, name), func(anchor *api.SubnamespaceAnchor) error {
		return e2e.Condition(anchor.Status.Conditions, api.ConditionReady, api.ReasonNamespaceRefused, "not yet")
	})
	restartManager(t, c)
	lift()
	e2e.Await(t, ana, e2e.Anchor(parent, name), e2e.AnchorReady)
	e2e.Await(t, c.Admin, e2e.Namespace(name), subnamespaceOf(parent))
}

func TestOfRacingClaimsExactlyOneActs(t *testing.T) {
	c, ana := parallel(t)
	name := create(t, ana.User, ana.Root, "prize")
	var claims []*api.SubnamespaceAnchor
	for _, suffix := range []string{"a", "b", "c", "d"} {
		claims = append(claims, claim(t, c, name, create(t, ana.User, ana.Root, suffix)))
	}
	answers := make([]error, len(claims))
	var racing sync.WaitGroup
	for i, anchor := range claims {
		racing.Go(func() { answers[i] = ana.Create(t.Context(), anchor) })
	}
	racing.Wait()

	e2e.AwaitGone(t, ana, e2e.Anchor(ana.Root, name))
	winner := e2e.Get(t, c.Admin, e2e.Namespace(name)).Annotations[api.AnnotationSubnamespaceOf]
	for i, anchor := range claims {
		switch {
		case anchor.Namespace == winner:
			e2e.Await(t, ana, anchor, e2e.AnchorReady)
		case answers[i] == nil:
			e2e.Await(t, ana, anchor, lapsed)
		default:
			e2e.Refused(t, answers[i], http.StatusConflict, "claim does not match")
		}
	}
	e2e.Must(t, e2e.Equal(e2e.Get(t, c.Admin, e2e.Namespace(name)).Annotations[api.AnnotationClaims], ana.Root+">"+winner+"=1"))
}

func TestAClaimFromGitActsOnlyOnce(t *testing.T) {
	c, ana := parallel(t)
	east, west := create(t, ana.User, ana.Root, "east"), create(t, ana.User, ana.Root, "west")
	name := create(t, ana.User, east, "cart")
	committed := claim(t, c, name, west)

	wrong := committed.DeepCopy()
	wrong.Spec.Claim.UID = "of-another-namespace"
	e2e.Refused(t, ana.Create(t.Context(), wrong), http.StatusConflict, "spec.claim.uid")
	e2e.Create(t, ana, committed.DeepCopy())
	e2e.Await(t, ana, committed, e2e.AnchorReady)
	e2e.AwaitGone(t, ana, e2e.Anchor(east, name))
	e2e.Refused(t, e2e.Edit(t, ana, committed, func(anchor *api.SubnamespaceAnchor) { anchor.Spec.Claim.Repeat++ }),
		http.StatusUnprocessableEntity, "immutable")
	e2e.Refused(t, ana.Create(t.Context(), e2e.Anchor(east, name)), http.StatusConflict, "existing namespace")

	succeeds(t, ana.User, "move", name, "--to", east, "--wait")
	e2e.AwaitGone(t, ana, committed)
	e2e.Refused(t, ana.Create(t.Context(), committed.DeepCopy()), http.StatusConflict, "only once", "repeat to 1")
	// Nor does it act if admission was skipped.
	e2e.Create(t, e2e.Unchecked(t, c), committed.DeepCopy())
	e2e.Await(t, ana, committed, lapsed)
	e2e.Must(t, ana.Delete(t.Context(), committed))
	e2e.AwaitGone(t, ana, committed)
	e2e.Must(t, subnamespaceOf(east)(e2e.Get(t, ana, e2e.Namespace(name))))

	succeeds(t, ana.User, "move", name, "--to", west, "--wait")
	e2e.AwaitGone(t, ana, e2e.Anchor(east, name))
	succeeds(t, ana.User, "move", name, "--to", ana.Root, "--wait")
	e2e.AwaitGone(t, ana, committed)
	e2e.Refused(t, ana.Create(t.Context(), committed.DeepCopy()), http.StatusConflict, "fromParent")
}
