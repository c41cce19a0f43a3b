package admission_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

func TestAddonSources(t *testing.T) {
	const reads = "get secrets h x"
	copying := func(home, more string) string {
		return everywhere("home: {namespace: " + home + "}, copyFromHome: [{kind: Secret, name: x}], " + more)
	}
	token := func(w *world) {
		w.secrets.Add(propagate.Copier{}.Summarize(propagate.Secrets(), body(propagate.Secrets(), "h", corev1.ServiceAccountNameKey, "default")))
	}
	create, may, source := writeAddon("", copying("h", "")), []string{escalate, reads}, with(secret("h"))
	run(t, []testCase{
		{name: "may read and create", forest: "a h", setup: source, ask: create, holds: []string{reads, "create secrets"}},
		{name: "may not create", forest: "a h", setup: source, ask: create, holds: []string{reads}, status: 403, code: api.RefusalEscalation, message: "create secrets"},
		{name: "escalate is not enough", forest: "a h", setup: with(token), ask: create, holds: []string{escalate}, status: 403, code: api.RefusalEscalation,
			message: `get secrets "x" in h (spec.copyFromHome[0])`, reads: "read catalog; ancestry h; may " + escalate + "; may " + reads},
		{name: "another home", forest: "h g", ask: writeAddon(copying("h", ""), copying("g", "")), holds: may, status: 403, code: api.RefusalEscalation, message: `"x" in g`},
		{name: "enabling", forest: "h", ask: writeAddon(copying("h", "enabled: false"), copying("h", "")), holds: []string{escalate}, status: 403, code: api.RefusalEscalation},
		{name: "disabling", forest: "h", ask: writeAddon(copying("h", ""), copying("h", "enabled: false")), reads: "none"},
		{name: "missing", forest: "a h", ask: create, holds: may, warnings: []string{"does not exist"}},
		{name: "a token", forest: "a h", setup: with(token), ask: create, holds: may, status: 422, message: "holds a ServiceAccount's token"},
		{name: "a token in a new home", forest: "g h", setup: with(token), ask: writeAddon(copying("g", ""), copying("h", "")), holds: may, status: 422},
		{name: "it has become a token", forest: "h", setup: with(token), ask: writeAddon(copying("h", ""), copying("h", "namespaceLabels: {k: v}")), holds: may,
			warnings: []string{"is never copied"}},
		{name: "a target's own", forest: "a h", setup: with(secret("h"), secret("a")), ask: create, holds: may, status: 409, code: api.RefusalCollision, message: `the one in "a"`},
	})
}
