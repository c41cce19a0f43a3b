// Package parity holds the rules that exist twice: in Go, and as CEL in the chart, where they hold while the manager
// is down. Each test runs one table of cases against the Go rule and against what Helm really renders.
// The table for who is an operator needs real RBAC, so it is in test/e2e/core.
package parity

import (
	"io"
	"slices"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/espalier-k8s/espalier/internal/app"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/tree"
	"github.com/espalier-k8s/espalier/test/chart"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

const managerUser = "system:serviceaccount:hnc-system:hnc-controller-manager"

// install is the chart, rendered with some values.
type install struct {
	// settings are what the manager makes of the flags in its Deployment.
	settings tree.Settings
	webhooks map[string]webhook
	policies map[string]admissionv1.ValidatingAdmissionPolicySpec
}

// webhook has the fields that mutating and validating webhooks share.
type webhook = admissionv1.ValidatingWebhook

func render(t *testing.T, values string) install {
	t.Helper()
	objects, err := cluster.ReadObjects(chart.Manifest(t, values))
	e2e.Must(t, err)
	in := install{webhooks: map[string]webhook{}, policies: map[string]admissionv1.ValidatingAdmissionPolicySpec{}}
	for _, object := range objects {
		switch object.GetKind() {
		case "Deployment":
			options, err := app.Parse(decode[appsv1.Deployment](t, object.Object).Spec.Template.Spec.Containers[0].Args, io.Discard)
			e2e.Must(t, err)
			in.settings, err = policy.Compile(options.Settings)
			e2e.Must(t, err)
		case "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration":
			for _, hook := range decode[admissionv1.ValidatingWebhookConfiguration](t, object.Object).Webhooks {
				in.webhooks[hook.Name] = hook
			}
		case "ValidatingAdmissionPolicy":
			in.policies[object.GetName()] = decode[admissionv1.ValidatingAdmissionPolicy](t, object.Object).Spec
		}
	}
	return in
}

func decode[T any](t *testing.T, content map[string]any) (typed T) {
	t.Helper()
	e2e.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(content, &typed))
	return typed
}

// calls reports whether a request meets the match conditions of a webhook.
func (in install) calls(t *testing.T, name string, r request) bool {
	t.Helper()
	hook, found := in.webhooks[name]
	if !found {
		t.Fatalf("the chart has no webhook %s", name)
	}
	return newEvaluator(t, r, nil).meets(hook.MatchConditions)
}

// refuses reports whether a policy matches a request, and one of its validations fails. It covers both halves of a split policy.
func (in install) refuses(t *testing.T, name string, r request) bool {
	t.Helper()
	if _, found := in.policies[name]; !found {
		t.Fatalf("the chart has no policy %s", name)
	}
	return slices.ContainsFunc([]string{name, name + "-edits", name + "-deletion"}, func(part string) bool {
		spec, found := in.policies[part]
		e := newEvaluator(t, r, spec.Variables)
		return found && r.matches(t, spec.MatchConstraints) && e.meets(spec.MatchConditions) &&
			slices.ContainsFunc(spec.Validations, func(v admissionv1.Validation) bool { return !e.holds(v.Expression) })
	})
}
