package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
	"github.com/espalier-k8s/espalier/internal/version"
)

// These hold unless --request-timeout is given.
const (
	requestTimeout = 5 * time.Second
	// clusterTimeout is for the commands that list whole clusters, or whose webhooks do and so may take 30 s.
	clusterTimeout = time.Minute
)

// session is what every command shares: the streams, the connection flags and, after connect, the clients.
type session struct {
	*terminal.Console

	in         io.Reader
	connection *genericclioptions.ConfigFlags
	flags      *pflag.FlagSet
	timeout    time.Duration
	// clusterWide is set while a command runs that refuses -n.
	clusterWide bool

	config    *rest.Config
	client    client.Client
	discovery discovery.CachedDiscoveryInterface
}

func newSession(streams genericiooptions.IOStreams) *session {
	return &session{
		Console:    terminal.NewConsole(streams.Out, streams.ErrOut),
		in:         streams.In,
		connection: genericclioptions.NewConfigFlags(true),
		timeout:    requestTimeout,
	}
}

func (s *session) addFlags(root *cobra.Command) {
	s.flags = root.PersistentFlags()
	s.connection.AddFlags(s.flags)
	s.flags.Lookup("request-timeout").Usage = "How long to wait for one request, such as 30s; 0 is no limit. Without this flag 5s, but 1m in doctor and for cluster-wide changes, and no limit in get"
	s.flags.Lookup("request-timeout").DefValue = ""
	s.completeNamespaceFlag(root, "namespace")
}

// connected makes a RunE that has the clients at hand.
func (s *session) connected(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := s.connect(); err != nil {
			return err
		}
		return run(cmd.Context(), args)
	}
}

// markClusterWide is for a command that changes the whole cluster. It refuses -n, which would seem to limit the change.
func (s *session) markClusterWide(cmd *cobra.Command, hint string) {
	checkFirst(cmd, func() error {
		if s.flags.Changed("namespace") {
			return usagef("'%s' acts on the whole cluster, so leave out -n; %s", cmd.Name(), hint)
		}
		s.clusterWide, s.timeout = true, clusterTimeout
		return nil
	})
}

// connect makes the clients. It sends no request.
func (s *session) connect() (err error) {
	if s.config, err = s.connection.ToRESTConfig(); err != nil {
		return err
	}
	if !s.flags.Changed("request-timeout") {
		s.config.Timeout = s.timeout
	}
	s.config.QPS = -1
	s.config.UserAgent = "kubectl-hns/" + version.String()
	s.config.WarningHandlerWithContext = serverWarnings{rest.NewWarningWriter(s.Err, rest.WarningWriterOptions{Deduplicate: true})}

	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), api.AddToScheme(scheme)); err != nil {
		return err
	}
	if s.client, err = client.New(s.config, client.Options{Scheme: scheme, FieldOwner: "kubectl-hns"}); err != nil {
		return err
	}
	live, err := discovery.NewDiscoveryClientForConfig(s.config)
	if err != nil {
		return err
	}
	// Not kubectl's cache on disk: a kind whose CRD has just arrived must be found.
	s.discovery = memory.NewMemCacheClient(live)
	return nil
}

// serverWarnings passes on the server's warnings, but for those to a request that is withoutWarnings.
type serverWarnings struct{ next rest.WarningHandler }

type mutedKey struct{}

func withoutWarnings(ctx context.Context) context.Context {
	return context.WithValue(ctx, mutedKey{}, true)
}

func (w serverWarnings) HandleWarningHeaderWithContext(ctx context.Context, code int, agent, text string) {
	if ctx.Value(mutedKey{}) == nil {
		w.next.HandleWarningHeader(code, agent, text)
	}
}

// namespace is the value of -n, or else the context's.
func (s *session) namespace() (string, error) {
	name, _, err := s.connection.ToRawKubeConfigLoader().Namespace()
	if err != nil {
		return "", err
	}
	return name, checkNamespaceNames(name)
}

// parent is namespace for the commands that write there. An empty -n, as from an unset shell variable,
// must not fall back to the context.
func (s *session) parent() (string, error) {
	if s.flags.Changed("namespace") && *s.connection.Namespace == "" {
		return "", usagef("parent must be set via --namespace or -n")
	}
	return s.namespace()
}

func checkNamespaceNames(names ...string) error {
	for _, name := range names {
		if causes := validation.IsDNS1123Label(name); len(causes) > 0 {
			return fmt.Errorf("%q is not a namespace name: %s", name, strings.Join(causes, "; "))
		}
	}
	return nil
}

// oneNamespace accepts one argument that can name a namespace.
func oneNamespace(cmd *cobra.Command, args []string) error {
	if err := argCount(1, 1)(cmd, args); err != nil {
		return err
	}
	return checkNamespaceNames(args...)
}

func completeFlag(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	utilruntime.Must(cmd.RegisterFlagCompletionFunc(flag, complete))
}
