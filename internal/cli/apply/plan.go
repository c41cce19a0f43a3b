package apply

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
)

// plan is the input, checked and put in order.
type plan struct {
	objects []*object
	// anchors holds the input's anchors by name.
	anchors map[string]*object
	// parents holds each namespace's parent, as far as the input's anchors and HierarchyConfigurations give it.
	parents map[string]string
	// crds holds the input's CRDs by the kind that they define.
	crds map[schema.GroupKind]*object
}

// newPlan returns the plan, or every mistake that shows without asking the server about an object.
// Namespaced objects that name no namespace are put in defaultNamespace.
func newPlan(input []*object, mapper meta.RESTMapper, defaultNamespace string) (*plan, error) {
	p := &plan{anchors: map[string]*object{}, parents: map[string]string{}, crds: map[schema.GroupKind]*object{}}
	for _, o := range input {
		if o.is(kindCRD) {
			p.crds[schema.GroupKind{Group: o.text("spec", "group"), Kind: o.text("spec", "names", "kind")}] = o
		}
	}
	var problems []error
	seen := map[string]*object{}
	for _, o := range input {
		mapping, err := mapper.RESTMapping(o.kind(), o.GroupVersionKind().Version)
		if err != nil && !meta.IsNoMatchError(err) {
			return nil, fmt.Errorf("discovering the cluster's kinds: %w", err)
		}
		if err := p.resolve(o, mapping, defaultNamespace); err != nil {
			problems = append(problems, o.errorf("%w", err))
		} else if first := seen[o.String()]; first == nil {
			seen[o.String()] = o
			problems = append(problems, p.add(o))
		} else if !reflect.DeepEqual(first.Object, o.Object) {
			problems = append(problems, o.errorf("it is also in %s, with other content; keep one of the two", first.source))
		}
	}
	if err := errors.Join(append(problems, p.linkHierarchies(), p.findCycle())...); err != nil {
		return nil, err
	}
	p.sort()
	return p, nil
}

// resolve sets an object's resource and namespace. mapping is nil if the server does not serve its kind.
func (p *plan) resolve(o *object, mapping *meta.RESTMapping, defaultNamespace string) error {
	var namespaced bool
	switch crd := p.crds[o.kind()]; {
	case o.GroupVersionKind().Version == "":
		return errors.New("it has no valid apiVersion; add one")
	case mapping != nil:
		o.resource, namespaced = mapping.Resource.Resource, mapping.Scope.Name() == meta.RESTScopeNameNamespace
	case crd != nil && serves(crd, o.GroupVersionKind().Version):
		o.resource, namespaced = crd.text("spec", "names", "plural"), crd.text("spec", "scope") == "Namespaced"
	case o.kind().Group == "kustomize.config.k8s.io":
		return errors.New("this file is for Kustomize; pass its directory with -k")
	default:
		return fmt.Errorf("%w; check the kind and apiVersion, or install its CRD",
			&meta.NoKindMatchError{GroupKind: o.kind(), SearchedVersions: []string{o.GroupVersionKind().Version}})
	}
	switch {
	case o.GetName() == "":
		return errors.New("it has no metadata.name; give it one, or use kubectl create if it needs generateName")
	case !namespaced:
		o.SetNamespace("")
	case o.GetNamespace() == "":
		o.SetNamespace(defaultNamespace)
	}
	if o.is(kindAnchor) {
		return cmdutil.CheckNamespaceNames(o.GetNamespace(), o.GetName())
	} else if o.home() != "" {
		return cmdutil.CheckNamespaceNames(o.home())
	}
	return nil
}

// serves reports whether a CRD's manifest serves a version.
func serves(crd *object, version string) bool {
	spec, _ := crd.Object["spec"].(map[string]any)
	versions, _ := spec["versions"].([]any)
	return slices.ContainsFunc(versions, func(entry any) bool {
		fields, _ := entry.(map[string]any)
		return fields["name"] == version && fields["served"] == true
	})
}

func (p *plan) add(o *object) error {
	p.objects = append(p.objects, o)
	if !o.is(kindAnchor) {
		return nil
	}
	if rival := p.anchors[o.GetName()]; rival != nil {
		return o.errorf("%s has an anchor of this name in %s, and a namespace has one parent; rename or remove one", rival.source, rival.GetNamespace())
	}
	p.anchors[o.GetName()], p.parents[o.GetName()] = o, o.GetNamespace()
	return nil
}

// linkHierarchies records the parents of full namespaces, and checks those of subnamespaces.
func (p *plan) linkHierarchies() error {
	var problems []error
	for _, o := range p.objects {
		switch parent, anchor := o.text("spec", "parent"), p.anchors[o.GetNamespace()]; {
		case !o.is(kindHierarchy) || o.GetName() != api.HierarchyName || parent == "":
		case anchor == nil:
			p.parents[o.GetNamespace()] = parent
		case anchor.GetNamespace() != parent:
			problems = append(problems, o.errorf("its parent is %q, but the namespace's anchor is in %q; make them agree", parent, anchor.GetNamespace()))
		}
	}
	return errors.Join(problems...)
}

// lineage returns a namespace and the ancestors that the input gives it, nearest first.
func (p *plan) lineage(name string) (names []string) {
	for ; name != "" && !slices.Contains(names, name); name = p.parents[name] {
		names = append(names, name)
	}
	return names
}

func (p *plan) findCycle() error {
	for _, name := range slices.Sorted(maps.Keys(p.parents)) {
		if names := p.lineage(name); p.parents[names[len(names)-1]] == name {
			return fmt.Errorf("the parents form a cycle, %s; put one of these under a namespace that exists", strings.Join(append(names, name), " in "))
		}
	}
	return nil
}

// redundant reports whether an object is a Namespace that an anchor makes anyway, and that asks for nothing more.
func (p *plan) redundant(o *object) bool {
	labels := o.GetLabels()
	delete(labels, corev1.LabelMetadataName)
	return p.rank(o) == rankSubnamespace && len(labels)+len(o.GetAnnotations())+len(o.GetFinalizers())+len(o.GetOwnerReferences()) == 0
}
