package propagate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

// Catalog is what the API server serves, as discovery reported it.
type Catalog struct {
	// Lists hold each resource at its preferred version.
	Lists []*metav1.APIResourceList
	// Err is why discovery was not complete. A kind that is not found may then still exist.
	Err error
}

// LookupError says why a configured resource cannot propagate.
type LookupError struct {
	// Reason is that of the BadConfiguration condition.
	Reason  string
	Message string
}

func (e *LookupError) Error() string { return e.Message }

// Find resolves a resource as people write it: plural or singular, in any case, with or without its group.
func (c Catalog) Find(group, resource string) (Kind, *LookupError) {
	name := schema.GroupResource{Group: group, Resource: resource}.String()
	for _, kind := range []Kind{Roles(), RoleBindings()} {
		if group == kind.Group && resource == kind.Resource {
			return kind, nil
		}
	}
	matches := c.match(func(g string, r metav1.APIResource) bool {
		return (group == "" || group == g) && (strings.EqualFold(resource, r.Name) || strings.EqualFold(resource, cmp.Or(r.SingularName, r.Kind)))
	})
	return c.choose(name, matches)
}

// Kind resolves the kind that a manifest names.
func (c Catalog) Kind(named schema.GroupKind) (Kind, error) {
	kind, failure := c.choose(named.String(), c.match(func(g string, r metav1.APIResource) bool { return g == named.Group && r.Kind == named.Kind }))
	if failure != nil {
		return kind, failure
	}
	return kind, nil
}

// Resource finds a resource by its exact name in any of these groups. It is missing only if the cluster serves
// all the groups, because a CRD of another may be installed later.
func (c Catalog) Resource(groups []string, name string) (found *metav1.APIResource, missing bool) {
	if matches := c.match(func(g string, r metav1.APIResource) bool { return slices.Contains(groups, g) && r.Name == name }); len(matches) > 0 {
		return &matches[0].resource, false
	}
	return nil, c.Err == nil && !slices.ContainsFunc(groups, func(group string) bool {
		return len(c.match(func(g string, _ metav1.APIResource) bool { return g == group })) == 0
	})
}

type served struct {
	kind     Kind
	resource metav1.APIResource
}

func (c Catalog) match(matches func(group string, resource metav1.APIResource) bool) []served {
	var found []served
	for _, list := range c.Lists {
		gv, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil {
			continue
		}
		for _, resource := range list.APIResources {
			if !strings.Contains(resource.Name, "/") && matches(gv.Group, resource) {
				found = append(found, served{Kind{gv.Group, gv.Version, resource.Name, resource.Kind}, resource})
			}
		}
	}
	return found
}

func (c Catalog) choose(name string, matches []served) (Kind, *LookupError) {
	fail := func(reason, text string) (Kind, *LookupError) {
		return Kind{}, &LookupError{Reason: reason, Message: fmt.Sprintf("%q %s", name, text)}
	}
	if len(matches) == 0 {
		if c.Err != nil {
			return fail(api.ReasonUnknown, "was not found, but discovery is incomplete: "+c.Err.Error())
		}
		return fail(api.ReasonResourceNotFound, "is not served by this cluster; check it with kubectl api-resources, or install its CRD")
	}
	// Discovery lists groups by priority, so the first match is the one that kubectl would use.
	first := matches[0]
	switch {
	case !first.resource.Namespaced:
		return fail(api.ReasonResourceNotNamespaced, "is cluster-scoped; only namespaced kinds can be placed in a namespace")
	case first.kind.Group == api.Group && first.kind.Resource != api.ResourceQuotas:
		return fail(api.ReasonIllegalResource, "defines the hierarchy, so it cannot flow down it; remove it")
	case !slices.Contains(first.resource.Verbs, "watch") || !slices.Contains(first.resource.Verbs, "create"):
		return fail(api.ReasonIllegalResource, "cannot be both watched and created; remove it")
	}
	return first.kind, nil
}

// With adds a kind to the catalog, unless it is there already.
func (c Catalog) With(kind Kind) Catalog {
	if _, err := c.Kind(kind.GroupKind()); err == nil {
		return c
	}
	c.Lists = append(slices.Clone(c.Lists), &metav1.APIResourceList{
		GroupVersion: kind.GroupVersionKind().GroupVersion().String(),
		APIResources: []metav1.APIResource{{Name: kind.Resource, Kind: kind.Name, Namespaced: true, Verbs: []string{"create", "watch"}}},
	})
	return c
}
