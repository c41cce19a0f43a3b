// Package cluster runs a real Kubernetes control plane on loopback, installs a manifest into it, and runs the
// manager beside it as the Deployment's pods would run: under its ServiceAccount and behind its Service.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// DefaultManifest is what an operator installs.
const DefaultManifest = "config/install.yaml"

// ExampleArgs are the flags that make cluster adds to a default install. They cover the keys that the manual's examples use.
func ExampleArgs() []string {
	return []string{`--managed-namespace-label=example\.com/.*`, `--managed-namespace-annotation=example\.com/.*`}
}

// Options shape a cluster. The zero value is a default install.
type Options struct {
	// Manifest is absolute, or relative to the checkout. It defaults to DefaultManifest.
	Manifest string
	// Replicas is how many managers to start. It defaults to the Deployment's number.
	Replicas int
	// Args follow the Deployment's own on every replica.
	Args []string
	// ControllerManagerArgs follow kube-controller-manager's own.
	ControllerManagerArgs []string
	// NoManager installs the manifest but starts no replica.
	NoManager bool
	// NoInstall gives a bare control plane.
	NoInstall bool
	// Benchmark runs the control plane with Go's default garbage collection and no audit log, so ManagerWrites stays empty.
	Benchmark bool
	// Stored objects are in etcd before the API server starts. They keep all that the API server would
	// replace in a create: the UID, resourceVersion, generation, timestamps, managedFields and status.
	Stored []*unstructured.Unstructured
	// Progress gets a line for each step. Downloads and builds are reported on stderr in any case.
	Progress io.Writer
}

// Cluster is a running control plane. Its methods are safe for concurrent use.
type Cluster struct {
	// Admin is in system:masters, and so is an operator.
	Admin *User

	options  Options
	checkout string
	binaries string
	sandbox  *sandbox
	plane    *controlPlane
	service  *service

	mu       sync.Mutex
	workload workload
	replicas []*Replica
}

// Start returns once the manager is ready. The context bounds the start only; Close ends the cluster,
// and so does the end of the calling process, however it comes.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	options.Manifest = cmp.Or(options.Manifest, DefaultManifest)
	if options.Progress == nil {
		options.Progress = io.Discard
	}
	checkout, err := Checkout()
	if err != nil {
		return nil, err
	}
	binaries, err := Binaries(ctx, os.Stderr)
	if err != nil {
		return nil, err
	}
	box, err := newSandbox()
	if err != nil {
		return nil, err
	}
	c := &Cluster{options: options, checkout: checkout, binaries: binaries, sandbox: box}
	if err := c.start(ctx); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context) (err error) {
	fmt.Fprintln(c.options.Progress, "Starting etcd and kube-apiserver")
	if c.plane, err = newControlPlane(c.sandbox, c.binaries, c.options); err != nil {
		return err
	}
	if c.Admin, err = c.newUser(adminName, &clientcmdapi.AuthInfo{Token: c.plane.adminToken}); err != nil {
		return err
	}
	if c.service, err = newService(c.routable); err != nil {
		return err
	}
	etcd, err := c.plane.startEtcd()
	if err != nil {
		return err
	}
	if err := preload(ctx, etcd, c.EtcdURL(), c.options.Stored); err != nil {
		return err
	}
	if err := c.StartAPIServer(ctx); err != nil {
		return err
	}
	if !c.options.NoInstall {
		fmt.Fprintln(c.options.Progress, "Applying", c.options.Manifest)
		if err := c.Apply(ctx, c.options.Manifest); err != nil {
			return err
		}
	}
	// It looks for new kinds only every 30 s, so it starts after the CRDs exist.
	fmt.Fprintln(c.options.Progress, "Starting kube-controller-manager")
	if err := c.startControllerManager(ctx); err != nil {
		return err
	}
	if c.options.NoInstall || c.options.NoManager {
		return nil
	}
	fmt.Fprintln(c.options.Progress, "Starting the manager")
	return c.Scale(ctx, cmp.Or(c.options.Replicas, c.installed().replicas))
}

// Close kills every process of the cluster and removes its files.
func (c *Cluster) Close() error {
	if c.service != nil {
		c.service.close()
	}
	return c.sandbox.close()
}

// KeepLogs moves the log of every process to a folder that outlives the cluster, and returns it.
// Call it last before Close.
func (c *Cluster) KeepLogs() (string, error) {
	kept := c.sandbox.dir + "-logs"
	return kept, os.Rename(c.LogDir(), kept)
}

// LogDir holds the log of every process while the cluster runs.
func (c *Cluster) LogDir() string { return c.sandbox.path(logsDir) }

// SearchPath is a value for PATH that finds this cluster's kubectl, and the plugin, first.
func (c *Cluster) SearchPath() string {
	return c.programs() + string(os.PathListSeparator) + c.binaries
}

// programs is where make has put the manager and the plugin.
func (c *Cluster) programs() string {
	return cmp.Or(os.Getenv("ESPALIER_BIN"), filepath.Join(c.checkout, "bin"))
}

// Checkout returns the top of the source tree that holds the working directory.
func Checkout() (string, error) {
	start, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", fmt.Errorf("no go.mod above %s: run this inside the checkout", start)
}
