package admission_test

import (
	"errors"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/admission"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

func TestConfiguration(t *testing.T) {
	write := func(before, after string) rule {
		return func(w *world) admission.Verdict {
			return admission.Configuration(w.facts(), parse[api.HNCConfiguration](w, before), parse[api.HNCConfiguration](w, after))
		}
	}
	resources := func(entries string) string { return "spec: {resources: [" + entries + "]}" }
	listFails := func(err error) func(*world) { return func(w *world) { w.listErr = err } }
	const secrets, unknown = "{resource: secrets}", "{resource: widgets}"
	turnOn, pair := write("{}", resources(secrets)), with(secret("a"), secret("b"))
	run(t, []testCase{
		{name: "deleted", ask: write("{}", ""), holds: []string{operator}, status: 403, code: api.RefusalUndeletable, message: "empty its spec"},
		{name: "same resources", ask: write(resources(unknown), resources(unknown)), reads: "none"},
		{name: "bad pattern", ask: write("", `spec: {subnamespaces: {namePattern: "("}}`), status: 422, message: "namePattern", reads: "none"},
		{name: "unknown kind", ask: write("{}", resources(secrets+","+unknown)), status: 422, message: "spec.resources[1]", reads: "read catalog"},
		{name: "a stored unknown kind", ask: write(resources(unknown), resources(secrets+","+unknown)), reads: "read catalog; list secrets"},
		{name: "a stored unknown kind, twice", ask: write(resources(unknown), resources(unknown+","+unknown)), status: 422, message: "spec.resources[1]"},
		{name: "collision", forest: "a b<a", setup: pair, ask: turnOn, status: 409, code: api.RefusalCollision, message: `Secret "x" from "a"`},
		{name: "collision in a terminating namespace", forest: "a b<a!", setup: pair, ask: turnOn},
		{name: "a collision that was there before", forest: "a b<a", setup: pair, ask: write(resources(secrets), resources("{resource: secrets, excludeNames: [z]}"))},
		{name: "turned off", forest: "a b<a", setup: pair, ask: write("{}", resources("{resource: secrets, mode: Ignore}")), reads: "read catalog"},
		{name: "not granted yet", setup: with(listFails(apierrors.NewForbidden(propagate.Secrets().GroupResource(), "", errors.New("no")))), ask: turnOn,
			warnings: []string{"collisions were not checked"}},
		{name: "a failed list", setup: with(listFails(errors.New("timeout"))), ask: turnOn, status: 500, message: "timeout"},
	})
}
