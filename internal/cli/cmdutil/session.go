// Package cmdutil is what the commands share: the connection, common flags, reads and writes, output and errors.
package cmdutil

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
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

// Default timeouts for one request.
const (
	requestTimeout = 5 * time.Second
	// ClusterTimeout is for commands that list the whole cluster, or call a webhook that does and may take 30 s.
	ClusterTimeout = time.Minute
)

// FieldManager names the plugin in the managedFields of what it creates and edits.
const FieldManager = "kubectl-hns"

// Session holds the streams and the connection flags of one run of the plugin.
type Session struct {
	*terminal.Console

	In io.Reader
	// Timeout bounds each request unless --request-timeout is given. A command may change it before it connects.
	Timeout time.Duration
	// Connected sets these three before it runs a command.
	Config    *rest.Config
	Client    client.Client
	Discovery discovery.CachedDiscoveryInterface

	connection *genericclioptions.ConfigFlags
	flags      *pflag.FlagSet
	// clusterWide is true if the running command refuses -n.
	clusterWide bool
}

// NewSession returns a session that is not connected yet.
func NewSession(streams genericiooptions.IOStreams) *Session {
	return &Session{
		Console:    terminal.NewConsole(streams.Out, streams.ErrOut),
		In:         streams.In,
		connection: genericclioptions.NewConfigFlags(true),
		Timeout:    requestTimeout,
	}
}

// AddFlags adds kubectl's connection flags to the root command.
func (s *Session) AddFlags(root *cobra.Command) {
	s.flags = root.PersistentFlags()
	s.connection.AddFlags(s.flags)
	s.flags.Lookup("request-timeout").Usage = "How long to wait for one request, such as 30s; 0 is no limit. Without this flag 5s, but 1m in doctor and for cluster-wide changes, and no limit in get"
	s.flags.Lookup("request-timeout").DefValue = ""
	CompleteFlag(root, "namespace", s.CompleteNamespaces())
}

// Connected returns a RunE that creates the clients and then calls run.
func (s *Session) Connected(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := s.connect(); err != nil {
			return err
		}
		return run(cmd.Context(), args)
	}
}

// MarkClusterWide gives a command the longer timeout and makes it refuse -n, which would seem to limit its effect.
func (s *Session) MarkClusterWide(cmd *cobra.Command, hint string) {
	AddFlagCheck(cmd, func() error {
		if s.flags.Changed("namespace") {
			return Usagef("'%s' acts on the whole cluster, so leave out -n; %s", cmd.Name(), hint)
		}
		s.clusterWide, s.Timeout = true, ClusterTimeout
		return nil
	})
}

// connect creates the clients. It sends no request.
func (s *Session) connect() (err error) {
	if s.Config, err = s.connection.ToRESTConfig(); err != nil {
		return err
	}
	if !s.flags.Changed("request-timeout") {
		s.Config.Timeout = s.Timeout
	}
	s.Config.QPS = -1
	s.Config.UserAgent = "kubectl-hns/" + version.String()
	s.Config.WarningHandlerWithContext = serverWarnings{rest.NewWarningWriter(s.Err, rest.WarningWriterOptions{Deduplicate: true})}

	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), apiextensionsv1.AddToScheme(scheme), api.AddToScheme(scheme)); err != nil {
		return err
	}
	if s.Client, err = client.New(s.Config, client.Options{Scheme: scheme, FieldOwner: FieldManager}); err != nil {
		return err
	}
	live, err := discovery.NewDiscoveryClientForConfig(s.Config)
	if err != nil {
		return err
	}
	// Cache in memory only. kubectl's cache on disk would miss a CRD that was just installed.
	s.Discovery = memory.NewMemCacheClient(live)
	return nil
}

// serverWarnings prints the server's warnings, except for requests made with WithoutWarnings.
type serverWarnings struct{ next rest.WarningHandler }

type mutedKey struct{}

// WithoutWarnings returns a context whose requests print no warnings from the server.
func WithoutWarnings(ctx context.Context) context.Context {
	return context.WithValue(ctx, mutedKey{}, true)
}

func (w serverWarnings) HandleWarningHeaderWithContext(ctx context.Context, code int, agent, text string) {
	if ctx.Value(mutedKey{}) == nil {
		w.next.HandleWarningHeader(code, agent, text)
	}
}

// Namespace returns the value of -n, or else the namespace of the kubeconfig's context.
func (s *Session) Namespace() (string, error) {
	name, _, err := s.connection.ToRawKubeConfigLoader().Namespace()
	if err != nil {
		return "", err
	}
	return name, CheckNamespaceNames(name)
}

// HintParent adds a remedy to a refusal that may come from looking for an anchor in the context's namespace.
func (s *Session) HintParent(err error) error {
	if apierrors.IsForbidden(err) && !s.flags.Changed("namespace") {
		return fmt.Errorf("%w; if the subnamespace has another parent, name that with -n", err)
	}
	return err
}

// Parent is Namespace for commands that write there. It refuses an empty -n, such as an unset shell variable
// gives, instead of falling back to the context.
func (s *Session) Parent() (string, error) {
	if s.flags.Changed("namespace") && *s.connection.Namespace == "" {
		return "", Usagef("parent must be set via --namespace or -n")
	}
	return s.Namespace()
}
