package addon

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// Copy is a valid entry of spec.copyFromHome. An add-on never holds its content: the manager reads that when it writes a copy.
type Copy struct {
	Kind propagate.Kind
	Name string
	Path *field.Path
}

// compileCopies takes the path of each entry of spec.objects, by the object that it places.
func (a *Addon) compileCopies(taken map[objectID]*field.Path) {
	list := field.NewPath("spec", "copyFromHome")
	if len(a.Spec.CopyFromHome) > 0 && a.Spec.Home == nil {
		a.Problems = append(a.Problems, field.Required(field.NewPath("spec", "home"), "spec.copyFromHome names objects in a home; name its namespace"))
		return
	}
	kinds := map[string]propagate.Kind{propagate.Secrets().Name: propagate.Secrets(), propagate.ConfigMaps().Name: propagate.ConfigMaps()}
	for i, entry := range a.Spec.CopyFromHome {
		path := list.Index(i)
		kind, known := kinds[entry.Kind]
		key := idOf(kind, entry.Name)
		switch causes := validation.IsDNS1123Subdomain(entry.Name); {
		case !known:
			a.Problems = append(a.Problems, field.NotSupported(path.Child("kind"), entry.Kind, []string{propagate.Secrets().Name, propagate.ConfigMaps().Name}))
		case len(causes) > 0:
			a.Problems = append(a.Problems, invalid(path.Child("name"), entry.Name, causes)...)
		case taken[key] != nil:
			a.Problems = append(a.Problems, duplicate(path.Child("name"), key, taken[key]))
		default:
			taken[key] = path
			a.Copies = append(a.Copies, Copy{Kind: kind, Name: entry.Name, Path: path})
		}
	}
}

// CopiesFrom reports whether the add-on is on, and has this object as a source.
func (a *Addon) CopiesFrom(kind propagate.Kind, namespace, name string) bool {
	return a.On() && a.HomeName() == namespace && slices.ContainsFunc(a.Copies, func(c Copy) bool { return c.Kind == kind && c.Name == name })
}

// SourceProblem returns why the object in the home cannot be copied, or nil. source is nil if there is none.
func (a *Addon) SourceProblem(c Copy, source *propagate.Object) *tree.Problem {
	prefix := fmt.Sprintf("%s %q in the home %q ", c.Kind.Name, c.Name, a.HomeName())
	switch {
	case source == nil:
		return notReady(api.ReasonSourceMissing, prefix+"does not exist; create it, or take it out of spec.copyFromHome")
	case source.Source == nil:
		return notReady(api.ReasonSourceRefused, prefix+fmt.Sprintf("is not copied, because Espalier placed it %s; name an object of the home's own", source.Origin.Phrase()))
	case source.Source.Exception != "":
		return notReady(api.ReasonSourceRefused, prefix+fmt.Sprintf("is never copied, because %s; name another in spec.copyFromHome", source.Source.Exception))
	}
	return nil
}

// sourcesProblem returns the problem of the first source that has one. It skips a kind that has not been listed yet.
func (a *Addon) sourcesProblem(cluster Cluster) *tree.Problem {
	for _, c := range a.Copies {
		if _, unlisted := cluster.Kind(c.Kind.GroupKind()); unlisted == nil {
			if problem := a.SourceProblem(c, cluster.Object(c.Kind, a.HomeName(), c.Name)); problem != nil {
				return problem
			}
		}
	}
	return nil
}

// addCopy wants a copy in a target other than the home. While the source cannot be copied, a copy that is there stays as it is.
func (p *placer) addCopy(a *Addon, c Copy) {
	want := propagate.Want{Name: c.Name, Origin: a.origin()}
	source := p.cluster.Object(c.Kind, a.HomeName(), c.Name)
	switch problem := a.SourceProblem(c, source); {
	case a.HomeProblem(p.cluster) != nil:
		// The admins of a parent must not decide what every target gets.
		want.Held = fmt.Sprintf("the home %q is missing or has a parent; see the Addon's status", a.HomeName())
	case problem != nil:
		want.Held = problem.Message
	default:
		want.Source, want.Digest = source, source.Digest
	}
	if !p.addObject(a, &Template{Kind: c.Kind.GroupVersionKind(), Path: c.Path, addon: a.Name}, want) || want.Held == "" {
		return
	}
	if existing := p.cluster.Object(c.Kind, p.to.Self().Name, c.Name); existing == nil || existing.Origin != want.Origin {
		p.Supply.Refused = append(p.Supply.Refused, propagate.Refusal{
			Origin: want.Origin, Message: fmt.Sprintf("Could not write %s %q for add-on %q: %s", c.Kind.Name, c.Name, a.Name, want.Held),
		})
	}
}
