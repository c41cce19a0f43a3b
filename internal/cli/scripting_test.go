package cli

import (
	"strings"
	"testing"
)

func TestABadScriptLineIsRefusedBeforeAnyRequest(t *testing.T) {
	for line, want := range map[string]string{
		"apply":                              "either -f or -k",
		"apply -f a -k b":                    "either -f or -k",
		"apply -f a --timeout 0":             "--timeout must be more than 0",
		"apply -f no-such.yaml":              "does not exist\nNothing was applied",
		"apply -f a --namespace=":            "parent must be set",
		"delete":                             "not enough arguments",
		"delete cart Bad":                    `"Bad" is not a namespace name`,
		"delete --selector=":                 "an empty selector would match every subnamespace",
		"delete -l a=(":                      `invalid argument "a=("`,
		"delete -l a=b -l c=d":               "give one selector",
		"delete cart -l a=b":                 "either names or -l",
		"delete cart --timeout 5s":           "--timeout bounds --wait",
		"get pods pod/web":                   `"pods" is not TYPE/NAME`,
		"get pods,svc/web":                   "is not TYPE/NAME",
		"get pod/":                           "is not TYPE/NAME",
		"get pods, services":                 "has an empty type",
		"get pods --show-origin -o json":     "leave out -o",
		"access --user=":                     "give a name",
		"access --user a --serviceaccount b": "either --user or --serviceaccount",
		"access --serviceaccount a:":         "use NAMESPACE:NAME",
		"access Shop":                        "is not a namespace name",
	} {
		if status, stdout, stderr := runOffline(t, line); status != 1 || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("%q: exit %d, stdout %q, stderr %q; want 1 and %q", line, status, stdout, stderr, want)
		}
	}
}
