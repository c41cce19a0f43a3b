package app

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

func TestDrainAnswersButClosesConnections(t *testing.T) {
	server := &drainingServer{Server: webhook.NewServer(webhook.Options{})}
	server.Register("/hook", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusAccepted) }))
	listener := httptest.NewServer(server.WebhookMux())
	defer listener.Close()
	for _, draining := range []bool{false, true} {
		server.draining.Store(draining)
		answer, err := listener.Client().Get(listener.URL + "/hook")
		if err != nil {
			t.Fatal(err)
		}
		answer.Body.Close()
		if unready := server.staying(nil) != nil; answer.StatusCode != http.StatusAccepted || answer.Close != draining || unready != draining {
			t.Errorf("draining=%t: got %s, closing=%t, unready=%t", draining, answer.Status, answer.Close, unready)
		}
	}
}
