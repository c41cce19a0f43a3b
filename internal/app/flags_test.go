package app

import (
	"errors"
	"flag"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

func TestEveryFlagOfHNCIsAccepted(t *testing.T) {
	o, err := Parse(strings.Fields(`--namespace=platform -excluded-namespace kube-system --excluded-namespace=kube-public
		--included-namespace-regex=team-.* --managed-namespace-label=a{1,2} --managed-namespace-annotation=b
		--unpropagated-annotation=c --unpropagated-label=d --nopropagation-label=cattle.io/creator=norman
		--enable-hrq --hrq-sync-interval=0 --webhook-server-port=9443 --no-webhooks=false --webhooks-only
		--enable-internal-cert-management --cert-restart-on-secret-refresh --metrics-addr=:8080 --health-probe-bind-address=:8081
		--max-reconciles 10 --apiserver-qps-throttle=50 --enable-leader-election --leader-election-id=lease
		--enable-stackdriver=false --suppress-object-tags --debug-logs --enable-test-log --kubeconfig=config`), io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(api.ManagerSettings{
		ExcludedNamespaces:          []string{"kube-system", "kube-public", "platform"},
		IncludedNamespaceRegex:      "team-.*",
		ManagedNamespaceLabels:      []string{"a{1,2}"},
		ManagedNamespaceAnnotations: []string{"b"},
		UnpropagatedAnnotations:     []string{"c"},
		UnpropagatedLabels:          []string{"d"},
		NoPropagationLabels:         []string{"cattle.io/creator=norman"},
	}, o.Settings); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{
		"apiserver-qps-throttle", "cert-restart-on-secret-refresh", "enable-stackdriver", "enable-test-log", "max-reconciles", "suppress-object-tags",
	}, slices.Sorted(maps.Keys(o.deprecated))); diff != "" {
		t.Error(diff)
	}
}

func TestDefaultsNeedNoTuning(t *testing.T) {
	o, err := Parse(nil, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	if !o.LeaderElection || !o.EnableHRQ || !o.Certificates.Internal || len(o.deprecated) > 0 {
		t.Errorf("got %+v", o)
	}
}

func TestFlagsThatCannotWorkAreRefused(t *testing.T) {
	for args, want := range map[string]string{
		"--exclude-namespace=a":                                         "not defined: -exclude-namespace",
		"--enable-hrq false --excluded-namespace=a":                     `unexpected argument "false"`,
		"--excluded-namespace=a,b":                                      "repeat the flag",
		"--namespace=":                                                  "--namespace",
		"--service-account=system:serviceaccount:a:b":                   "bare name",
		"--no-webhooks --webhooks-only":                                 "nothing to run",
		"--webhook-server-port=0":                                       "not a port",
		"--leader-election-lease-duration=1s":                           "at least 3s",
		"--shutdown-delay=-1s":                                          "negative",
		"--cert-secret-name=hnc-system/tls":                             "bare name",
		"--inject-ca=false":                                             "nobody would trust",
		"--ca-overlap=0":                                                "--ca-overlap",
		"--cert-duration=0":                                             "--cert-duration",
		"--cert-renew-before=1s":                                        "no time to publish",
		"--cert-renew-before=-1h":                                       "no time to publish",
		"--cert-duration=20s --cert-renew-before=20s":                   "as soon as it is issued",
		"--ca-duration=1h":                                              "outlive its CA",
		"--cert-duration=1h":                                            "",
		"--cert-secret-name=tls --cert-duration=0":                      "",
		"--cert-dir=/certs --inject-ca=false":                           "",
		"--enable-internal-cert-management=false --inject-ca=false":     "",
		"--cert-duration=20s --ca-duration=30s --cert-renew-before=12s": "",
	} {
		_, err := Parse(strings.Fields(args), io.Discard)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}

func TestHelpListsTheFlags(t *testing.T) {
	var usage strings.Builder
	if _, err := Parse([]string{"--help"}, &usage); !errors.Is(err, flag.ErrHelp) || !strings.Contains(usage.String(), "-cert-secret-name") {
		t.Errorf("got %v and %q", err, &usage)
	}
}
