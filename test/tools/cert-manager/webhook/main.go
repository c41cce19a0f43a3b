// Command webhook serves cert-manager's admission chain as localhost. It reads KUBECONFIG.
package main

import (
	"context"
	"crypto/tls"
	"flag"
	"os"
	"regexp"
	"testing"

	"github.com/cert-manager/cert-manager/pkg/webhook/admission"
	"github.com/cert-manager/cert-manager/pkg/webhook/server"
	helper "github.com/cert-manager/cert-manager/test/webhook"
	"golang.org/x/sync/errgroup"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

func main() {
	port := flag.Int("secure-port", 0, "the port to serve on")
	flag.Parse()
	args := []string{
		"--kubeconfig=" + os.Getenv("KUBECONFIG"),
		"--dynamic-serving-ca-secret-namespace=cert-manager",
		"--dynamic-serving-ca-secret-name=cert-manager-webhook-ca",
		"--dynamic-serving-dns-names=localhost",
	}
	// The only public constructor of the chain is a test helper, so it needs a testing.T.
	testing.Main(regexp.MatchString, []testing.InternalTest{{Name: "webhook", F: func(t *testing.T) {
		// The helper would listen on every interface. This option never returns, so it does not get that far.
		helper.StartWebhookServer(t, args, func(s *server.Server) { klog.Exit(serveOnLoopback(t.Context(), s, *port)) })
	}}}, nil, nil)
}

func serveOnLoopback(ctx context.Context, s *server.Server, port int) error {
	listener := webhook.NewServer(webhook.Options{Host: "127.0.0.1", Port: port, TLSOpts: []func(*tls.Config){
		func(config *tls.Config) { config.GetCertificate = s.CertificateSource.GetCertificate },
	}})
	listener.Register("/mutate", admission.NewCustomMutationWebhook(s.MutationWebhook))
	listener.Register("/validate", admission.NewCustomValidationWebhook(s.ResourceScheme, s.ValidationWebhook))
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.CertificateSource.Start(ctx) })
	group.Go(func() error { return listener.Start(ctx) })
	return group.Wait()
}
