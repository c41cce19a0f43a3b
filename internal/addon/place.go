package addon

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// ErrPending says that a kind cannot be placed yet, but will be in a moment.
var ErrPending = errors.New("it is not being watched yet")

// Cluster is what placing depends on, besides the add-ons and the namespace.
type Cluster interface {
	tree.Nodes
	// Kind resolves a kind, or says why none of it can be placed.
	Kind(kind schema.GroupKind) (propagate.Kind, error)
	// Object returns what a namespace holds under a name, or nil.
	Object(kind propagate.Kind, namespace, name string) *propagate.Object
	// Writable reports whether the manager may write in a namespace: see WritableScope.
	Writable(namespace string) bool
}

// WritableScope admits the names where the manager may write. Those that are merely not included are among them.
func WritableScope(flags api.ManagerSettings) (tree.Scope, error) {
	settings, err := policy.Compile(api.ManagerSettings{ExcludedNamespaces: flags.ExcludedNamespaces, ExcludedNamespaceRegex: flags.ExcludedNamespaceRegex})
	return settings.Scope, err
}

// Resolve finds a kind as a manifest names it.
func Resolve(cluster Cluster, written schema.GroupVersionKind) (propagate.Kind, error) {
	kind, err := cluster.Kind(written.GroupKind())
	if err == nil && kind.Version != written.Version {
		err = fmt.Errorf("this cluster prefers %s for %s, and Espalier places only that version; write the object for it",
			kind.GroupVersionKind().GroupVersion(), kind.Name)
	}
	return kind, err
}

// Placement is all that add-ons do in one namespace.
type Placement struct {
	Supply propagate.Supply
	Labels map[string]Label
	// Targeting names the add-ons that are on and choose the namespace.
	Targeting []string
	Conflicts []Conflict
}

// Label is a namespace label's value, and the add-on that sets it.
type Label struct {
	Value, Addon string
}

// Conflict is something that an add-on claims and an older one keeps.
type Conflict struct {
	Addon, Message string
}

type claim struct {
	kind schema.GroupKind
	name string
}

func claimOf(kind propagate.Kind, name string) claim {
	return claim{kind.GroupVersionKind().GroupKind(), name}
}

// placer builds a Placement.
type placer struct {
	Placement

	set     Set
	to      *Candidate
	cluster Cluster
	holders map[claim]*Template
	// contested are the objects that a second template claimed.
	contested map[claim]bool
	// spared are objects that cannot be written now, and so stay as they are.
	spared map[claim]bool
}

// Place works out what the add-ons do in an existing namespace.
func (s Set) Place(lineage tree.Lineage, cluster Cluster) *Placement {
	placement := Placement{Supply: propagate.Supply{Mark: propagate.MarkAddon}}
	if len(s.addons) == 0 {
		return &placement
	}
	p := &placer{
		Placement: placement, set: s, to: Consider(lineage), cluster: cluster,
		holders: map[claim]*Template{}, contested: map[claim]bool{}, spared: map[claim]bool{},
	}
	for _, a := range s.addons {
		if a.On() {
			p.place(a)
		}
	}
	p.Supply.Keep = p.keep
	return &p.Placement
}

func (p *placer) place(a *Addon) {
	namespace, housed := p.to.Self().Name, a.HomeProblem(p.cluster) == nil
	var templates []*Template
	if housed && namespace == a.HomeName() && p.cluster.Writable(namespace) {
		templates = slices.DeleteFunc(slices.Clone(a.inHome), func(t *Template) bool { return t.is(propagate.ServiceAccounts()) && p.accountProvided(a) })
	}
	variables := a.VariablesIn(p.to.Lineage)
	switch {
	case a.Targets(p.to):
		p.Targeting = append(p.Targeting, a.Name)
		p.claimLabels(a, variables)
		templates = append(templates, a.inTargets...)
	case p.to.Halted():
		// The rights that it has still follow the spec, or they could outlive the home that they point to.
		if held := p.cluster.Object(propagate.RoleBindings(), namespace, a.RoleName()); held != nil && held.Origin == a.origin() {
			templates = slices.DeleteFunc(slices.Clone(a.inTargets), func(t *Template) bool { return !t.generated })
		}
	}
	// Bindings go last, when it is known whose Roles they would bind.
	for _, bindings := range []bool{false, true} {
		for _, template := range templates {
			if template.is(propagate.RoleBindings()) == bindings && (housed || !bindings && !template.generated) {
				p.claimObject(a, template, template.want(variables))
			}
		}
	}
}

// accountProvided reports whether the account is the user's own, or the same as an older add-on's.
func (p *placer) accountProvided(a *Addon) bool {
	kind := propagate.ServiceAccounts()
	if holder := p.holders[claimOf(kind, a.AccountName())]; holder != nil && holder.generated {
		return maps.Equal(holder.fixed.Body.GetAnnotations(), a.Spec.Home.ServiceAccount.Annotations)
	}
	held := p.cluster.Object(kind, a.HomeName(), a.AccountName())
	return held != nil && held.Source != nil
}

func (p *placer) claimObject(a *Addon, template *Template, want propagate.Want) {
	key := claim{template.Kind.GroupKind(), want.Name}
	if holder := p.holders[key]; holder != nil {
		p.lose(a, holder.addon, fmt.Sprintf("%s %q", template.Kind.Kind, want.Name))
		p.contested[key] = true
		return
	}
	p.holders[key] = template
	if template.is(propagate.RoleBindings()) && p.bindsLostRole(a, want.Body) {
		return
	}
	var err error
	switch want.Kind, err = Resolve(p.cluster, template.Kind); {
	case err == nil:
		p.Supply.Wants = append(p.Supply.Wants, want)
		return
	case errors.Is(err, ErrPending):
		p.Supply.Wait = fmt.Sprintf("the %s of add-on %q", template.Kind.Kind, a.Name)
	default:
		p.refuse(a, fmt.Sprintf("Could not write %s %q for add-on %q: %v", template.Kind.Kind, want.Name, a.Name, err))
	}
	p.spared[key] = true
}

// bindsLostRole reports whether a binding would grant an older add-on's Role, which its writer need not hold.
func (p *placer) bindsLostRole(a *Addon, binding *unstructured.Unstructured) bool {
	role, _, _ := unstructured.NestedStringMap(binding.Object, "roleRef")
	key := claimOf(propagate.Roles(), role["name"])
	return role["kind"] == propagate.Roles().Name && p.contested[key] && p.holders[key].addon != a.Name
}

// keep judges an add-on's object that is not wanted.
func (p *placer) keep(kind propagate.Kind, object *propagate.Object) bool {
	a := p.set.Find(object.Origin.Name)
	switch {
	case a == nil || !a.On():
		return false
	case p.spared[claimOf(kind, object.Name)]:
		return true
	case kind.GivesAccess() && (object.Name == a.RoleName() || object.Name == a.HomeRoleName()):
		return false
	case kind == propagate.ServiceAccounts() && object.Namespace == a.HomeName() && object.Name == a.AccountName():
		return false
	case kind == propagate.RoleBindings():
		return p.to.Halted() && a.HomeProblem(p.cluster) == nil
	}
	// A part of the spec that cannot be read may be the one that asks for it.
	return p.to.Halted() || len(a.Problems) > 0
}

func (a *Addon) origin() propagate.Origin {
	return propagate.Origin{Mark: propagate.MarkAddon, Name: a.Name}
}

func (p *Placement) refuse(a *Addon, message string) {
	p.Supply.Refused = append(p.Supply.Refused, propagate.Refusal{Origin: a.origin(), Message: message})
}

func (p *Placement) lose(a *Addon, holder, what string) {
	// Two of its own entries can come to one name, as $(NAMESPACE) and $(ROOT) do in a root.
	if holder != a.Name {
		p.Conflicts = append(p.Conflicts, Conflict{Addon: a.Name, Message: fmt.Sprintf("The older add-on %q keeps the %s; take it out of one of the two", holder, what)})
	}
}
