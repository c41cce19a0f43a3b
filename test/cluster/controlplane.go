package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const adminName = "admin"

// controlPlane is etcd and the API server. Their files are named relative to the sandbox, where they run.
type controlPlane struct {
	sandbox                     *sandbox
	binaries                    string
	authority                   *authority
	etcdPort, peerPort, apiPort int
	// adminToken costs the API server less than a certificate, which it verifies for each request.
	adminToken string
	env        []string

	mu                           sync.Mutex
	apiServer, controllerManager *process
}

func newControlPlane(box *sandbox, binaries string, options Options) (*controlPlane, error) {
	ca, err := newAuthority()
	if err != nil {
		return nil, err
	}
	serving, err := ca.issue("kube-apiserver")
	if err != nil {
		return nil, err
	}
	tokenKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return nil, err
	}
	p := &controlPlane{sandbox: box, binaries: binaries, authority: ca, adminToken: rand.Text()}
	if !options.Benchmark {
		// Collecting garbage less often saves CPU, which is scarcer than memory when clusters run side by side.
		p.env = []string{"GOGC=250"}
	}
	for name, content := range map[string][]byte{
		"ca.crt": ca.certPEM, "api.crt": serving.certPEM, "api.key": serving.keyPEM,
		"tokens.key": tokenKey, "audit-policy.yaml": []byte(auditPolicy),
		"users.csv": fmt.Appendf(nil, "%s,%s,,system:masters\n", p.adminToken, adminName),
	} {
		if err := os.WriteFile(box.path(name), content, 0o600); err != nil {
			return nil, err
		}
	}
	return p, box.reservePorts(&p.etcdPort, &p.peerPort, &p.apiPort)
}

func (p *controlPlane) url() string { return "https://" + address(p.apiPort) }

func (p *controlPlane) run(program string, args ...string) (*process, error) {
	return p.sandbox.start(program, filepath.Join(p.binaries, program), args, p.env)
}

func (p *controlPlane) startEtcd() (*process, error) {
	clients, peers := "http://"+address(p.etcdPort), "http://"+address(p.peerPort)
	return p.run("etcd", "--data-dir=etcd", "--unsafe-no-fsync",
		"--listen-client-urls="+clients, "--advertise-client-urls="+clients,
		"--listen-peer-urls="+peers, "--initial-advertise-peer-urls="+peers, "--initial-cluster=default="+peers)
}

// EtcdURL is where etcd serves its clients, over plain HTTP.
func (c *Cluster) EtcdURL() string { return "http://" + address(c.plane.etcdPort) }

// StartAPIServer starts the API server after KillAPIServer, on the same port and data, and waits until it is ready.
func (c *Cluster) StartAPIServer(ctx context.Context) error {
	p := c.plane
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.apiServer != nil && p.apiServer.running() {
		return errors.New("the API server is already running")
	}
	// As behind a load balancer, the controllers meet no server that is not ready. Its discovery lacks
	// the custom kinds, and they would finish a namespace's deletion with those objects still stored.
	if p.controllerManager != nil {
		if err := p.controllerManager.cmd.Process.Signal(syscall.SIGSTOP); err != nil {
			return fmt.Errorf("pausing the controller manager: %w", err)
		}
		defer func() { _ = p.controllerManager.cmd.Process.Signal(syscall.SIGCONT) }() // It fails only for a process that has ended.
	}
	auditPolicy := "audit-policy.yaml"
	if c.options.Benchmark {
		auditPolicy = ""
	}
	server, err := p.run("kube-apiserver",
		"--etcd-servers=http://"+address(p.etcdPort),
		"--bind-address="+loopback, "--advertise-address="+loopback, "--secure-port="+strconv.Itoa(p.apiPort),
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/16",
		"--tls-cert-file=api.crt", "--tls-private-key-file=api.key", "--client-ca-file=ca.crt", "--token-auth-file=users.csv",
		"--authorization-mode=RBAC", "--service-account-issuer=local-cluster",
		"--service-account-key-file=tokens.key", "--service-account-signing-key-file=tokens.key",
		"--audit-policy-file="+auditPolicy, "--audit-log-path="+filepath.Join(logsDir, auditLog),
		"--audit-log-maxsize=100000", "--allow-privileged", "--profiling=false")
	if err != nil {
		return err
	}
	p.apiServer = server
	return server.await(ctx, func(ctx context.Context) error {
		return c.Admin.Clientset.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
	})
}

// APIServerPID is the API server's process id.
func (c *Cluster) APIServerPID() int {
	c.plane.mu.Lock()
	defer c.plane.mu.Unlock()
	return c.plane.apiServer.cmd.Process.Pid
}

// KillAPIServer ends the API server at once, breaking every watch.
func (c *Cluster) KillAPIServer() {
	c.plane.mu.Lock()
	defer c.plane.mu.Unlock()
	c.plane.apiServer.kill()
}

// RestartAPIServer is KillAPIServer and then StartAPIServer.
func (c *Cluster) RestartAPIServer(ctx context.Context) error {
	c.KillAPIServer()
	return c.StartAPIServer(ctx)
}

func (c *Cluster) startControllerManager(ctx context.Context) error {
	identity, err := c.NewUser("system:kube-controller-manager")
	if err != nil {
		return err
	}
	// These are the ones that act on what the manager does. None runs pods.
	controllers := []string{
		"namespace-controller", "garbage-collector-controller", "resourcequota-controller",
		"clusterrole-aggregation-controller", "serviceaccount-controller", "serviceaccount-token-controller",
		"root-ca-certificate-publisher-controller",
	}
	server, err := c.plane.run("kube-controller-manager", append([]string{
		"--kubeconfig=" + identity.Kubeconfig, "--leader-elect=false", "--secure-port=0",
		"--use-service-account-credentials", "--service-account-private-key-file=tokens.key", "--root-ca-file=ca.crt",
		"--controllers=" + strings.Join(controllers, ","), "--kube-api-qps=1000", "--kube-api-burst=2000",
	}, c.options.ControllerManagerArgs...)...)
	if err != nil {
		return err
	}
	c.plane.controllerManager = server
	return server.await(ctx, func(ctx context.Context) error {
		var admin rbacv1.ClusterRole
		if err := c.Admin.Get(ctx, client.ObjectKey{Name: "admin"}, &admin); err != nil {
			return err
		}
		if len(admin.Rules) == 0 {
			return errors.New("the admin role is not aggregated yet")
		}
		return c.Admin.Get(ctx, client.ObjectKey{Namespace: "default", Name: "default"}, &corev1.ServiceAccount{})
	})
}
