package delegation

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/preview"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// inContext is the user with a kubeconfig whose context names a namespace.
func inContext(t *testing.T, user *cluster.User, namespace string) *cluster.User {
	t.Helper()
	config, err := clientcmd.LoadFromFile(user.Kubeconfig)
	e2e.Must(t, err)
	config.Contexts[config.CurrentContext].Namespace = namespace
	placed := &cluster.User{Kubeconfig: t.TempDir() + "/kubeconfig"}
	e2e.Must(t, clientcmd.WriteToFile(*config, placed.Kubeconfig))
	return placed
}

func TestCreateAndDeleteKeepTheirWording(t *testing.T) {
	c, ana := parallel(t)
	cart, at := ana.Root+"-cart", inContext(t, ana.User, ana.Root)
	prints(t, fmt.Sprintf("Successfully created %q subnamespace anchor in %q namespace\n", cart, ana.Root), at, "create", cart)
	e2e.Await(t, ana, e2e.Anchor(ana.Root, cart), e2e.AnchorReady)
	fails(t, at, "create", cart)("\nCould not create subnamespace anchor.\nReason: ", "already exists")
	fails(t, at, "create", cart+"-x", "--label", "other=x")("not a managed key")
	dev := create(t, ana.User, cart, "dev")
	fails(t, at, "delete", cart)("\nCould not delete subnamespace anchor.\nReason: ", "not a leaf")

	// Neither a wrong parent nor a refusal leaves the namespace open to cascading deletion.
	full := e2e.Child(t, c, dev)
	fails(t, at, "delete", cart, "-n", dev, "-a")(fmt.Sprintf("\nCould not delete subnamespace anchor.\nReason: %s.%s %q not found in namespace %q",
		api.ResourceAnchors, api.Group, cart, dev))
	e2e.AwaitAdmin(t, ana.User, full)
	foreseen := hns(t.Context(), at, "delete", cart, "-a", "--dry-run", "-o", "json")
	said := decoded[preview.Result](t, foreseen)
	e2e.Must(t, errors.Join(e2e.Equal(foreseen.ExitCode, 1), e2e.Equal(said.Verdict, preview.Refused), e2e.Contains(said.Reason, "would orphan "+full)))
	// An operator may leave orphans.
	e2e.Must(t, e2e.Equal(decoded[preview.Result](t, succeeds(t, c.Admin, "delete", cart, "-n", ana.Root, "-a", "--dry-run", "-o", "json")).Verdict, preview.Undecided))
	fails(t, at, "delete", cart, "-a")("would orphan", full)
	e2e.Must(t, e2e.Equal(e2e.Get(t, ana, e2e.Hierarchy(cart)).Spec.AllowCascadingDeletion, false))

	e2e.Must(t, e2e.SetParent(t, c.Admin, full, ana.Root))
	prints(t, fmt.Sprintf("Allowing cascading deletion on '%s'\nSuccessfully deleted %[1]q subnamespace anchor in %q namespace\n", cart, ana.Root),
		at, "delete", cart, "-a")
	e2e.AwaitGone(t, c.Admin, e2e.Namespace(dev))
}

func TestDeleteLeavesARetainedNamespaceClosed(t *testing.T) {
	c, ana := parallel(t)
	name := create(t, ana.User, ana.Root, "db")
	e2e.Must(t, e2e.Edit(t, c.Admin, e2e.Anchor(ana.Root, name), func(anchor *api.SubnamespaceAnchor) {
		anchor.Spec.DeletionPolicy = api.DeletionPolicyRetain
	}))
	e2e.Must(t, e2e.Contains(succeeds(t, ana.User, "delete", name, "-n", ana.Root, "-a").Stderr, "Retain", name+" stays"))
	e2e.Await(t, c.Admin, e2e.Namespace(name), subnamespaceOf(""))
	e2e.Must(t, e2e.Equal(e2e.Get(t, c.Admin, e2e.Hierarchy(name)).Spec.AllowCascadingDeletion, false))
}

func TestCreateWaitsUntilUsableOrGivesTheReason(t *testing.T) {
	c, ana := parallel(t)
	for i := range 3 {
		e2e.Create(t, ana, e2e.ConfigMap(create(t, ana.User, ana.Root, fmt.Sprint(i)), "first", "request"))
	}
	banned := ana.Root + "-banned"
	e2e.Impose(t, c, e2e.Ban{
		Operation: admissionv1.Create, Resource: "namespaces", When: "object.metadata.name == '" + banned + "'", Message: "needs a cost centre",
		Probe: func() error { return c.Admin.Create(t.Context(), e2e.Namespace(banned), client.DryRunAll) },
	})
	fails(t, ana.User, "create", banned, "-n", ana.Root, "--wait")(api.ReasonNamespaceRefused, "needs a cost centre")
}

func TestSetKeepsItsWording(t *testing.T) {
	c, ana := parallel(t)
	ops, lab := e2e.Root(t, c), create(t, ana.User, ana.Root, "lab")
	e2e.GrantAdmin(t, c, ana.User, ops)
	e2e.GrantEverywhere(t, c, ana.User, e2e.Rule("", "namespaces", "create"))
	names := strings.NewReplacer("OPS", ops, "SHOP", ana.Root, "LAB", lab)
	for _, flag := range []string{"--dry-run=server", "--dry-run=client", "--dry-run=true"} {
		e2e.Must(t, e2e.Contains(succeeds(t, ana.User, "set", ops, "-p", lab, flag).Stdout, "Dry run: nothing was changed."))
	}
	const one = "\nSuccessfully updated 1 property of the hierarchical configuration of OPS\n"
	for _, step := range [][2]string{
		{"OPS --root", "OPS is already a root namespace; unchanged \nNo changes made\n"},
		{"OPS -p SHOP -a", "Setting the parent of OPS to SHOP\nAllowing cascading deletion on 'OPS'\n" +
			"Successfully updated 2 properties of the hierarchical configuration of OPS\n"},
		{"OPS -p SHOP -a", "Parent of OPS is already SHOP; unchanged\nCascading deletion for 'OPS' is already set to true; unchanged\nNo changes made\n"},
		{"OPS --parent LAB", "Changing the parent of OPS from SHOP to LAB" + one},
		{"OPS -f", "Forbidding cascading deletion on 'OPS'" + one},
		{"OPS -a --dry-run=none", "Allowing cascading deletion on 'OPS'" + one},
		{"OPS -r", "Unsetting the parent of OPS (was previously LAB)" + one},
	} {
		prints(t, names.Replace(step[1]), ana.User, strings.Fields("set "+names.Replace(step[0]))...)
	}
	fails(t, ana.User, "set", lab, "--root")("\nCould not update the hierarchical configuration of "+lab+".\nReason: ", "illegal parent")
	fails(t, c.Admin, "set", "no-such-namespace", "-a")("Error reading namespace no-such-namespace: ")

	succeeds(t, ana.User, "set", lab, "--label", tier+"=gold", "-a")
	e2e.Await(t, ana, e2e.Namespace(lab), labelled(tier, "gold"))
	fails(t, ana.User, "set", lab, "--label", "other=x", "-f")("not a managed key")
	e2e.Must(t, e2e.Equal(e2e.Get(t, ana, e2e.Hierarchy(lab)).Spec.AllowCascadingDeletion, true))
	succeeds(t, ana.User, "set", lab, "--label", tier+"-")
	e2e.Await(t, ana, e2e.Namespace(lab), labelled(tier, ""))
}

func TestTreeAndDescribeShowATenantWhatAnOperatorSees(t *testing.T) {
	c, ana := parallel(t)
	cart := create(t, ana.User, ana.Root, "cart")
	dev, full := create(t, ana.User, cart, "dev"), e2e.Child(t, c, ana.Root)
	taken := e2e.Root(t, c)
	e2e.Create(t, e2e.Unchecked(t, c), e2e.Anchor(cart, taken))
	pinned := e2e.ConfigMap(cart, "pinned", "v")
	pinned.Finalizers = []string{"example.com/pin"}
	e2e.Create(t, ana, pinned)

	drawn := fmt.Sprintf("%s\n├── %s\n└── [s] %s\n    └── [s] %s\n\n[s] indicates subnamespaces\n", ana.Root, full, cart, dev)
	comesToPrint(t, drawn, c.Admin, "tree", ana.Root)
	comesToPrint(t, drawn, ana.User, "tree", ana.Root)
	comesToPrint(t, drawn, inContext(t, ana.User, dev), "tree", "-A")
	comesToPrint(t, drawn, ana.User, "tree", "-A")
	fails(t, ana.User, "tree", taken)("Error reading namespace " + taken)
	e2e.Must(t, e2e.Contains(succeeds(t, ana.User, "tree", cart, "-o", "yaml").Stdout, "  - name: "+dev+"\n    subnamespace: true\n"))

	comesToPrint(t, fmt.Sprintf("Hierarchy configuration for namespace %s\n  Parent: %s\n  No children\n  Allows Cascading Deletion: false\n"+
		"  No conditions\n\nNo recent HNC events for objects in this namespace\n", dev, cart), ana.User, "describe", dev)
	e2e.Eventually(t, "children and events", func() error {
		return e2e.Contains(succeeds(t, ana.User, "describe", cart).Stdout, "  - "+dev+" (subnamespace)\n", "  - "+taken+" (Conflict subnamespace)\n",
			"\n\nEvents from the objects in namespace "+cart+"\nLast Seen Reason ", " CannotPropagateObject ConfigMap:"+cart+"/pinned ")
	})

	offered := succeeds(t, inContext(t, ana.User, ana.Root), "__complete", "describe", cart).Stdout
	e2e.Must(t, e2e.Equal(offered, cart+"\n"+dev+"\n:4\n"))
	e2e.Must(t, e2e.Equal(succeeds(t, c.Admin, "__complete", "move", dev, "--to", taken).Stdout, taken+"\n:4\n"))
}

func TestTreeShowsOrphansAndCycles(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	prefix := e2e.Name("broken")
	a, b, below, orphan := prefix+"-a", prefix+"-b", prefix+"-below", prefix+"-orphan"
	for name, parent := range map[string]string{a: b, b: a, below: a, orphan: prefix + "-lost"} {
		e2e.Create(t, c.Admin, e2e.Namespace(name))
		e2e.Must(t, e2e.SetParent(t, e2e.Unchecked(t, c), name, parent))
	}
	e2e.Eventually(t, "footnotes", func() error {
		return e2e.Contains(succeeds(t, c.Admin, "tree", a, b, orphan).Stdout,
			fmt.Sprintf("%s (1)\n└── %s (2)\n%s (1)\n%s (3)\n\nConditions:\n1) ActivitiesHalted (InCycle): ", a, below, b, orphan),
			"\n2) ActivitiesHalted (AncestorHaltActivities): ", fmt.Sprintf("\n3) ActivitiesHalted (ParentMissing): Parent %q does not exist\n", prefix+"-lost"))
	})
	e2e.Must(t, e2e.Contains("\n"+succeeds(t, c.Admin, "tree", "-A").Stdout, "\n"+a+" (", "\n└── "+below+" (", "\n"+b+" (", "\n"+orphan+" (", "\nkube-system\n"))
}

func TestTreeTakesAFixedNumberOfRequests(t *testing.T) {
	c, ana := parallel(t)
	var requests atomic.Int64
	counted := behindProxy(t, c.Admin, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		requests.Add(1)
		server.ServeHTTP(w, r)
	})
	count := func() int64 {
		requests.Store(0)
		succeeds(t, counted, "tree", ana.Root)
		return requests.Load()
	}
	alone := count()
	create(t, ana.User, create(t, ana.User, ana.Root, "a"), "b")
	if grown := count(); grown != alone || alone == 0 {
		t.Errorf("%d requests for one namespace, %d for three", alone, grown)
	}
}
