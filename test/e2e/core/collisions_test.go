package core

import (
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// collision is a source in a root, and a user's object of the same name that the source does not reach yet.
type collision struct {
	root, holder string
	source, own  client.Object
}

// trigger is one way to bring a collision on.
type trigger struct {
	// arrange stores all but the last step, but for the user's own object.
	arrange func(t *testing.T, c *cluster.Cluster, x collision)
	pull    func(t *testing.T, user client.Client, x collision) error
}

func triggers() map[string]trigger {
	join := func(t *testing.T, c *cluster.Cluster, x collision) {
		e2e.Must(t, e2e.SetParent(t, c.Admin, x.holder, x.root))
		e2e.AwaitBelow(t, c, x.holder, x.root)
	}
	apart := func(t *testing.T, c *cluster.Cluster, x collision) { e2e.Create(t, c.Admin, x.source) }
	selecting := func(selector string) func(*testing.T, *cluster.Cluster, collision) {
		return func(t *testing.T, c *cluster.Cluster, x collision) {
			join(t, c, x)
			e2e.Create(t, c.Admin, annotated(x.source, api.AnnotationSelect, selector))
		}
	}
	return map[string]trigger{
		"new source": {join, func(t *testing.T, user client.Client, x collision) error {
			return user.Create(t.Context(), e2e.In(x.root, x.source))
		}},
		"wider selector": {selecting("env=prod"), func(t *testing.T, user client.Client, x collision) error {
			return removeAnnotation(t, user, x.source, api.AnnotationSelect)
		}},
		"namespace label": {selecting("env=prod"), func(t *testing.T, user client.Client, x collision) error {
			return setLabel(t, user, e2e.Namespace(x.holder), "env", "prod")
		}},
		"managed label": {selecting("team=cart"), func(t *testing.T, user client.Client, x collision) error {
			return declareLabels(t, user, x.root, "team", "cart")
		}},
		"new parent": {apart, func(t *testing.T, user client.Client, x collision) error {
			return e2e.SetParent(t, user, x.holder, x.root)
		}},
		"annotation": {apart, func(t *testing.T, user client.Client, x collision) error {
			return setAnnotation(t, user, e2e.Namespace(x.holder), api.AnnotationSubnamespaceOf, x.root)
		}},
	}
}

func TestUsersDataIsNeverOverwritten(t *testing.T) {
	t.Parallel()
	for name, trigger := range triggers() {
		for kind, build := range map[string]func(namespace, value string) client.Object{
			"ConfigMap": func(namespace, value string) client.Object { return e2e.ConfigMap(namespace, "clash", value) },
			"Secret":    func(namespace, value string) client.Object { return e2e.Secret(namespace, "clash", value) },
		} {
			t.Run(name+"/"+kind, func(t *testing.T) {
				c := parallel(t)
				x := collision{root: e2e.Root(t, c), holder: e2e.Root(t, c)}
				x.source, x.own = build(x.root, "theirs"), build(x.holder, "mine")
				e2e.Create(t, c.Admin, x.own)
				trigger.arrange(t, c, x)

				// Plain labels are never sent to admission, so that they work in an outage.
				if name != "namespace label" {
					e2e.EventuallyRefused(t, func() error { return trigger.pull(t, client.NewDryRunClient(c.Admin), x) }, 409, "would overwrite", x.holder)
				}
				e2e.Must(t, trigger.pull(t, e2e.Unchecked(t, c), x))
				e2e.AwaitProblem(t, c, x.holder, api.ConditionPropagationFailed, api.ReasonCollision, kind, "clash")
				e2e.Flush(t, c, x.root, x.holder)
				e2e.Must(t, e2e.Unchanged(t, c, x.own))

				e2e.Must(t, setLabel(t, c.Admin, x.own, "still", "mine"))
				e2e.Must(t, c.Admin.Delete(t.Context(), x.own))
				e2e.AwaitCopy(t, c, x.source, x.holder)
				e2e.Await(t, c.Admin, e2e.Hierarchy(x.holder), func(hc *api.HierarchyConfiguration) error {
					return e2e.Equal(meta.FindStatusCondition(hc.Status.Conditions, api.ConditionPropagationFailed), nil)
				})
			})
		}
	}
}

func TestAnchorsLabelThatWouldOverwriteIsRefused(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	sub := e2e.Subnamespace(t, tenant, tenant.Root)
	e2e.Create(t, tenant, e2e.Secret(sub, "clash", "mine"), annotated(e2e.Secret(tenant.Root, "clash", ""), api.AnnotationSelect, "team=cart"))
	e2e.EventuallyRefused(t, func() error {
		return e2e.Edit(t, tenant, e2e.Anchor(tenant.Root, sub), func(anchor *api.SubnamespaceAnchor) {
			anchor.Spec.Labels = entries("team", "cart")
		}, client.DryRunAll)
	}, 409, "would overwrite", sub)
}

func TestObjectThatRacesItsCopyIsNotLost(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	child := e2e.Child(t, c, root)
	var winners []*corev1.ConfigMap
	for len(winners) < 20 {
		own := e2e.ConfigMap(child, e2e.Name("race"), "mine")
		sourceCreated := make(chan error)
		go func() { sourceCreated <- c.Admin.Create(t.Context(), e2e.ConfigMap(root, own.Name, "theirs")) }()
		err := c.Admin.Create(t.Context(), own.DeepCopy())
		if err == nil {
			winners = append(winners, own)
		}
		if err := <-sourceCreated; err != nil {
			e2e.Refused(t, err, 409, "would overwrite")
		}
		e2e.Must(t, client.IgnoreAlreadyExists(err))
	}
	e2e.Flush(t, c, root, child)
	for _, own := range winners {
		stored := e2e.Get(t, c.Admin, own)
		e2e.Must(t, errors.Join(e2e.Holds("mine")(stored), e2e.Equal(stored.Labels, nil)))
	}
}

func TestCollisionsAreJudgedByTheDestinationsLabels(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	prod, dev := e2e.Child(t, c, root), e2e.Child(t, c, root)
	e2e.Must(t, errors.Join(setLabel(t, c.Admin, e2e.Namespace(prod), "env", "prod"), setLabel(t, c.Admin, e2e.Namespace(root), "env", "root")))
	e2e.Create(t, c.Admin, e2e.ConfigMap(prod, "clash", ""), e2e.ConfigMap(dev, "clash", ""))
	create := func(selector string) func() error {
		return func() error {
			return c.Admin.Create(t.Context(), annotated(e2e.ConfigMap(root, "clash", ""), api.AnnotationSelect, selector), client.DryRunAll)
		}
	}
	e2e.EventuallyRefused(t, create("!absent"), 409, "would overwrite", prod, dev)
	e2e.EventuallyRefused(t, create("env=prod"), 409, "would overwrite", prod)
	e2e.Must(t, create("env=root")())
}

func TestAncestorsPolicyDisplacesADescendants(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	child := e2e.Child(t, c, root)
	displaced, sources := policyKinds(child, "clash"), policyKinds(root, "clash")
	for i, source := range sources {
		evidence := e2e.Name("evidence")
		e2e.Create(t, c.Admin, annotated(displaced[i], "note", evidence))
		e2e.EventuallyRefused(t, func() error { return c.Admin.Create(t.Context(), e2e.In(root, source), client.DryRunAll) }, 409, "would overwrite")

		e2e.Create(t, e2e.Unchecked(t, c), source)
		e2e.Must(t, e2e.Equal(e2e.AwaitCopy(t, c, source, child).GetAnnotations(), nil))
		e2e.Eventually(t, "the displaced object in a log", func() error {
			for _, replica := range c.History() {
				if strings.Contains(replica.Log(), evidence) {
					return nil
				}
			}
			return errors.New("it is in none")
		})
	}
	awaitEvent(t, c, displaced[0], api.EventOverwritten, root)
}

func TestATenantCannotBlockPolicyByTakingItsName(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	sub := e2e.Subnamespace(t, tenant, tenant.Root)
	e2e.AwaitAdmin(t, tenant.User, sub)
	hers, source := role(sub, "auditor", "secrets"), role(tenant.Root, "auditor", "pods")
	hers.Finalizers = []string{pin}
	hers.Rules[0].Resources = []string{"pods"}
	e2e.Create(t, tenant, hers)
	e2e.Refused(t, c.Admin.Create(t.Context(), source), 409, api.AnnotationOverwrite)

	e2e.Create(t, c.Admin, annotated(source, api.AnnotationOverwrite, "true"))
	e2e.AwaitCopy(t, c, source, sub, func(placed *rbacv1.Role) error { return e2e.Equal(placed.Labels[api.LabelInheritedFrom], tenant.Root) })
	// Her managedFields entry still names the rules, and must not keep her from removing her finalizer.
	setFinalizers(t, tenant, hers)
	awaitEvent(t, c, hers, api.EventOverwritten, tenant.Root)
}

func TestUntouchedDefaultAccountIsNoCollision(t *testing.T) {
	c := parallel(t)
	root, untouched, touched := e2e.Root(t, c), e2e.Root(t, c), e2e.Root(t, c)
	account := func(namespace string) *corev1.ServiceAccount {
		return e2e.Await(t, c.Admin, &corev1.ServiceAccount{ObjectMeta: e2e.Meta(namespace, "default")})
	}
	for _, namespace := range []string{root, touched} {
		e2e.Must(t, e2e.Edit(t, c.Admin, account(namespace), func(stored *corev1.ServiceAccount) {
			stored.ImagePullSecrets = []corev1.LocalObjectReference{{Name: namespace}}
		}))
	}
	account(untouched)

	e2e.EventuallyRefused(t, func() error { return e2e.SetParent(t, client.NewDryRunClient(c.Admin), touched, root) }, 409, "would overwrite")
	e2e.Must(t, e2e.SetParent(t, c.Admin, untouched, root))
	e2e.Must(t, e2e.Equal(e2e.AwaitCopy(t, c, account(root), untouched).ImagePullSecrets, account(root).ImagePullSecrets))
}

func TestATenantsFinalizerCannotKeepABindingOut(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	sub := e2e.Subnamespace(t, tenant, tenant.Root)
	e2e.AwaitAdmin(t, tenant.User, sub)
	hers, source := e2e.Binding(sub, "audit", "view", "friend"), e2e.Binding(tenant.Root, "audit", "edit", "auditor")
	hers.Finalizers = []string{pin}
	e2e.Create(t, tenant, hers)
	e2e.Create(t, c.Admin, annotated(source, api.AnnotationOverwrite, "true"))
	e2e.Must(t, e2e.Equal(e2e.AwaitCopy(t, c, source, sub).RoleRef.Name, "edit"))
	e2e.AwaitHealthy(t, c, sub)
}
