package soak

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/soak/model"
)

const maxSources = 60

func (r *run) newSource() []request {
	// Sources do the most where there are children.
	leavesToo := r.chance(4)
	name, found := r.namespace(func(name string) bool { return leavesToo || len(r.world.Children(name)) > 0 })
	if !found {
		return nil
	}
	ref := model.Ref{
		Resource:  oneOf(r, model.ConfigMaps, model.Secrets, model.Roles, model.RoleBindings),
		Namespace: name, Name: fmt.Sprintf("%s-%d", name, r.dice.IntN(3)),
	}
	// A name that other namespaces use too brings precedence and collisions into play.
	if (ref.Resource == model.ConfigMaps || ref.Resource == model.Secrets) && r.chance(3) {
		ref.Name = fmt.Sprintf("common-%d", r.dice.IntN(2))
	}
	return r.createSource(ref)
}

func (r *run) createSource(ref model.Ref) []request {
	if len(r.world.Sources) >= maxSources {
		return nil
	}
	q := putSource(r.actor(ref.Namespace), ref, r.source(ref))
	q.create = true
	return []request{q}
}

func (r *run) someSource() (model.Ref, bool) {
	return pick(r, slices.DeleteFunc(model.Sorted(r.world.Sources), func(ref model.Ref) bool { return ref == ownersRef(ref.Namespace) }))
}

func (r *run) editSource() []request {
	ref, found := r.someSource()
	if !found {
		return nil
	}
	source, other := r.world.Sources[ref], r.source(ref)
	switch r.dice.IntN(3) {
	case 0:
		source.Value, source.Pull = other.Value, other.Pull
	case 1:
		source.Selector = other.Selector
	default:
		source = other
	}
	return []request{putSource(r.actor(ref.Namespace), ref, source)}
}

func (r *run) deleteSource() []request {
	if ref, found := r.someSource(); found {
		return []request{{user: r.actor(ref.Namespace), ref: ref, effect: func(w *model.World) { delete(w.Sources, ref) }}}
	}
	return nil
}

func putSource(user string, ref model.Ref, source model.Source) request {
	return request{
		user: user, ref: ref, detail: fmt.Sprint(source.Value, " ", source.Labels, source.Annotations()),
		write:  func(object client.Object) { fill(object, source) },
		effect: func(w *model.World) { w.Sources[ref] = source },
	}
}

func (r *run) source(ref model.Ref) model.Source {
	source := model.Source{Value: "v" + strconv.Itoa(r.sent+1), Labels: r.labels("app"), Pull: r.pulls(ref)}
	if ref.Resource == model.RoleBindings {
		source.Value = oneOf(r, "gil", "guy", "gil,guy", "guy,gus")
	}
	below := func() string { return oneOf(r, r.world.Subtree(ref.Namespace)...) }
	source.Selector = oneOf(r, model.Selector{}, model.Selector{}, model.Selector{}, model.Selector{All: true}, model.Selector{None: true},
		model.Selector{Key: oneOf(r, managedKeys()...), Value: r.labelValue()}, model.Selector{Key: plainKey, Value: r.labelValue()},
		model.Selector{Under: below()}, model.Selector{NotUnder: below()}, model.Selector{Under: below(), NotUnder: below()})
	return source
}

// changeMode leaves RoleBindings alone, or the tenants would be locked out.
func (r *run) changeMode() []request {
	rule := model.Rule{Mode: oneOf(r, model.Propagate, model.Propagate, model.Propagate, model.AllowPropagate, model.Remove, model.Ignore)}
	if r.chance(4) {
		rule.Subtrees = r.someNamespaces(2)
	}
	if r.chance(4) {
		rule.ExcludedSuffix = "-1"
	}
	return []request{r.setRule(oneOf(r, model.ConfigMaps, model.Secrets, model.Roles), rule)}
}

func (r *run) setRule(kind model.Resource, rule model.Rule) request {
	effect := func(w *model.World) { w.Rules[kind] = rule }
	rules := r.world.After(effect).Rules
	return request{
		user: operator, ref: configurationRef(), detail: fmt.Sprint(kind, rule), effect: effect,
		write: edit(func(configuration *api.HNCConfiguration) {
			configuration.Spec.Resources = nil
			for _, kind := range slices.Sorted(maps.Keys(rules)) {
				entry := api.ResourceSpec{Resource: string(kind), Mode: api.SynchronizationMode(rules[kind].Mode), Subtrees: rules[kind].Subtrees}
				if suffix := rules[kind].ExcludedSuffix; suffix != "" {
					entry.ExcludeNames = []string{"*" + suffix}
				}
				configuration.Spec.Resources = append(configuration.Spec.Resources, entry)
			}
		}),
	}
}

func configurationRef() model.Ref {
	return model.Ref{Resource: model.Configurations, Name: api.ConfigurationName}
}
