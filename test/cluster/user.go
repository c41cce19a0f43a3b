package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

// credentialLifetime outlasts any cluster that somebody leaves running.
const credentialLifetime = 365 * 24 * time.Hour

// User is an identity with credentials of its own, and only the rights that RBAC gives it.
// Its clients read live and have no rate limit.
type User struct {
	client.WithWatch

	Name      string
	Config    *rest.Config
	Clientset kubernetes.Interface
	// Kubeconfig is the path of a file with these credentials.
	Kubeconfig string

	cluster  *Cluster
	warnings warningLog
}

// NewUser makes credentials for a user in the given groups.
func (c *Cluster) NewUser(name string, groups ...string) (*User, error) {
	pair, err := c.plane.authority.issue(name, groups...)
	if err != nil {
		return nil, err
	}
	return c.newUser(name, &clientcmdapi.AuthInfo{ClientCertificateData: pair.certPEM, ClientKeyData: pair.keyPEM})
}

// ServiceAccount gets a token for an existing ServiceAccount.
func (c *Cluster) ServiceAccount(ctx context.Context, namespace, name string) (*User, error) {
	request, err := c.Admin.Clientset.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, name,
		&authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
			ExpirationSeconds: new(int64(credentialLifetime.Seconds())),
		}}, metav1.CreateOptions{})
	if err != nil {
		return nil, fmt.Errorf("getting a token for ServiceAccount %s/%s: %w", namespace, name, err)
	}
	return c.newUser(serviceAccountUser(namespace, name), &clientcmdapi.AuthInfo{Token: request.Status.Token})
}

// ManagerUser has the manager's own identity. Its writes skip admission, and count among ManagerWrites.
func (c *Cluster) ManagerUser(ctx context.Context) (*User, error) {
	manager := c.installed()
	return c.ServiceAccount(ctx, manager.namespace, manager.serviceAccount())
}

// ManagerName is the user name of the manager's ServiceAccount.
func (c *Cluster) ManagerName() string { return c.installed().user() }

func serviceAccountUser(namespace, name string) string {
	return "system:serviceaccount:" + namespace + ":" + name
}

func (c *Cluster) newUser(name string, credentials *clientcmdapi.AuthInfo) (*User, error) {
	const entry = "local"
	kubeconfig, err := clientcmd.Write(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{
			entry: {Server: c.plane.url(), CertificateAuthorityData: c.plane.authority.certPEM},
		},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{entry: credentials},
		Contexts:       map[string]*clientcmdapi.Context{entry: {Cluster: entry, AuthInfo: entry}},
		CurrentContext: entry,
	})
	if err != nil {
		return nil, err
	}
	u := &User{Name: name, cluster: c}
	if u.Kubeconfig, err = c.sandbox.write("kubeconfig", kubeconfig); err != nil {
		return nil, err
	}
	if u.Config, err = clientcmd.RESTConfigFromKubeConfig(kubeconfig); err != nil {
		return nil, err
	}
	u.Config.QPS, u.Config.WarningHandlerWithContext = -1, &u.warnings
	if u.Clientset, err = kubernetes.NewForConfig(u.Config); err != nil {
		return nil, err
	}
	u.WithWatch, err = c.newClient(u.Config)
	return u, err
}

func (c *Cluster) newClient(config *rest.Config) (client.WithWatch, error) {
	if c.Admin != nil {
		// Sharing these spares every further user a round of discovery.
		return client.NewWithWatch(config, client.Options{Scheme: c.Admin.Scheme(), Mapper: c.Admin.RESTMapper()})
	}
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, api.AddToScheme)
	if err := kinds.AddToScheme(scheme); err != nil {
		return nil, err
	}
	return client.NewWithWatch(config, client.Options{Scheme: scheme})
}

// Warnings returns the warnings that this user's clients have been sent since the last call.
func (u *User) Warnings() []string {
	u.warnings.mu.Lock()
	defer u.warnings.mu.Unlock()
	texts := u.warnings.texts
	u.warnings.texts = nil
	return texts
}

type warningLog struct {
	mu    sync.Mutex
	texts []string
}

func (w *warningLog) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.texts = append(w.texts, text)
}

// Command prepares a program to run as this user, in the checkout, with kubectl and the plugin on its PATH.
func (u *User) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	c := u.cluster
	switch program {
	case "kubectl":
		program = filepath.Join(c.binaries, program)
	case "kubectl-hns":
		program = filepath.Join(c.programs(), program)
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = c.checkout
	cmd.Env = append(os.Environ(), "KUBECONFIG="+u.Kubeconfig, "KUBECACHEDIR="+c.sandbox.path("kubectl-cache"),
		"KUBERC=off", "PATH="+c.SearchPath()+string(os.PathListSeparator)+os.Getenv("PATH"))
	c.sandbox.adopt(cmd)
	return cmd
}

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	// ExitCode is -1 if the command did not run or was killed.
	ExitCode int
	// Err is nil on exit code 0, and otherwise quotes the command and its stderr.
	Err error
}

// Run runs a command, as Command prepares it, with the given text on its stdin.
func (u *User) Run(ctx context.Context, stdin, program string, args ...string) Result {
	var stdout, stderr strings.Builder
	cmd := u.Command(ctx, program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	err := cmd.Run()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), errors.Join(err, ctx.Err()), &stderr)
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), ExitCode: cmd.ProcessState.ExitCode(), Err: err}
}

// Kubectl runs kubectl as this user.
func (u *User) Kubectl(ctx context.Context, args ...string) Result {
	return u.Run(ctx, "", "kubectl", args...)
}

// HNS runs kubectl-hns as this user.
func (u *User) HNS(ctx context.Context, args ...string) Result {
	return u.Run(ctx, "", "kubectl-hns", args...)
}
