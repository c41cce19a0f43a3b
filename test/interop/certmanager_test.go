package interop

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/espalier-k8s/espalier/test/chart"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

const certManagerNamespace = "cert-manager"

// certManager is cert-manager's own chart in a cluster, with a process in place of each pod.
type certManager struct {
	cluster  *cluster.Cluster
	injector *cluster.Daemon
}

// installCertManager returns once cert-manager's webhook answers.
func installCertManager(t *testing.T, c *cluster.Cluster) *certManager {
	t.Helper()
	port, err := c.ReservePort()
	e2e.Must(t, err)
	e2e.Must(t, c.Admin.Run(t.Context(), "", chart.Helm(), "install", "cert-manager", certManagerChart(t, c),
		"--namespace="+certManagerNamespace, "--create-namespace",
		"--set=crds.enabled=true,startupapicheck.enabled=false,webhook.url.host=localhost:"+strconv.Itoa(port)).Err)

	m := &certManager{cluster: c}
	webhook := m.start(t, "webhook", "cert-manager-webhook", "--secure-port="+strconv.Itoa(port))
	m.startInjector(t)
	m.start(t, "controller", "cert-manager")
	// Only the webhook refuses an Issuer of no type, and only once the injector has published its CA.
	const typeless = `{"apiVersion": "cert-manager.io/v1", "kind": "Issuer", "metadata": {"name": "probe"}, "spec": {}}`
	e2e.Must(t, webhook.Await(t.Context(), func(ctx context.Context) error {
		result := c.Admin.Run(ctx, typeless, "kubectl", "create", "--dry-run=server", "--filename=-")
		return e2e.Contains(result.Stderr, `"webhook.cert-manager.io" denied`, "at least one issuer must be configured")
	}))
	return m
}

// certManagerChart is in the module that the programs are built from.
func certManagerChart(t *testing.T, c *cluster.Cluster) string {
	t.Helper()
	result := c.Admin.Run(t.Context(), "", "go", "-C", "test/tools/cert-manager", "mod", "download", "-json", "github.com/cert-manager/cert-manager")
	var module struct{ Dir string }
	e2e.Must(t, errors.Join(result.Err, json.Unmarshal([]byte(result.Stdout), &module)))
	return filepath.Join(module.Dir, "deploy", "charts", "cert-manager")
}

func (m *certManager) startInjector(t *testing.T) {
	t.Helper()
	m.injector = m.start(t, "cainjector", "cert-manager-cainjector")
}

// start runs a program with the rights that the chart gives to its ServiceAccount.
func (m *certManager) start(t *testing.T, program, account string, args ...string) *cluster.Daemon {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("bin", "cert-manager", program))
	e2e.Must(t, err)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v: run make test-interop, which builds it", err)
	}
	user, err := m.cluster.ServiceAccount(t.Context(), certManagerNamespace, account)
	e2e.Must(t, err)
	daemon, err := user.StartDaemon("cert-manager-"+program, path, args...)
	e2e.Must(t, err)
	return daemon
}
