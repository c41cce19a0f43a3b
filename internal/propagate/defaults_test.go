package propagate_test

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/espalier-k8s/espalier/internal/propagate"
)

func addonObject(t *testing.T, spec, writtenFields string) *unstructured.Unstructured {
	t.Helper()
	managedFields := ""
	if writtenFields != "" {
		managedFields = fmt.Sprintf(", managedFields: [{manager: espalier, fieldsV1: {f:spec: %s}}]", writtenFields)
	}
	body := &unstructured.Unstructured{}
	if err := yaml.Unmarshal(fmt.Appendf(nil, "{metadata: {name: x, labels: {hnc.x-k8s.io/addon: a}%s}, spec: %s}", managedFields, spec), &body.Object); err != nil {
		t.Fatal(err)
	}
	return body
}

func widgets() propagate.Kind {
	return propagate.Kind{Group: "example.com", Version: "v1", Resource: "widgets", Name: "Widget"}
}

func TestOneExampleTellsWhatOtherNamespacesStore(t *testing.T) {
	defaults := propagate.Copier{}.LearnDefaults(widgets(),
		addonObject(t, "{ports: [{port: 80, for: a}], cpu: 1000m, none: [], in: a}", ""),
		addonObject(t, "{ports: [{port: 80, for: a, protocol: TCP}], cpu: '1', mode: null, in: a}", ""))
	wanted := addonObject(t, "{ports: [{port: 80, for: b}], cpu: 1000m, none: [], in: b}", "")
	for stored, current := range map[string]bool{
		"{ports: [{port: 80, for: b, protocol: TCP}], cpu: '1', mode: null, in: b}":            true,
		"{ports: [{port: 80, for: a, protocol: TCP}], cpu: '1', mode: null, in: b}":            false,
		"{ports: [{port: 80, for: b, protocol: TCP}], cpu: '1', mode: null, in: a}":            false,
		"{ports: [{port: 80, for: b, protocol: UDP}], cpu: '1', mode: null, in: b}":            false,
		"{ports: [{port: 80, for: b, protocol: TCP}], cpu: '1', mode: null, in: b, more: one}": false,
		"{ports: [], cpu: '1', mode: null, in: b}":                                             false,
	} {
		if got := defaults.Digest(wanted) == (propagate.Copier{}).Summarize(widgets(), addonObject(t, stored, "")).Digest; got != current {
			t.Errorf("%s counts as current: %v", stored, got)
		}
	}
}

func TestADigestLeavesOutWhatNoClientWrote(t *testing.T) {
	wanted := propagate.DigestOf(addonObject(t, "{size: 1, empty: {}}", ""))
	for _, c := range []struct {
		name, spec, written string
		current, foreign    bool
	}{
		{"as sent", "{size: 1, empty: {}}", "{f:size: {}}", true, false},
		{"with an address from the API server", "{size: 1, empty: {}, address: ten}", "{f:size: {}}", true, true},
		{"with a field that a client wrote", "{size: 1, empty: {}, address: ten}", "{f:size: {}, f:address: {}}", false, false},
		{"with a field in a map that is written whole", "{size: 1, empty: {}, address: ten}", "{}", false, false},
		{"with no managedFields", "{size: 1, empty: {}, address: ten}", "", false, false},
		{"with another value", "{size: 2, empty: {}, address: ten}", "{f:size: {}}", false, true},
	} {
		got := propagate.Copier{}.Summarize(widgets(), addonObject(t, c.spec, c.written))
		if (got.Digest == wanted) != c.current || got.HasForeignFields != c.foreign {
			t.Errorf("%s: current is %v, and HasForeignFields %v", c.name, got.Digest == wanted, got.HasForeignFields)
		}
	}
}
