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

// Cluster is what Place needs to know, besides the add-ons and the namespace.
type Cluster interface {
	tree.Nodes
	// Kind resolves a kind, or returns why its objects cannot be placed.
	Kind(kind schema.GroupKind) (propagate.Kind, error)
	// Object returns the summary of an object, or nil.
	Object(kind propagate.Kind, namespace, name string) *propagate.Object
	// Writable reports whether the manager may write in a namespace: see WritableScope.
	Writable(namespace string) bool
}

// WritableScope admits the namespaces where the manager may write: all that are not excluded, even unmanaged ones.
func WritableScope(flags api.ManagerSettings) (tree.Scope, error) {
	settings, err := policy.Compile(api.ManagerSettings{ExcludedNamespaces: flags.ExcludedNamespaces, ExcludedNamespaceRegex: flags.ExcludedNamespaceRegex})
	return settings.Scope, err
}

// Resolve finds the kind that a manifest names, and requires its preferred version.
func Resolve(cluster Cluster, written schema.GroupVersionKind) (propagate.Kind, error) {
	kind, err := cluster.Kind(written.GroupKind())
	if err == nil && kind.Version != written.Version {
		err = fmt.Errorf("this cluster prefers %s for %s, and Espalier places only that version; write the object for it",
			kind.GroupVersionKind().GroupVersion(), kind.Name)
	}
	return kind, err
}

// Outline is what add-ons do in one namespace, apart from their objects.
type Outline struct {
	Labels map[string]Label
	// Targeting names the add-ons that are enabled and select the namespace.
	Targeting []string
	Conflicts []Conflict
}

// Placement is all that add-ons do in one namespace.
type Placement struct {
	Outline

	Supply propagate.Supply
}

// Collisions lists the user's own objects that the placement would overwrite in its namespace. From names the add-on.
func (p *Placement) Collisions(namespace string, cluster Cluster) (found []propagate.Collision) {
	for _, want := range p.Supply.Wants {
		existing := cluster.Object(want.Kind, namespace, want.Name)
		if existing != nil && existing.Source != nil && !existing.Untouched(want.Kind) {
			found = append(found, propagate.Collision{Kind: want.Kind, Name: want.Name, In: namespace, From: want.Origin.Name, Overwrite: want.Overwrite})
		}
	}
	return found
}

// Label is a namespace label's value, and the add-on that sets it.
type Label struct {
	Value, Addon string
}

// Conflict is an object or a label that an add-on does not get, because an older one wants it too.
type Conflict struct {
	Addon, Message string
}

type objectID struct {
	kind schema.GroupKind
	name string
}

func idOf(kind propagate.Kind, name string) objectID { return objectID{kind.GroupKind(), name} }

// placer builds a Placement.
type placer struct {
	Placement

	set     Set
	to      *Candidate
	cluster Cluster
	// render is false if the caller needs only the Outline.
	render bool
	// owners has the first template that wanted each object.
	owners map[objectID]*Template
	// contested are the objects that a second template wanted too.
	contested map[objectID]bool
	// unwritable are the objects that cannot be written now, and so must stay as they are.
	unwritable map[objectID]bool
}

// Place works out what the add-ons do in an existing namespace.
func (s Set) Place(lineage tree.Lineage, cluster Cluster) *Placement {
	return s.place(lineage, cluster, true)
}

// Outline is much cheaper than Place, because it renders no object.
func (s Set) Outline(lineage tree.Lineage, cluster Cluster) Outline {
	return s.place(lineage, cluster, false).Outline
}

func (s Set) place(lineage tree.Lineage, cluster Cluster, render bool) *Placement {
	placement := Placement{Supply: propagate.Supply{Mark: propagate.MarkAddon}, Outline: Outline{Labels: map[string]Label{}}}
	if len(s.addons) == 0 {
		return &placement
	}
	p := &placer{
		Placement: placement, set: s, to: Consider(lineage), cluster: cluster, render: render,
		owners: map[objectID]*Template{}, contested: map[objectID]bool{}, unwritable: map[objectID]bool{},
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
	namespace, homeUsable := p.to.Self().Name, a.HomeProblem(p.cluster) == nil
	var templates []*Template
	if homeUsable && namespace == a.HomeName() && p.cluster.Writable(namespace) {
		templates = slices.DeleteFunc(slices.Clone(a.inHome), func(t *Template) bool { return t.is(propagate.ServiceAccounts()) && p.accountProvided(a) })
	}
	variables := a.VariablesIn(p.to.Lineage)
	switch {
	case a.Targets(p.to):
		p.Targeting = append(p.Targeting, a.Name)
		p.addLabels(a, p.to.Lineage)
		templates = append(templates, a.inTargets...)
		// The home has the sources themselves.
		if namespace != a.HomeName() {
			for _, c := range a.Copies {
				p.addCopy(a, c)
			}
		}
	case p.to.Halted():
		// Keep an existing Role and RoleBinding up to date, so that they never grant rights to a former home.
		if existing := p.cluster.Object(propagate.RoleBindings(), namespace, a.RoleName()); existing != nil && existing.Origin == a.origin() {
			templates = slices.DeleteFunc(slices.Clone(a.inTargets), func(t *Template) bool { return !t.generated })
		}
	}
	// Add RoleBindings last, when it is known which add-on owns each Role.
	for _, bindings := range []bool{false, true} {
		for _, template := range templates {
			if template.is(propagate.RoleBindings()) != bindings || !homeUsable && (bindings || template.generated) {
				continue
			}
			if p.render {
				p.addObject(a, template, template.want(variables))
			} else {
				p.reserveName(a, template, template.nameWith(variables))
			}
		}
	}
}

// accountProvided reports whether the home's ServiceAccount is a user's own, or the same as an older add-on's.
func (p *placer) accountProvided(a *Addon) bool {
	kind := propagate.ServiceAccounts()
	if owner := p.owners[idOf(kind, a.AccountName())]; owner != nil && owner.generated {
		return maps.Equal(owner.prerendered.Body.GetAnnotations(), a.Spec.Home.ServiceAccount.Annotations)
	}
	existing := p.cluster.Object(kind, a.HomeName(), a.AccountName())
	return existing != nil && existing.Source != nil
}

// reserveName gives an object's name to the first template that wants it, and reports whether this one is the first.
func (p *placer) reserveName(a *Addon, template *Template, name string) bool {
	key := objectID{template.Kind.GroupKind(), name}
	if owner := p.owners[key]; owner != nil {
		p.addConflict(a, owner.addon, fmt.Sprintf("%s %q", template.Kind.Kind, name))
		p.contested[key] = true
		return false
	}
	p.owners[key] = template
	return true
}

// addObject reports whether the object is now among those that the namespace should have.
func (p *placer) addObject(a *Addon, template *Template, want propagate.Want) bool {
	if !p.reserveName(a, template, want.Name) {
		return false
	}
	if template.is(propagate.RoleBindings()) && p.bindsForeignRole(a, want.Body) {
		return false
	}
	var err error
	switch want.Kind, err = Resolve(p.cluster, template.Kind); {
	case err == nil:
		p.Supply.Wants = append(p.Supply.Wants, want)
		return true
	case errors.Is(err, ErrPending):
		p.Supply.Wait = fmt.Sprintf("the %s of add-on %q", template.Kind.Kind, a.Name)
	default:
		p.Supply.Refused = append(p.Supply.Refused, propagate.Refusal{
			Origin: a.origin(), Restricts: slices.ContainsFunc(propagate.Restrictions(), template.is),
			Message: fmt.Sprintf("Could not write %s %q for add-on %q: %v", template.Kind.Kind, want.Name, a.Name, err),
		})
	}
	p.unwritable[objectID{template.Kind.GroupKind(), want.Name}] = true
	return false
}

// bindsForeignRole reports whether a RoleBinding would grant an older add-on's Role. Admission has not checked its writer for those rights.
func (p *placer) bindsForeignRole(a *Addon, binding *unstructured.Unstructured) bool {
	role, _, _ := unstructured.NestedStringMap(binding.Object, "roleRef")
	key := idOf(propagate.Roles(), role["name"])
	return role["kind"] == propagate.Roles().Name && p.contested[key] && p.owners[key].addon != a.Name
}

// keep reports whether an add-on's object stays, although the placement does not want it.
func (p *placer) keep(kind propagate.Kind, object *propagate.Object) bool {
	a := p.set.Find(object.Origin.Name)
	switch {
	case a == nil || !a.On():
		return false
	case p.unwritable[idOf(kind, object.Name)]:
		return true
	case kind.GivesAccess() && (object.Name == a.RoleName() || object.Name == a.HomeRoleName()):
		return false
	case kind == propagate.ServiceAccounts() && object.Namespace == a.HomeName() && object.Name == a.AccountName():
		return false
	case kind == propagate.RoleBindings():
		return p.to.Halted() && a.HomeProblem(p.cluster) == nil
	}
	// An invalid part of the spec may be the one that asks for the object.
	return p.to.Halted() || len(a.Problems) > 0
}

func (a *Addon) origin() propagate.Origin {
	return propagate.Origin{Mark: propagate.MarkAddon, Name: a.Name}
}

func (p *Placement) addConflict(a *Addon, owner, what string) {
	// Two entries of one add-on can expand to the same name, as $(NAMESPACE) and $(ROOT) do in a root.
	if owner != a.Name {
		p.Conflicts = append(p.Conflicts, Conflict{Addon: a.Name, Message: fmt.Sprintf("The older add-on %q keeps the %s; take it out of one of the two", owner, what)})
	}
}
