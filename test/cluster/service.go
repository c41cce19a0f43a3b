package cluster

import (
	"io"
	"net"
	"slices"
	"sync"
)

// service forwards TCP as a Kubernetes Service does: each new connection goes to the next ready replica,
// and stays with it for as long as both ends keep it open.
type service struct {
	listener  *net.TCPListener
	endpoints func() []*Replica

	mu          sync.Mutex
	turn        int
	only        []*Replica
	connections map[net.Conn]*Replica
}

func newService(endpoints func() []*Replica) (*service, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(loopback)})
	if err != nil {
		return nil, err
	}
	s := &service{listener: listener, endpoints: endpoints, connections: map[net.Conn]*Replica{}}
	go func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			go s.forward(caller)
		}
	}()
	return s, nil
}

func (s *service) port() int { return int(s.listener.Addr().(*net.TCPAddr).AddrPort().Port()) }

func (s *service) close() { _ = s.listener.Close() }

func (s *service) forward(caller net.Conn) {
	defer caller.Close()
	replica := s.assign(caller)
	if replica == nil {
		return
	}
	defer s.release(caller)
	backend, err := net.Dial("tcp", replica.WebhookAddress())
	if err != nil {
		return
	}
	// Whichever side ends, closing the other passes that on.
	go func() {
		defer backend.Close()
		_, _ = io.Copy(backend, caller)
	}()
	_, _ = io.Copy(caller, backend)
}

func (s *service) assign(caller net.Conn) *Replica {
	ready := s.endpoints()
	s.mu.Lock()
	defer s.mu.Unlock()
	ready = slices.DeleteFunc(ready, s.shuns)
	if len(ready) == 0 {
		return nil
	}
	s.turn++
	s.connections[caller] = ready[s.turn%len(ready)]
	return s.connections[caller]
}

func (s *service) release(caller net.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.connections, caller)
}

func (s *service) shuns(r *Replica) bool { return len(s.only) > 0 && !slices.Contains(s.only, r) }

// RouteTo sends admission calls to these replicas only; with none, to all again. The API server reuses its
// connections, so this is how to choose who answers. It cuts those that lead elsewhere: call it between requests.
func (c *Cluster) RouteTo(replicas ...*Replica) {
	s := c.service
	s.mu.Lock()
	defer s.mu.Unlock()
	s.only = replicas
	for caller, replica := range s.connections {
		if s.shuns(replica) {
			_ = caller.Close()
		}
	}
}

// ServiceAddress is the host and port where the API server calls the webhooks.
func (c *Cluster) ServiceAddress() string { return c.service.listener.Addr().String() }
