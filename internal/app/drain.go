package app

import (
	"errors"
	"net/http"
	"sync/atomic"

	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

// drainingServer is a webhook server that can send its callers elsewhere before it stops.
type drainingServer struct {
	webhook.Server
	draining atomic.Bool
}

// Register serves hook. An API server keeps using its open connections to a pod that has left the Service, so during a drain each
// answer closes its connection.
func (s *drainingServer) Register(path string, hook http.Handler) {
	s.Server.Register(path, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.draining.Load() {
			w.Header().Set("Connection", "close")
		}
		hook.ServeHTTP(w, r)
	}))
}

func (s *drainingServer) staying(*http.Request) error {
	if s.draining.Load() {
		return errors.New("this replica is stopping")
	}
	return nil
}
