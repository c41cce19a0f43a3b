package cli

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/restmapper"

	"github.com/espalier-k8s/espalier/internal/propagate"
)

// findKind is findResource for a resource that must exist, and be namespaced.
func (s *session) findKind(text string) (propagate.Kind, error) {
	mapping, err := s.findResource(text)
	switch {
	case err != nil:
		return propagate.Kind{}, err
	case mapping == nil:
		return propagate.Kind{}, fmt.Errorf("the server has no resource type %q; see kubectl api-resources", text)
	case mapping.Scope.Name() != meta.RESTScopeNameNamespace:
		return propagate.Kind{}, fmt.Errorf("%q is cluster-scoped, so it is in no namespace; use kubectl get", text)
	}
	kind := mapping.GroupVersionKind
	return propagate.Kind{Group: kind.Group, Version: kind.Version, Resource: mapping.Resource.Resource, Name: kind.Kind}, nil
}

// findResource resolves a resource as kubectl spells it ("deploy", "deployments.apps"), or with
// its group first ("apps.deployments"). It returns nil if the server has none.
func (s *session) findResource(text string) (*meta.RESTMapping, error) {
	mapper := restmapper.NewShortcutExpander(restmapper.NewDeferredDiscoveryRESTMapper(s.discovery), s.discovery,
		func(warning string) { s.Warnf("%s", warning) })
	name := strings.ToLower(text)
	versioned, plain := schema.ParseResourceArg(name)
	spellings := []schema.GroupVersionResource{plain.WithVersion("")}
	if versioned != nil {
		spellings = append(spellings, *versioned)
	}
	if i := strings.LastIndex(name, "."); i >= 0 {
		spellings = append(spellings, schema.GroupVersionResource{Group: name[:i], Resource: name[i+1:]})
	}
	for _, spelling := range spellings {
		kind, err := mapper.KindFor(spelling)
		if meta.IsNoMatchError(err) || spelling.Resource == "" {
			continue
		} else if err != nil {
			return nil, err
		}
		return mapper.RESTMapping(kind.GroupKind(), kind.Version)
	}
	return nil, nil
}
