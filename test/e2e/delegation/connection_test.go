package delegation

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// behindProxy is the user behind a proxy on loopback, where handle decides what reaches the API server.
func behindProxy(t *testing.T, user *cluster.User, handle func(w http.ResponseWriter, r *http.Request, server http.Handler)) *cluster.User {
	t.Helper()
	target, err := url.Parse(user.Config.Host)
	e2e.Must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(user.Config)
	e2e.Must(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, proxy) }))
	t.Cleanup(server.Close)
	proxied := &cluster.User{Kubeconfig: t.TempDir() + "/kubeconfig"}
	e2e.Must(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"proxy": {Server: server.URL}},
		Contexts:       map[string]*clientcmdapi.Context{"proxy": {Cluster: "proxy"}},
		CurrentContext: "proxy",
	}, proxied.Kubeconfig))
	return proxied
}

// A client tells the server its limit for each request, so no test has to sit one out.
func TestEachCommandHasItsRequestTimeout(t *testing.T) {
	c, ana := parallel(t)
	for _, test := range []struct{ line, request, want string }{
		{"describe " + ana.Root, api.ResourceHierarchies, "5s"},
		{"config set-resource secrets", api.ResourceConfigurations, "1m0s"},
		{"config set-resource secrets --request-timeout=40s", api.ResourceConfigurations, "40s"},
		{"get svc -w -n " + ana.Root, "watch=true", ""},
	} {
		ctx, interrupt := context.WithCancel(t.Context())
		var limit atomic.Value
		user := behindProxy(t, c.Admin, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if !strings.Contains(r.RequestURI, test.request) {
				server.ServeHTTP(w, r)
				return
			}
			limit.Store(r.URL.Query().Get("timeout"))
			interrupt()
			w.WriteHeader(http.StatusServiceUnavailable)
		})
		result := runLine(ctx, append(strings.Fields(test.line), "--kubeconfig="+user.Kubeconfig))
		interrupt()
		if got := limit.Load(); got != test.want {
			t.Errorf("%s: the limit is %q, want %q\n%s", test.line, got, test.want, result.Stderr)
		}
	}
}

func TestAnInterruptedDeleteLeavesTheNamespaceClosed(t *testing.T) {
	_, ana := parallel(t)
	name := create(t, ana.User, ana.Root, "cart")
	// The interrupt comes after the first write is made but before its answer, or else ahead of the deletion.
	for _, method := range []string{http.MethodPatch, http.MethodDelete} {
		ctx, interrupt := context.WithCancel(t.Context())
		user := behindProxy(t, ana.User, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if r.Method != method || ctx.Err() != nil {
				server.ServeHTTP(w, r)
				return
			}
			if method == http.MethodPatch {
				server.ServeHTTP(httptest.NewRecorder(), r)
			}
			interrupt()
			w.WriteHeader(http.StatusServiceUnavailable)
		})
		result := hns(ctx, user, "delete", name, "-n", ana.Root, "-a")
		e2e.Must(t, errors.Join(e2e.Equal(result.ExitCode, 1), e2e.Equal(ctx.Err() != nil, true)))
		interrupt()
		e2e.Must(t, e2e.Equal(e2e.Get(t, ana, e2e.Hierarchy(name)).Spec.AllowCascadingDeletion, false))
	}
}

func TestWaitOutlastsAFailingServerButNotARefusal(t *testing.T) {
	_, ana := parallel(t)
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
	}
	cutShort := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		_, _ = io.WriteString(w, "{")
	}
	// failing answers the first polls in place of the server.
	failing := func(answers ...http.HandlerFunc) *cluster.User {
		var polls atomic.Int64
		return behindProxy(t, ana.User, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if r.Method == http.MethodGet && strings.Contains(r.URL.Path, api.ResourceAnchors+"/") {
				if i := int(polls.Add(1)) - 1; i < len(answers) {
					server = answers[i]
				}
			}
			server.ServeHTTP(w, r)
		})
	}
	name := ana.Root + "-a"
	succeeds(t, failing(status(http.StatusServiceUnavailable), status(http.StatusTooManyRequests), cutShort), "create", name, "-n", ana.Root, "--wait")
	e2e.Must(t, e2e.AnchorReady(e2e.Get(t, ana, e2e.Anchor(ana.Root, name))))
	fails(t, failing(status(http.StatusForbidden)), "create", ana.Root+"-b", "-n", ana.Root, "--wait")(api.ResourceAnchors)
}
