package delegation

import (
	"net/http"
	"testing"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestClusterGuardrailsHoldInEveryTree(t *testing.T) {
	c := suite.Cluster(t)
	ana := e2e.NewTenant(t, c)
	older := e2e.Subnamespace(t, ana, ana.Root)

	e2e.Refused(t, e2e.Edit(t, c.Admin, e2e.Configuration(), func(config *api.HNCConfiguration) {
		config.Spec.Subnamespaces = &api.SubnamespaceRules{NamePattern: "("}
	}), http.StatusUnprocessableEntity, "namePattern")
	e2e.EditConfiguration(t, c, func(spec *api.HNCConfigurationSpec) {
		spec.Subnamespaces = &api.SubnamespaceRules{NamePattern: "$(ROOT)-.*", MaxDepth: new(int32(1))}
	})
	defer e2e.EditConfiguration(t, c, func(spec *api.HNCConfigurationSpec) { spec.Subnamespaces = nil })

	fails(t, ana.User, "create", "x"+ana.Root+"-a", "-n", ana.Root)("namePattern", "HNCConfiguration", ana.Root+"-.*")
	child := create(t, ana.User, ana.Root, "a")
	fails(t, ana.User, "create", child+"-b", "-n", child)("maxDepth is 1", "HNCConfiguration", "only direct children")
	e2e.Flush(t, c, ana.Root, older)
	e2e.Must(t, e2e.AnchorReady(e2e.Get(t, ana, e2e.Anchor(ana.Root, older))))
}

func TestADescendantCanOnlyTighten(t *testing.T) {
	_, ana := parallel(t)
	succeeds(t, ana.User, "set", ana.Root, "--name-pattern", "$(PARENT)-[a-z]+", "--max-depth", "2")
	team := create(t, ana.User, ana.Root, "team")

	succeeds(t, ana.User, "set", team, "--name-pattern", ".*", "--max-depth", "9")
	fails(t, ana.User, "create", team+"-1", "-n", team)("namePattern", `HierarchyConfiguration of "`+ana.Root+`"`, team+"-[a-z]+")
	dev := create(t, ana.User, team, "dev")
	fails(t, ana.User, "create", dev+"-x", "-n", dev)("maxDepth is 2", `HierarchyConfiguration of "`+ana.Root+`"`)

	succeeds(t, ana.User, "set", team, "--name-pattern", ".*-dev")
	fails(t, ana.User, "create", team+"-prod", "-n", team)("namePattern", `HierarchyConfiguration of "`+team+`"`)
	succeeds(t, ana.User, "set", team, "--name-pattern", "", "--max-depth", "-1")
	e2e.Must(t, e2e.Equal(e2e.Get(t, ana, e2e.Hierarchy(team)).Spec.Subnamespaces, nil))
	create(t, ana.User, team, "prod")

	fails(t, ana.User, "set", team, "--name-pattern", "a(")("namePattern")
}

func TestGuardrailsJudgeAllThatIsMovedOrAdopted(t *testing.T) {
	c, ana := parallel(t)
	strict, loose := create(t, ana.User, ana.Root, "strict"), create(t, ana.User, ana.Root, "loose")
	top := create(t, ana.User, loose, "top")
	leaf := create(t, ana.User, top, "leaf")
	full := e2e.Child(t, c, ana.Root)
	e2e.AwaitAdmin(t, ana.User, full)

	succeeds(t, ana.User, "set", strict, "--max-depth", "1")
	fails(t, ana.User, "move", top, "--to", strict)("maxDepth", leaf)
	succeeds(t, ana.User, "set", strict, "--max-depth", "2", "--name-pattern", ".*-top")
	fails(t, ana.User, "move", top, "--to", strict)("namePattern", leaf)
	fails(t, ana.User, "adopt", full, "-n", strict)("namePattern", full)
	succeeds(t, ana.User, "set", strict, "--name-pattern", ".*-(top|leaf)")
	succeeds(t, ana.User, "move", top, "--to", strict, "--wait")
	e2e.AwaitBelow(t, c, leaf, strict)
}

func TestRetainOutlivesAPrune(t *testing.T) {
	c, ana := parallel(t)
	name := create(t, ana.User, ana.Root, "db")
	data := e2e.ConfigMap(name, "data", "precious")
	e2e.Create(t, ana, data)
	retain := func(anchor *api.SubnamespaceAnchor) { anchor.Spec.DeletionPolicy = api.DeletionPolicyRetain }
	e2e.Refused(t, e2e.Edit(t, ana, e2e.Anchor(ana.Root, name), retain), http.StatusForbidden, "create namespaces")
	e2e.Must(t, e2e.Edit(t, c.Admin, e2e.Anchor(ana.Root, name), retain))

	e2e.Must(t, e2e.Contains(succeeds(t, ana.User, "delete", name, "-n", ana.Root, "--dry-run").Stdout, "No effect"))
	e2e.Must(t, e2e.Contains(succeeds(t, ana.User, "delete", name, "-n", ana.Root).Stderr, "Retain", "stays"))
	e2e.AwaitGone(t, ana, e2e.Anchor(ana.Root, name))
	e2e.Flush(t, c, ana.Root, name)
	e2e.Must(t, subnamespaceOf("")(e2e.Get(t, ana, e2e.Namespace(name))))
	e2e.Must(t, e2e.Equal(e2e.Get(t, ana, e2e.Hierarchy(name)).Spec.Parent, ana.Root))
	e2e.Must(t, e2e.Unchanged(t, c, data))
}
