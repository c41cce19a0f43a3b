package core

import (
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestManagedMetadataFlowsDown(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	e2e.Must(t, e2e.EditHierarchy(t, tenant, tenant.Root, func(spec *api.HierarchyConfigurationSpec) {
		spec.Labels = entries("example.com/env", "first", "example.com/env", "last")
		spec.Annotations = entries("example.com/owner", "Ünïcode, spaces: all\nfine")
	}))
	sub := e2e.Subnamespace(t, tenant, tenant.Root)
	leaf := e2e.Child(t, c, sub)
	e2e.Must(t, e2e.Edit(t, tenant, e2e.Anchor(tenant.Root, sub), func(anchor *api.SubnamespaceAnchor) {
		anchor.Spec.Labels = entries("example.com/app", "cart")
	}))
	owner := map[string]string{"example.com/owner": "Ünïcode, spaces: all\nfine"}
	awaitManaged(t, c, leaf, map[string]string{"example.com/env": "last", "example.com/app": "cart"}, owner)
	awaitManaged(t, c, tenant.Root, map[string]string{"example.com/env": "last"}, owner)

	e2e.Must(t, e2e.EditHierarchy(t, tenant, tenant.Root, func(spec *api.HierarchyConfigurationSpec) { spec.Labels, spec.Annotations = nil, nil }))
	awaitManaged(t, c, leaf, map[string]string{"example.com/app": "cart"}, nil)
}

func TestAncestorsValueWinsAndSaysSo(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	child := e2e.Child(t, c, tenant.Root)
	e2e.AwaitAdmin(t, tenant.User, child)
	e2e.Must(t, declareLabels(t, tenant, tenant.Root, "example.com/env", "prod"))
	awaitManaged(t, c, child, map[string]string{"example.com/env": "prod"}, nil)

	e2e.Must(t, declareLabels(t, tenant, child, "example.com/env", "dev"))
	warned(t, tenant.User, "example.com/env", tenant.Root)
	anchor := e2e.Anchor(tenant.Root, e2e.Name("sub"))
	anchor.Spec.Labels = entries("example.com/env", "dev")
	e2e.Create(t, tenant, anchor)
	warned(t, tenant.User, "example.com/env", tenant.Root)
	for _, name := range []string{child, anchor.Name} {
		e2e.AwaitProblem(t, c, name, api.ConditionBadConfiguration, api.ReasonOverriddenByAncestor, "example.com/env")
		awaitManaged(t, c, name, map[string]string{"example.com/env": "prod"}, nil)
	}

	e2e.Must(t, declareLabels(t, tenant, tenant.Root))
	awaitManaged(t, c, child, map[string]string{"example.com/env": "dev"}, nil)
	e2e.AwaitHealthy(t, c, child)
}

func TestDirectEditsOfManagedKeysDoNotLast(t *testing.T) {
	c := parallel(t)
	tenant := namespaceWriter(t, c)
	ns := e2e.Namespace(tenant.Root)
	e2e.Must(t, e2e.EditHierarchy(t, tenant, ns.Name, func(spec *api.HierarchyConfigurationSpec) {
		spec.Labels, spec.Annotations = entries("example.com/env", "prod"), entries("example.com/owner", "ops")
	}))
	wantLabels, wantAnnotations := map[string]string{"example.com/env": "prod"}, map[string]string{"example.com/owner": "ops"}
	awaitManaged(t, c, ns.Name, wantLabels, wantAnnotations)

	e2e.Refused(t, setLabel(t, tenant, ns, "example.com/env", "dev"), 403, "example.com/env")
	e2e.Refused(t, removeLabel(t, tenant, ns, "example.com/env"), 403, "example.com/env")
	e2e.Refused(t, setAnnotation(t, tenant, ns, api.AnnotationManagedLabels, "team"), 403, api.AnnotationManagedLabels)

	e2e.Must(t, e2e.Edit(t, tenant, ns, func(ns *corev1.Namespace) {
		ns.Labels["example.com/undeclared"], ns.Labels["teams"] = "x", "mine"
		ns.Annotations["example.com/owner"], ns.Annotations["example.com/undeclared"] = "me", "x"
	}))
	awaitManaged(t, c, ns.Name, wantLabels, wantAnnotations)
	e2e.Must(t, e2e.Equal(e2e.Get(t, tenant, ns).Labels["teams"], "mine"))
}

func TestBadEntriesAreRefused(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	var tooMany []api.MetaKVP
	for i := range 257 {
		tooMany = append(tooMany, api.MetaKVP{Key: "example.com/k" + strconv.Itoa(i)})
	}
	for name, tc := range map[string]struct {
		labels, annotations []api.MetaKVP
		fragments           []string
	}{
		"not a qualified name":     {labels: entries("example.com/a b", ""), fragments: []string{"spec.labels", "a b"}},
		"no pattern":               {labels: entries("other", ""), fragments: []string{"spec.labels", "other"}},
		"part of a pattern":        {labels: entries("teamster", ""), fragments: []string{"spec.labels", "teamster"}},
		"a tree label":             {labels: entries(api.TreeLabel("x"), "1"), fragments: []string{"spec.labels"}},
		"the included label":       {labels: entries(api.LabelIncludedNamespace, "no"), fragments: []string{"spec.labels"}},
		"the name label":           {labels: entries(corev1.LabelMetadataName, "x"), fragments: []string{"spec.labels"}},
		"bad value":                {labels: entries("team", "a b"), fragments: []string{"spec.labels[team]"}},
		"annotation of no pattern": {annotations: entries("team", ""), fragments: []string{"spec.annotations", "team"}},
		"too many labels":          {labels: tooMany, fragments: []string{"spec.labels", "256"}},
		"too many annotations":     {annotations: tooMany, fragments: []string{"spec.annotations", "256"}},
	} {
		t.Run(name, func(t *testing.T) {
			hc, anchor := e2e.Hierarchy(tenant.Root), e2e.Anchor(tenant.Root, e2e.Name("sub"))
			hc.Spec.Labels, hc.Spec.Annotations = tc.labels, tc.annotations
			anchor.Spec.Labels, anchor.Spec.Annotations = tc.labels, tc.annotations
			e2e.Refused(t, tenant.Create(t.Context(), hc), 422, tc.fragments...)
			e2e.Refused(t, tenant.Create(t.Context(), anchor), 422, tc.fragments...)
		})
	}
	hc := e2e.Hierarchy(tenant.Root)
	hc.Spec.Labels, hc.Spec.Annotations = tooMany[:256], tooMany[:256]
	e2e.Create(t, tenant, hc)
}

func TestStoredBadEntriesAreSkippedAndAllReported(t *testing.T) {
	c := parallel(t)
	tenant, unchecked := e2e.NewTenant(t, c), e2e.Unchecked(t, c)
	e2e.Must(t, e2e.EditHierarchy(t, unchecked, tenant.Root, func(spec *api.HierarchyConfigurationSpec) {
		spec.Labels = entries("stray", "x", "example.com/bad", "not a value", "example.com/good", "yes")
		spec.Annotations = entries("stray-note", "x")
	}))
	e2e.AwaitProblem(t, c, tenant.Root, api.ConditionBadConfiguration, api.ReasonIllegalManagedLabel, "stray")
	hc := e2e.AwaitProblem(t, c, tenant.Root, api.ConditionBadConfiguration, api.ReasonIllegalManagedAnnotation, ": stray-note")
	e2e.Must(t, e2e.Condition(hc.Status.Conditions, api.ConditionBadConfiguration, api.ReasonIllegalManagedLabel))

	anchor := e2e.Anchor(tenant.Root, e2e.Name("sub"))
	anchor.Spec.Labels = entries("not a key", "x")
	e2e.Create(t, unchecked, anchor)
	e2e.Await(t, tenant, anchor, e2e.AnchorReady)
	awaitManaged(t, c, anchor.Name, map[string]string{"example.com/good": "yes"}, nil)
	e2e.Must(t, e2e.Equal(e2e.Get(t, c.Admin, e2e.Namespace(anchor.Name)).Labels["stray"], ""))

	// An update is judged by what it changes, and what is invalid can always be deleted.
	allowCascade(t, tenant, tenant.Root)
	e2e.Must(t, setLabel(t, tenant, anchor, "reviewed", "yes"))
	e2e.Must(t, tenant.Delete(t.Context(), anchor))
	e2e.Must(t, tenant.Delete(t.Context(), hc))
}
