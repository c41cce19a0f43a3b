package delegation

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// The page changes the mode of Secrets, so it runs alone.
func TestThePullSecretsPageWorks(t *testing.T) {
	c := suite.Cluster(t)
	original := e2e.Get(t, c.Admin, e2e.Configuration()).Spec
	defer e2e.EditConfiguration(t, c, func(spec *api.HNCConfigurationSpec) { *spec = original })
	e2e.Create(t, c.Admin, e2e.Namespace("games"))

	follow(t, page(t, "docs/tasks/tenants/pull-secrets.md"), map[string]*cluster.User{"": adminOf(t, c, "games"), "operator": c.Admin})
	e2e.Await(t, c.Admin, &corev1.ServiceAccount{ObjectMeta: e2e.Meta("games-web", "web")}, func(account *corev1.ServiceAccount) error {
		return e2e.Equal(account.ImagePullSecrets, nil)
	})
}

// An add-on changes what the plugin prints for every tenant, so this runs alone too.
func TestTheAddonSecretsPageWorks(t *testing.T) {
	c := suite.Cluster(t)
	e2e.Create(t, c.Admin, e2e.Namespace("billing"))

	follow(t, page(t, "docs/tasks/platform/addon-secrets.md"), map[string]*cluster.User{"": c.Admin})
	e2e.Must(t, c.Admin.Delete(t.Context(), &api.Addon{ObjectMeta: e2e.Meta("", "agent")}))
	e2e.AwaitGone(t, c.Admin, e2e.Secret("billing", "agent-token", ""))
	e2e.Await(t, c.Admin, e2e.Configuration(), func(config *api.HNCConfiguration) error {
		return e2e.Equal(config.Annotations[api.AnnotationAddonKinds], "")
	})
}
