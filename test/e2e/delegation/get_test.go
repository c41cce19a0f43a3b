package delegation

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/yaml"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func service(namespace, name string) *corev1.Service {
	object := &corev1.Service{ObjectMeta: e2e.Meta(namespace, name), Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "example.com"}}
	object.Labels = map[string]string{"app": name}
	return object
}

// firstColumns keeps the namespace and name of each row.
func firstColumns(table string) []string {
	var rows []string
	for line := range strings.Lines(table) {
		rows = append(rows, strings.Join(strings.Fields(line)[:2], " "))
	}
	return rows
}

func TestGetListsASubtreeWithTheCallersRights(t *testing.T) {
	c, ana := parallel(t)
	// Her access does not reach one of the children.
	bob := e2e.NewUser(t, c)
	open, closed := create(t, ana.User, ana.Root, "open"), create(t, ana.User, ana.Root, "shut")
	binding := e2e.Binding(ana.Root, "bob", "admin", bob.Name)
	binding.Annotations = map[string]string{api.AnnotationTreeSelect: "!" + closed}
	e2e.Create(t, ana, binding, service(ana.Root, "web"), service(open, "web"), service(open, "db"), service(closed, "web"))
	e2e.AwaitAdmin(t, bob, open)
	readable := []string{"NAMESPACE NAME", ana.Root + " web", open + " db", open + " web"}

	all := succeeds(t, ana.User, "get", "svc", "-n", ana.Root)
	e2e.Must(t, e2e.Equal(firstColumns(all.Stdout), append(readable, closed+" web")))
	e2e.Must(t, e2e.Equal(all.Stderr, ""))
	header := func(table string) string { return strings.Join(strings.Fields(strings.Split(table, "\n")[0]), " ") }
	e2e.Must(t, e2e.Equal(header(all.Stdout), "NAMESPACE NAME TYPE CLUSTER-IP EXTERNAL-IP PORT(S) AGE"))
	e2e.Must(t, e2e.Contains(header(succeeds(t, ana.User, "get", "service", "-n", open, "-o", "wide").Stdout), "AGE SELECTOR"))
	for _, spelling := range []string{"deploy", "Deployment", "deployments.apps", "apps.deployments", "deployments.v1.apps"} {
		prints(t, "NAMESPACE   NAME   READY   UP-TO-DATE   AVAILABLE   AGE\n", ana.User, "get", spelling, "-n", open)
	}
	prints(t, "service/db\n", ana.User, "get", "svc", "-n", ana.Root, "-l", "app=db", "-o", "name")
	prints(t, "db web", ana.User, "get", "svc", "-n", open, "-o", "jsonpath={.items[*].metadata.name}")
	e2e.Must(t, e2e.Equal(len(decoded[corev1.ServiceList](t, succeeds(t, ana.User, "get", "svc", "-n", ana.Root, "-o", "json")).Items), 4))

	e2e.Eventually(t, "the hidden child to be named", func() error {
		return e2e.Contains(succeeds(t, bob, "get", "svc", "-n", ana.Root).Stderr, "may not read", "services", "in "+closed)
	})
	e2e.Must(t, e2e.Equal(firstColumns(succeeds(t, inContext(t, bob, open), "get", "svc", "-A").Stdout), readable))
	e2e.Must(t, e2e.Equal(firstColumns(succeeds(t, bob, "get", "svc", "-A").Stdout), readable))
	fails(t, bob, "get", "svc", "-n", closed)("may not list services")
	e2e.Must(t, e2e.Contains(strings.Join(firstColumns(succeeds(t, c.Admin, "get", "svc", "-A").Stdout), ","), "default kubernetes", closed+" web"))
	fails(t, c.Admin, "get", "svc", "-n", "no-such-namespace")("not found")
	fails(t, ana.User, "get", "nodes", "-n", open)("cluster-scoped")
	fails(t, ana.User, "get", "gizmos", "-n", open)("no resource type")
}

func TestYAMLHoldsAnyCharacter(t *testing.T) {
	_, ana := parallel(t)
	const text = "a\x7f \u0085 \u009b \ufffe naïve 🌳"
	source := e2e.ConfigMap(ana.Root, "odd", "")
	source.Data = map[string]string{"text": text}
	e2e.Create(t, ana, source)
	for _, flags := range [][]string{{"yaml"}, {"kyaml"}, {"yaml", "--show-managed-fields"}} {
		var list corev1.ConfigMapList
		printed := succeeds(t, ana.User, append([]string{"get", "cm", "-n", ana.Root, "--field-selector", "metadata.name=odd", "-o"}, flags...)...)
		e2e.Must(t, errors.Join(yaml.Unmarshal([]byte(printed.Stdout), &list), e2e.Equal(len(list.Items), 1)))
		e2e.Must(t, errors.Join(e2e.Equal(list.Items[0].Data, source.Data), e2e.Equal(len(list.Items[0].ManagedFields) > 0, len(flags) > 1)))
	}

	// The plugin's own reports take another path than objects do.
	succeeds(t, ana.User, "set", ana.Root, "--annotation", owner+"=a\x7f\u009b")
	e2e.Eventually(t, "the annotation to be explained", func() error {
		return e2e.Contains(succeeds(t, ana.User, "explain", "-n", ana.Root, "-o", "yaml").Stdout, `"a\x7F\x9B"`)
	})
}

func TestGetReadsEveryPage(t *testing.T) {
	_, ana := parallel(t)
	const count = snapshot.PageSize + 1
	var writers errgroup.Group
	writers.SetLimit(8)
	for i := range count {
		writers.Go(func() error {
			return ana.Create(t.Context(), &corev1.ServiceAccount{ObjectMeta: e2e.Meta(ana.Root, fmt.Sprintf("account-%d", i))})
		})
	}
	e2e.Must(t, writers.Wait())
	for _, format := range []string{"name", "wide"} {
		e2e.Must(t, e2e.Equal(strings.Count(succeeds(t, ana.User, "get", "sa", "-n", ana.Root, "-o", format).Stdout, "account-"), count))
	}
}

func TestGetWatchesUntilInterrupted(t *testing.T) {
	_, ana := parallel(t)
	child := create(t, ana.User, ana.Root, "a")
	e2e.Create(t, ana, service(ana.Root, "first"))
	ctx, interrupt := context.WithTimeout(t.Context(), e2e.Patience)
	defer interrupt()
	output, stdout := io.Pipe()
	status := make(chan int, 1)
	go func() {
		defer stdout.Close()
		status <- cli.Run(ctx, commandLine(ana.User, []string{"get", "svc", "-n", ana.Root, "-w"}), genericiooptions.IOStreams{Out: stdout, ErrOut: stdout})
	}()
	lines := bufio.NewReader(output)
	next := func(want string) {
		t.Helper()
		line, err := lines.ReadString('\n')
		e2e.Must(t, err)
		e2e.Must(t, e2e.Equal(firstColumns(line), []string{want}))
	}
	next("NAMESPACE NAME")
	next(ana.Root + " first")
	e2e.Create(t, ana, service(child, "second"))
	next(child + " second")
	interrupt()
	// Even an empty write to a pipe waits for a reader.
	rest, err := io.ReadAll(lines)
	e2e.Must(t, errors.Join(err, e2e.Equal(string(rest), ""), e2e.Equal(<-status, 0)))
}

func TestGetTakesNamesAndSeveralKinds(t *testing.T) {
	c, ana := parallel(t)
	child := create(t, ana.User, ana.Root, "a")
	source := e2e.ConfigMap(ana.Root, "web", "v")
	e2e.Create(t, ana, source, service(child, "web"), service(child, "db"))
	e2e.AwaitCopy(t, c, source, child)
	get := func(args ...string) []string { return append([]string{"get", "-n", ana.Root}, args...) }

	prints(t, "service/web\nconfigmap/web\nconfigmap/web\n", ana.User, get("svc,cm", "web", "-o", "name")...)
	prints(t, "configmap/web\nservice/db\n", ana.User, get("cm/web", "svc/db", "svc/db", "--no-copies", "-o", "name")...)
	prints(t, "service/db\nservice/web\n", ana.User, get("all,svc", "-o", "name")...)
	prints(t, "", ana.User, get("svc", "other", "--ignore-not-found")...)
	e2e.Must(t, e2e.Equal(firstColumns(succeeds(t, ana.User, get("svc", "web", "db")...).Stdout), []string{"NAMESPACE NAME", child + " web", child + " db"}))
	tables := strings.Split(succeeds(t, ana.User, get("all,cm", "--field-selector=metadata.name=web")...).Stdout, "\n\n")
	e2e.Must(t, e2e.Equal(cmdutil.Map(tables, firstColumns), [][]string{
		{"NAMESPACE NAME", child + " service/web"}, {"NAMESPACE NAME", ana.Root + " configmap/web", child + " configmap/web"},
	}))
	e2e.Must(t, e2e.Equal(succeeds(t, ana.User, get("pods,jobs")...).Stderr, "No resources found\n"))
	fails(t, ana.User, get("svc", "other")...)(`services "other" not found`)
	fails(t, ana.User, get("svc,cm", "-w")...)("--watch takes one type")
	stranger := e2e.NewUser(t, c)
	for _, name := range []string{"web", "other"} {
		fails(t, stranger, get("all", name)...)("you may not list")
	}
}
