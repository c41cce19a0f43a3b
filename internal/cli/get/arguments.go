package get

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/restmapper"

	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

// request is a resource or a category as the user typed it, and the name of an object, if she gave one.
type request struct{ resource, name string }

// parseArgs takes kubectl's two forms: TYPE[,TYPE...] [NAME...], and TYPE/NAME....
func parseArgs(args []string) (requests []request, err error) {
	if slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "/") }) {
		for _, arg := range args {
			resource, name, _ := strings.Cut(arg, "/")
			if resource == "" || name == "" || strings.Contains(resource, ",") || strings.Contains(name, "/") {
				return nil, cmdutil.Usagef("%q is not TYPE/NAME; write every argument so, or give the types first and then the names", arg)
			}
			requests = append(requests, request{resource, name})
		}
		return requests, nil
	}
	names := args[1:]
	if slices.Contains(args, "") {
		return nil, cmdutil.Usagef("an argument is empty; give a type, and then any names")
	} else if len(names) == 0 {
		names = []string{""}
	}
	for resource := range strings.SplitSeq(args[0], ",") {
		if resource == "" {
			return nil, cmdutil.Usagef("%q has an empty type; separate types with one comma and no space, as in pods,services", args[0])
		}
		for _, name := range names {
			requests = append(requests, request{resource, name})
		}
	}
	return requests, nil
}

// findKinds resolves a resource, or a category such as "all" to its namespaced kinds.
func (c *getCommand) findKinds(text string) ([]propagate.Kind, error) {
	kind, err := c.FindKind(text)
	if err == nil {
		return []propagate.Kind{kind}, nil
	}
	members, _ := restmapper.NewDiscoveryCategoryExpander(c.Discovery).Expand(text)
	var kinds []propagate.Kind
	for _, member := range members {
		mapping, err := c.FindResource(member.String())
		if err != nil {
			return nil, err
		}
		if mapping != nil && mapping.Scope.Name() == meta.RESTScopeNameNamespace {
			kinds = append(kinds, propagate.Kind{
				Group: mapping.Resource.Group, Version: mapping.Resource.Version, Resource: mapping.Resource.Resource, Name: mapping.GroupVersionKind.Kind,
			})
		}
	}
	if len(kinds) == 0 {
		return nil, err
	}
	return kinds, nil
}
