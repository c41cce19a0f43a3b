// Package delegation tests guardrails, moves, previews and the plugin, as tenants who are only admins of their own
// roots. Tests that stop the manager, or change a setting for every tree, are not parallel and put things back.
package delegation

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/yaml"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

const (
	tier  = "example.com/tier"
	owner = "example.com/owner"
)

var suite = e2e.Suite{
	Options: cluster.Options{Replicas: 1, Args: []string{
		`--managed-namespace-label=example\.com/.*`, `--managed-namespace-annotation=example\.com/.*`,
		// So that a manager that was killed is succeeded at once.
		"--enable-leader-election=false",
	}},
	Prepare: func(t testing.TB, c *cluster.Cluster) {
		e2e.Configure(t, c, api.ResourceSpec{Resource: "configmaps"}, api.ResourceSpec{Resource: "secrets"})
	},
}

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }

// parallel starts a test that shares the cluster, and gives it a tenant.
func parallel(t *testing.T) (*cluster.Cluster, e2e.Tenant) {
	t.Helper()
	t.Parallel()
	c := suite.Cluster(t)
	return c, e2e.NewTenant(t, c)
}

// adminOf makes a user who is admin of these namespaces only.
func adminOf(t *testing.T, c *cluster.Cluster, namespaces ...string) *cluster.User {
	t.Helper()
	user := e2e.NewUser(t, c)
	for _, namespace := range namespaces {
		e2e.GrantAdmin(t, c, user, namespace)
	}
	return user
}

// hns runs the plugin inside the test process, which is much cheaper than starting it.
func hns(ctx context.Context, user *cluster.User, args ...string) cluster.Result {
	return runLine(ctx, commandLine(user, args))
}

func runLine(ctx context.Context, args []string) cluster.Result {
	var stdout, stderr strings.Builder
	code := cli.Run(ctx, args, genericiooptions.IOStreams{Out: &stdout, ErrOut: &stderr})
	result := cluster.Result{Stdout: stdout.String(), Stderr: stderr.String(), ExitCode: code}
	if code != 0 {
		result.Err = fmt.Errorf("kubectl hns %s: exit %d\n%s%s", strings.Join(args, " "), code, &stdout, &stderr)
	}
	return result
}

// commandLine adds the connection flags after the first word, since completion takes the last for the one being typed.
func commandLine(user *cluster.User, args []string) []string {
	return append([]string{args[0], "--kubeconfig=" + user.Kubeconfig, "--request-timeout=" + e2e.Patience.String()}, args[1:]...)
}

// succeeds returns what the command printed.
func succeeds(t *testing.T, user *cluster.User, args ...string) cluster.Result {
	t.Helper()
	result := hns(t.Context(), user, args...)
	e2e.Must(t, result.Err)
	return result
}

// prints requires exactly this on stdout, and nothing on stderr.
func prints(t *testing.T, want string, user *cluster.User, args ...string) {
	t.Helper()
	result := succeeds(t, user, args...)
	e2e.Must(t, e2e.Equal([]string{result.Stdout, result.Stderr}, []string{want, ""}))
}

// comesToPrint is prints for a command that only reads, and may be ahead of the manager.
func comesToPrint(t *testing.T, want string, user *cluster.User, args ...string) {
	t.Helper()
	e2e.Eventually(t, strings.Join(args, " "), func() error {
		result := hns(t.Context(), user, args...)
		if result.Err != nil {
			return result.Err
		}
		return e2e.Equal(result.Stdout, want)
	})
}

// fails requires exit status 1, and returns a check of stderr for fragments.
func fails(t *testing.T, user *cluster.User, args ...string) (saying func(fragments ...string)) {
	t.Helper()
	result := hns(t.Context(), user, args...)
	if result.ExitCode != 1 {
		t.Fatalf("kubectl hns %s: exit %d, want 1\n%s%s", strings.Join(args, " "), result.ExitCode, result.Stdout, result.Stderr)
	}
	return func(fragments ...string) {
		t.Helper()
		e2e.Must(t, e2e.Contains(result.Stderr, fragments...))
	}
}

func decoded[T any](t *testing.T, result cluster.Result) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(result.Stdout), &value); err != nil {
		t.Fatalf("%v in:\n%s%s", err, result.Stdout, result.Stderr)
	}
	return value
}

// decoders are by the value of -o.
func decoders() map[string]func([]byte, any) error {
	return map[string]func([]byte, any) error{
		"json": json.Unmarshal,
		"yaml": func(text []byte, into any) error { return yaml.Unmarshal(text, into) },
	}
}

// create makes a subnamespace named after its parent, so that listings have a known order.
func create(t *testing.T, user *cluster.User, parent, suffix string, flags ...string) string {
	t.Helper()
	name := parent + "-" + suffix
	// Ready says that the parent's RoleBindings are stored. The authorizer sees them a moment later.
	e2e.Eventually(t, "the right to create anchors", func() error {
		return e2e.May(t, user, authorizationv1.ResourceAttributes{Namespace: parent, Verb: "create", Group: api.Group, Resource: api.ResourceAnchors})
	})
	succeeds(t, user, append([]string{"create", name, "-n", parent, "--wait"}, flags...)...)
	return name
}

func subnamespaceOf(parent string) func(*corev1.Namespace) error {
	return func(namespace *corev1.Namespace) error {
		if namespace.DeletionTimestamp != nil {
			return fmt.Errorf("%s is being deleted", namespace.Name)
		}
		return e2e.Equal(namespace.Annotations[api.AnnotationSubnamespaceOf], parent)
	}
}

func labelled(key, value string) func(*corev1.Namespace) error {
	return func(namespace *corev1.Namespace) error { return e2e.Equal(namespace.Labels[key], value) }
}
