package delegation

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestAMoveNeedsBothSidesAndKeepsEverything(t *testing.T) {
	c, east := parallel(t)
	west := e2e.NewTenant(t, c)
	both := adminOf(t, c, east.Root, west.Root)
	// Bindings of one name on both sides are updated in place, which must not let the teams overlap either.
	e2e.Create(t, c.Admin, e2e.Binding(east.Root, "team", "view", east.Name), e2e.Binding(west.Root, "team", "view", west.Name))
	cart := create(t, east.User, east.Root, "cart")
	dev := create(t, east.User, cart, "dev")
	data := e2e.ConfigMap(dev, "data", "precious")
	e2e.Create(t, east, data)
	before := e2e.Get(t, east, e2e.Namespace(cart))

	fails(t, east.User, "move", cart, "--to", west.Root)("not an admin of its new parent", west.Root)
	fails(t, west.User, "move", cart, "--to", west.Root)("not an admin of the tree that it leaves")
	e2e.Refused(t, west.Create(t.Context(), claim(t, c, cart, west.Root)), http.StatusForbidden, east.Root, "the tree that it leaves")
	fails(t, both, "move", cart, "--to", dev)("illegal parent")

	handedOver := watchHandover(t, c, dev, east.Name, west.Name)
	prints(t, fmt.Sprintf("Successfully claimed %q as a subnamespace of %q\nNamespace %[1]q is ready\n", cart, west.Root),
		both, "move", cart, "--to", west.Root, "--wait")
	e2e.Must(t, handedOver())
	e2e.AwaitGone(t, c.Admin, e2e.Anchor(east.Root, cart))
	after := e2e.Await(t, west, e2e.Namespace(cart), subnamespaceOf(west.Root))
	e2e.Must(t, e2e.Equal(after.UID, before.UID))
	e2e.Must(t, e2e.Unchanged(t, c, data))
	prints(t, fmt.Sprintf("Parent of %s is already %s; unchanged\n", cart, west.Root), both, "move", cart, "--to", west.Root)
	prints(t, fmt.Sprintf("Parent of %s is already %s; unchanged\nNamespace %[1]q is ready\n", cart, west.Root), both, "move", cart, "--to", west.Root, "--wait")
}

func TestWaitSaysWhatIsOutstanding(t *testing.T) {
	c := suite.Cluster(t)
	ana := e2e.NewTenant(t, c)
	to, sub, full := create(t, ana.User, ana.Root, "to"), create(t, ana.User, ana.Root, "sub"), e2e.Child(t, c, ana.Root)
	e2e.AwaitAdmin(t, ana.User, full)
	// Changes are admitted, and nothing acts on them or writes a status.
	restartManager(t, c, "--webhooks-only")
	defer restartManager(t, c)
	waitFor := func(args ...string) []string { return append(args, "--wait", "--timeout", "100ms") }

	for name, outstanding := range map[string]string{sub: "has not seen the anchor", full: "does not list it yet"} {
		succeeds(t, ana.User, "move", name, "--to", to)
		e2e.Must(t, e2e.Contains(succeeds(t, ana.User, "move", name, "--to", to).Stdout, "already", "unchanged"))
		fails(t, ana.User, waitFor("move", name, "--to", to)...)("timed out", outstanding)
	}

	// A message can quote what some user wrote, which must not pass for a line of the plugin's.
	unchecked, anchor := e2e.Unchecked(t, c), e2e.Get(t, ana, e2e.Anchor(to, sub))
	addon := &api.Addon{ObjectMeta: e2e.Meta("", e2e.Name("addon"))}
	e2e.Create(t, unchecked, addon)
	defer func() { e2e.Must(t, unchecked.Delete(t.Context(), addon)) }()
	for reason, ending := range map[string]string{api.ReasonProgressing: "timed out", api.ReasonNamespaceRefused: "is not ready"} {
		conditions := []metav1.Condition{{
			Type: api.ConditionReady, Status: metav1.ConditionFalse, Reason: reason, Message: "one\ntwo", LastTransitionTime: metav1.Now(),
		}}
		anchor.Status.ObservedGeneration, anchor.Status.Conditions = anchor.Generation, conditions
		addon.Status.ObservedGeneration, addon.Status.Conditions = addon.Generation, conditions
		e2e.Must(t, errors.Join(unchecked.Status().Update(t.Context(), anchor), unchecked.Status().Update(t.Context(), addon)))
		fails(t, ana.User, waitFor("move", sub, "--to", to)...)(ending, `one\ntwo`)
		fails(t, c.Admin, waitFor("addon", "enable", addon.Name)...)(ending, `one\ntwo`)
	}
}

// watchHandover returns a function that replays a namespace's RoleBindings until the new user is bound,
// and fails if the old one still is by then.
func watchHandover(t *testing.T, c *cluster.Cluster, namespace, oldUser, newUser string) func() error {
	t.Helper()
	var list rbacv1.RoleBindingList
	e2e.Must(t, c.Admin.List(t.Context(), &list, client.InNamespace(namespace)))
	subjects := map[string][]rbacv1.Subject{}
	for _, binding := range list.Items {
		subjects[binding.Name] = binding.Subjects
	}
	bound := func(user string) bool {
		for _, each := range subjects {
			if len(each) > 0 && each[0].Name == user {
				return true
			}
		}
		return false
	}
	e2e.Must(t, e2e.Equal([]bool{bound(oldUser), bound(newUser)}, []bool{true, false}))
	return func() error {
		options := client.ListOptions{Namespace: namespace}
		options.Raw = options.AsListOptions()
		options.Raw.ResourceVersion, options.Raw.TimeoutSeconds = list.ResourceVersion, new(int64(e2e.Patience.Seconds()))
		events, err := c.Admin.Watch(t.Context(), &rbacv1.RoleBindingList{}, &options)
		if err != nil {
			return err
		}
		defer events.Stop()
		for event := range events.ResultChan() {
			binding := event.Object.(*rbacv1.RoleBinding)
			if subjects[binding.Name] = binding.Subjects; event.Type == watch.Deleted {
				delete(subjects, binding.Name)
			}
			if bound(newUser) && bound(oldUser) {
				return fmt.Errorf("both teams have access: %v", subjects)
			} else if bound(newUser) {
				return nil
			}
		}
		return fmt.Errorf("the new team never got access: %v", subjects)
	}
}

func TestAMoveKeepsWhatTheAnchorDeclares(t *testing.T) {
	c, ana := parallel(t)
	to := create(t, ana.User, ana.Root, "to")
	name := create(t, ana.User, ana.Root, "db", "--label", tier+"=gold", "--annotation", owner+"=a, b=c")
	e2e.Must(t, e2e.Edit(t, c.Admin, e2e.Anchor(ana.Root, name), func(anchor *api.SubnamespaceAnchor) {
		anchor.Spec.DeletionPolicy = api.DeletionPolicyRetain
	}))

	fails(t, ana.User, "adopt", name, "-n", to)("already a subnamespace of "+ana.Root, "kubectl hns move "+name+" --to "+to)
	e2e.Must(t, e2e.Absent(t, ana, e2e.Anchor(to, name)))
	succeeds(t, ana.User, "move", name, "--to", to, "--wait")
	e2e.AwaitGone(t, ana, e2e.Anchor(ana.Root, name))
	e2e.Must(t, e2e.Equal(e2e.Get(t, ana, e2e.Anchor(to, name)).Spec.DeletionPolicy, api.DeletionPolicyRetain))
	moved := e2e.Await(t, ana, e2e.Namespace(name), subnamespaceOf(to), labelled(tier, "gold"))
	e2e.Must(t, e2e.Equal(moved.Annotations[owner], "a, b=c"))
}

func TestAFullNamespaceIsMovedAdoptedAndReleased(t *testing.T) {
	c, ana := parallel(t)
	legacy := e2e.NewTenant(t, c)
	name, team := legacy.Root, create(t, ana.User, ana.Root, "team")
	succeeds(t, legacy.User, "set", name, "--label", tier+"=old")
	uid := e2e.Get(t, legacy, e2e.Namespace(name)).UID

	fails(t, ana.User, "adopt", name, "-n", ana.Root)("not an admin", name)
	e2e.Refused(t, ana.Create(t.Context(), claim(t, c, name, ana.Root)), http.StatusForbidden, "the namespace itself")
	fails(t, legacy.User, "adopt", name, "-n", ana.Root)("not an admin of its new parent")
	fails(t, legacy.User, "move", name, "--to", ana.Root)("not an admin of its new parent")
	e2e.GrantAdmin(t, c, ana.User, name)

	prints(t, fmt.Sprintf("Successfully moved %q to %q\n", name, team), ana.User, "move", name, "--to", team, "--wait")
	e2e.Await(t, ana, e2e.Namespace(name), subnamespaceOf(""), labelled(api.TreeLabel(team), "1"))
	succeeds(t, ana.User, "adopt", name, "-n", team, "--wait")
	e2e.Await(t, ana, e2e.Namespace(name), subnamespaceOf(team), labelled(tier, "old"))

	fails(t, ana.User, "release", name)("right to create namespaces")
	e2e.Must(t, e2e.AnchorReady(e2e.Get(t, ana, e2e.Anchor(team, name))))
	e2e.GrantEverywhere(t, c, ana.User, e2e.Rule("", "namespaces", "create"))
	succeeds(t, ana.User, "release", name, "--wait")
	e2e.Flush(t, c, team, name)
	released := e2e.Await(t, ana, e2e.Namespace(name), subnamespaceOf(""), labelled(tier, "old"), labelled(api.TreeLabel(team), "1"))
	e2e.Must(t, e2e.Equal(released.UID, uid))
	prints(t, name+" is already a full namespace; unchanged\n", ana.User, "release", name)

	succeeds(t, ana.User, "adopt", name, "-n", team, "--wait")
	e2e.Await(t, ana, e2e.Namespace(name), subnamespaceOf(team))
}
