package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	loopback = "127.0.0.1"
	logsDir  = "logs"
	// startLimit is generous because several clusters may be starting on two cores.
	startLimit = 3 * time.Minute
)

// sandbox owns a cluster's files, ports and processes.
//
// Every process joins one process group. A janitor outside that group waits on a pipe that only this
// process holds open, and then kills the group and removes the files. So a panic, a test timeout or
// kill -9 cleans up just as close does.
type sandbox struct {
	dir      string
	group    int
	lifeline io.Closer
	janitor  *exec.Cmd

	mu        sync.Mutex
	closed    bool
	portLocks []io.Closer
	processes []*process
}

func newSandbox() (*sandbox, error) {
	dir, err := os.MkdirTemp("", "espalier-")
	if err != nil {
		return nil, err
	}
	s := &sandbox{dir: dir}
	if err := errors.Join(os.Mkdir(s.path(logsDir), 0o700), s.hireJanitor()); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return s, nil
}

func (s *sandbox) hireJanitor() error {
	// The leader keeps the group's id from being reused. It reads from the janitor, so it cannot outlast it.
	leader := exec.Command("cat")
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	leash, err := leader.StdinPipe()
	if err != nil {
		return err
	}
	defer leash.Close()
	if err := leader.Start(); err != nil {
		return err
	}
	go leader.Wait() //nolint:errcheck // It always ends by a signal.
	s.group = leader.Process.Pid

	const script = `read -r _; kill -s KILL -- "-$1"; rm -rf "$2" || { sleep 1; rm -rf "$2"; }`
	s.janitor = exec.Command("sh", "-c", script, "janitor", strconv.Itoa(s.group), s.dir)
	s.janitor.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	s.janitor.Stdout = leash
	if s.lifeline, err = s.janitor.StdinPipe(); err != nil {
		return err
	}
	return s.janitor.Start()
}

func (s *sandbox) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil
	}
	s.closed = true
	err := errors.Join(s.lifeline.Close(), s.janitor.Wait())
	for _, p := range s.processes {
		p.kill()
	}
	for _, lock := range s.portLocks {
		err = errors.Join(err, lock.Close())
	}
	return err
}

func (s *sandbox) path(elements ...string) string {
	return filepath.Join(s.dir, filepath.Join(elements...))
}

// write saves content in a new file whose name ends in suffix.
func (s *sandbox) write(suffix string, content []byte) (string, error) {
	file, err := os.CreateTemp(s.dir, "*-"+suffix)
	if err != nil {
		return "", err
	}
	_, err = file.Write(content)
	return file.Name(), errors.Join(err, file.Close())
}

// reservePorts finds free TCP ports for programs that bind them later. They lie below the range that the
// kernel gives to outgoing connections, and the UDP port of the same number is held as a lock against
// other clusters on this machine.
func (s *sandbox) reservePorts(ports ...*int) error {
	const first, count = 20000, 10000
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, offset := range rand.Perm(count) {
		if len(ports) == 0 {
			return nil
		}
		lock, err := net.ListenPacket("udp", address(first+offset))
		if err != nil {
			continue
		}
		s.portLocks = append(s.portLocks, lock)
		if portIsFree(first + offset) {
			*ports[0], ports = first+offset, ports[1:]
		}
	}
	return fmt.Errorf("too few free ports from %d to %d on %s", first, first+count, loopback)
}

func portIsFree(port int) bool {
	// A child forked meanwhile would hold the listener open until its exec.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	listener, err := net.Listen("tcp", address(port))
	return err == nil && listener.Close() == nil
}

func address(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }

// adopt makes a command end with the sandbox at the latest.
func (s *sandbox) adopt(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: s.group}
}

// start runs a server, and appends its output to the log of that name.
func (s *sandbox) start(name, program string, args, env []string) (*process, error) {
	p := &process{name: name, logPath: s.path(logsDir, name+".log"), done: make(chan struct{})}
	log, err := os.OpenFile(p.logPath, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	p.cmd = exec.Command(program, args...)
	p.cmd.Dir, p.cmd.Env = s.dir, append(os.Environ(), env...)
	p.cmd.Stdout, p.cmd.Stderr = log, log
	s.adopt(p.cmd)

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, fmt.Errorf("starting %s: the cluster is closed", name)
	}
	if err := p.cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting %s: %w", name, err)
	}
	s.processes = append(s.processes, p)
	go func() {
		_ = p.cmd.Wait() // The outcome is in ProcessState.
		close(p.done)
	}()
	return p, nil
}

type process struct {
	name    string
	logPath string
	cmd     *exec.Cmd
	done    chan struct{}
}

func (p *process) running() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // It fails only for a process that has ended.
	<-p.done
}

func (p *process) log() string {
	content, err := os.ReadFile(p.logPath)
	if err != nil {
		return err.Error()
	}
	return string(content)
}

// await polls until check passes. If the process ends first, or never gets there, the error quotes its log.
func (p *process) await(ctx context.Context, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	for {
		err := check(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-p.done:
			return fmt.Errorf("%s ended with %s; its log ends:\n%s", p.name, p.cmd.ProcessState, lastLines(p.log()))
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w: %w; its log ends:\n%s", p.name, ctx.Err(), err, lastLines(p.log()))
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func lastLines(text string) string {
	const count = 20
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}
