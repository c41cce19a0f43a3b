package delegation

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/yaml"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/access"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/preview"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestCreateIfNotExistsSucceedsOnlyForHerOwnNamespace(t *testing.T) {
	c, ana := parallel(t)
	name := ana.Root + "-a"
	foreseen := decoded[preview.Result](t, succeeds(t, ana.User, "create", name, "-n", ana.Root, "--label", tier+"=gold", "--dry-run", "-o", "json"))
	e2e.Must(t, errors.Join(e2e.Absent(t, ana, e2e.Anchor(ana.Root, name)), e2e.Equal(foreseen.CreatedNamespaces, []string{name}),
		e2e.Equal(foreseen.AccessGained, []preview.Access{{Namespace: name, Subject: "User/" + ana.Name, Role: "ClusterRole/admin"}}),
		e2e.Equal(foreseen.Labels, []preview.MetadataChange{{Namespace: name, Key: tier, To: new("gold")}})))

	var jobs sync.WaitGroup
	results := make([]cluster.Result, 4)
	for i := range results {
		jobs.Go(func() {
			results[i] = hns(t.Context(), ana.User, "create", name, "-n", ana.Root, "--if-not-exists", "--wait")
		})
	}
	jobs.Wait()
	var printed string
	for _, result := range results {
		e2e.Must(t, result.Err)
		printed += result.Stdout
	}
	e2e.Must(t, errors.Join(e2e.Equal(strings.Count(printed, "Successfully created"), 1), e2e.Equal(strings.Count(printed, "is ready"), len(results))))
	e2e.Must(t, e2e.Contains(succeeds(t, ana.User, "create", name, "-n", ana.Root, "--if-not-exists", "--label", tier+"=gold").Stderr, "other labels"))

	taken := e2e.Root(t, c)
	fails(t, ana.User, "create", taken, "-n", ana.Root, "--dry-run")("is an existing namespace")
	e2e.Create(t, e2e.Unchecked(t, c), e2e.Anchor(ana.Root, taken))
	fails(t, ana.User, "create", taken, "-n", ana.Root, "--if-not-exists")("is an existing namespace")
	fails(t, e2e.NewUser(t, c), "create", name, "-n", ana.Root, "--if-not-exists")("cannot create")
}

func TestDeleteSelectsAnchorsAndSaysWhatHoldsANamespace(t *testing.T) {
	c, ana := parallel(t)
	held, kept := create(t, ana.User, ana.Root, "held", "--label", tier+"=test"), create(t, ana.User, ana.Root, "kept")
	below := create(t, ana.User, held, "below")
	pinned := e2e.ConfigMap(below, "pinned", "v")
	pinned.Finalizers = []string{"example.com/pin"}
	e2e.Create(t, ana, pinned)

	both := decoded[preview.Result](t, succeeds(t, ana.User, "delete", held, kept, "-n", ana.Root, "-a", "--dry-run", "-o", "json"))
	e2e.Must(t, errors.Join(e2e.Equal(both.DeletedNamespaces, []string{held, below, kept}), e2e.Equal(both.Verdict, preview.Undecided)))
	fails(t, ana.User, "delete", kept, "no-such-name", "-n", ana.Root)("not found")
	e2e.Must(t, e2e.Contains(succeeds(t, ana.User, "delete", "-l", tier+"=test", "-n", held).Stderr, "No subnamespace of "+held+" matches"))
	e2e.Must(t, e2e.Contains(succeeds(t, ana.User, "delete", below, "-n", ana.Root, "--ignore-not-found").Stderr, "has no anchor in "+ana.Root))
	stranger := e2e.NewUser(t, c)
	fails(t, stranger, "delete", "-l", tier, "-n", ana.Root)("cannot list")
	fails(t, stranger, "delete", "no-such-name", "-n", ana.Root, "--ignore-not-found")("cannot get")

	// Hold her requests after the deletion until Kubernetes has taken her access away.
	var deleted atomic.Bool
	slow := behindProxy(t, ana.User, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if deleted.Load() {
			_ = wait.PollUntilContextCancel(r.Context(), 200*time.Millisecond, true, func(context.Context) (bool, error) {
				_, err := e2e.Read(t, ana, e2e.Namespace(held))
				return apierrors.IsForbidden(err), nil
			})
		}
		deleted.CompareAndSwap(false, r.Method == http.MethodDelete)
		server.ServeHTTP(w, r)
	})
	fails(t, slow, "delete", "-l", tier+"=test", "-n", ana.Root, "-a", "--wait", "--timeout=1ms")("timed out", "you can no longer read",
		"ConfigMap/pinned in "+below+" with the finalizer example.com/pin", "subnamespaces must go first: "+below)
	e2e.Must(t, subnamespaceOf(ana.Root)(e2e.Get(t, ana, e2e.Namespace(kept))))
	fails(t, ana.User, "create", held, "-n", ana.Root, "--if-not-exists")("is being deleted")
	fails(t, ana.User, "apply", "-f", file(t, anchorManifest(ana.Root, held)))("is being deleted")
	fails(t, ana.User, "delete", held, "-n", ana.Root, "-a", "--wait", "--timeout=1ms")("timed out")

	e2e.Await(t, c.Admin, e2e.Namespace(held), func(namespace *corev1.Namespace) error {
		return e2e.Contains(fmt.Sprint(namespace.Status.Conditions), "Some resources are remaining")
	})
	fails(t, c.Admin, "delete", held, "-n", ana.Root, "--wait", "--timeout=1ms")("Some resources are remaining: ", api.ResourceAnchors+"."+api.Group+" has 1")
}

func TestAccessListsBindingsWithTheirOrigin(t *testing.T) {
	c, ana := parallel(t)
	child := create(t, ana.User, ana.Root, "a")
	robots := e2e.Binding(ana.Root, "robots", "view", "system:serviceaccount:"+ana.Root+":ci")
	robots.Subjects = append(robots.Subjects, rbacv1.Subject{Kind: "Group", Name: "system:serviceaccounts:" + ana.Root}, rbacv1.Subject{Kind: "ServiceAccount", Name: "ci"})
	e2e.Create(t, ana, robots)
	e2e.AwaitCopy(t, c, robots, child)
	agent := &api.Addon{ObjectMeta: e2e.Meta("", e2e.Name("agent"))}
	e2e.Must(t, yaml.Unmarshal([]byte(`{targets: {subtrees: [`+child+`]}, objects: [{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: agent},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}, subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: agents}]}]}`), &agent.Spec))
	e2e.Create(t, c.Admin, agent)
	defer func() { e2e.Must(t, c.Admin.Delete(t.Context(), agent)) }()
	e2e.Await(t, ana, e2e.Binding(child, "agent", "", ""))

	names := strings.NewReplacer(child, "CHILD", ana.Root, "ROOT", ana.Name, "ana", agent.Name, "AGENT")
	grants := func(args ...string) []string {
		report := decoded[access.Report](t, succeeds(t, ana.User, append([]string{"access", "-n", ana.Root, "-o", "json"}, args...)...))
		e2e.Must(t, e2e.Contains(report.Notes[0], "ClusterRoleBindings"))
		return cmdutil.Map(report.Grants, func(g access.Grant) string { return names.Replace(g.Namespace + " " + g.Subject + " from " + g.From) })
	}
	e2e.Must(t, e2e.Equal(grants(child, "--user", ana.Name, "--group", "agents"), []string{"CHILD Group/agents from add-on AGENT", "CHILD User/ana from ROOT"}))
	// The subject without a namespace means another ServiceAccount in each copy.
	e2e.Must(t, e2e.Equal(grants("--serviceaccount", ana.Root+":ci"), []string{
		"ROOT Group/system:serviceaccounts:ROOT from ROOT", "ROOT ServiceAccount/ROOT/ci from ROOT", "ROOT User/system:serviceaccount:ROOT:ci from ROOT",
		"CHILD Group/system:serviceaccounts:ROOT from ROOT", "CHILD User/system:serviceaccount:ROOT:ci from ROOT",
	}))
	e2e.Must(t, e2e.Contains(succeeds(t, ana.User, "get", "rolebinding/agent", "-n", child, "--show-origin").Stdout, "add-on "+agent.Name))
	prints(t, "", ana.User, "get", "rolebindings", "-n", child, "--no-copies", "-o", "name")

	stranger := e2e.NewUser(t, c)
	for _, namespace := range []string{child, "no-such-namespace"} {
		fails(t, stranger, "access", namespace)("you may not list RoleBindings in " + namespace + ", or it does not exist")
	}
	if result := hns(t.Context(), stranger, "access", "--user", ana.Name); strings.Contains(result.Stdout+result.Stderr, ana.Root) {
		t.Errorf("a stranger learns of %s:\n%s%s", ana.Root, result.Stdout, result.Stderr)
	}
	fails(t, c.Admin, "access", "no-such-namespace")("not found")
}
