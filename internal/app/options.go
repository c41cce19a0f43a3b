// Package app holds the manager's options, and wires its parts together.
package app

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/certs"
)

// minLeaseDuration leaves room for several renewals, given that a Lease counts in whole seconds.
const minLeaseDuration = 3 * time.Second

// Options are the manager's flags.
type Options struct {
	Namespace      string
	ServiceAccount string
	Kubeconfig     string

	Settings        api.ManagerSettings
	RestoreGrace    time.Duration
	EnableHRQ       bool
	HRQSyncInterval time.Duration

	NoWebhooks    bool
	WebhooksOnly  bool
	WebhookHost   string
	WebhookPort   int
	Certificates  certs.Options
	ShutdownDelay time.Duration

	LeaderElection   bool
	LeaderElectionID string
	LeaseDuration    time.Duration

	MetricsAddress string
	NamespaceInfo  bool
	ProbeAddress   string
	PprofAddress   string
	DebugLogs      bool

	// deprecated maps each given flag that no longer does anything to the reason.
	deprecated map[string]string
}

// Parse reads and checks a command line. For --help it writes the usage, and returns flag.ErrHelp.
func Parse(args []string, usage io.Writer) (*Options, error) {
	o := &Options{}
	flags := o.FlagSet()
	flags.SetOutput(io.Discard)
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		flags.SetOutput(usage)
		flags.Usage()
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("%w; --help lists the flags", err)
	case flags.NArg() > 0:
		// The flag package stops at the first argument, and would silently ignore any exclusions after it.
		return nil, fmt.Errorf("unexpected argument %q; write each flag as --name=value", flags.Arg(0))
	}
	if !slices.Contains(o.Settings.ExcludedNamespaces, o.Namespace) {
		o.Settings.ExcludedNamespaces = append(o.Settings.ExcludedNamespaces, o.Namespace)
	}
	return o, o.validate()
}

func (o *Options) validate() error {
	if err := namespaceName("--namespace", o.Namespace); err != nil {
		return err
	}
	for _, name := range o.Settings.ExcludedNamespaces {
		if err := namespaceName("--excluded-namespace", name); err != nil {
			return fmt.Errorf("%w; repeat the flag for each name, or use --excluded-namespace-regex", err)
		}
	}
	switch {
	case len(validation.IsDNS1123Subdomain(o.ServiceAccount)) > 0:
		return fmt.Errorf("--service-account=%q is not a ServiceAccount's name; give the bare name, such as hnc-controller-manager", o.ServiceAccount)
	case o.NoWebhooks && o.WebhooksOnly:
		return errors.New("--no-webhooks and --webhooks-only together leave nothing to run; drop one of them")
	case o.WebhookPort < 1 || o.WebhookPort > 65535:
		return fmt.Errorf("--webhook-server-port=%d is not a port; use 1 to 65535", o.WebhookPort)
	case o.LeaseDuration < minLeaseDuration:
		return fmt.Errorf("--leader-election-lease-duration=%s is too short to renew; use at least %s", o.LeaseDuration, minLeaseDuration)
	case min(o.RestoreGrace, o.HRQSyncInterval, o.ShutdownDelay) < 0:
		return errors.New("--restore-grace, --hrq-sync-interval and --shutdown-delay must not be negative; 0 turns each off")
	}
	return o.Certificates.Validate()
}

// renewDeadline is how long a leader keeps working while it cannot renew. It ends well before another replica may take over.
func (o *Options) renewDeadline() time.Duration { return o.LeaseDuration * 2 / 3 }

func namespaceName(flagName, name string) error {
	if problems := validation.IsDNS1123Label(name); len(problems) > 0 {
		return fmt.Errorf("%s=%q is not a namespace's name: %s", flagName, name, strings.Join(problems, ", "))
	}
	return nil
}
