package cluster

import "context"

// Daemon is a program other than the manager that runs beside the cluster. It ends with the cluster at the latest.
type Daemon struct{ process *process }

// StartDaemon runs a program with this user's credentials in KUBECONFIG, and does not wait for it.
// Its output is appended to the log of that name in LogDir.
func (u *User) StartDaemon(name, program string, args ...string) (*Daemon, error) {
	box := u.cluster.sandbox
	p, err := box.start(name, program, args, []string{"KUBECONFIG=" + u.Kubeconfig, "TMPDIR=" + box.dir})
	if err != nil {
		return nil, err
	}
	return &Daemon{p}, nil
}

// Await polls until check passes. If the daemon ends first, or never gets there, the error quotes its log.
func (d *Daemon) Await(ctx context.Context, check func(context.Context) error) error {
	return d.process.await(ctx, check)
}

// Kill is kill -9. It returns when the process is gone.
func (d *Daemon) Kill() { d.process.kill() }

// ReservePort returns a free TCP port on loopback for a daemon. No other cluster on this machine gets it.
func (c *Cluster) ReservePort() (int, error) {
	var port int
	err := c.sandbox.reservePorts(&port)
	return port, err
}
