package core

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestSelectorsChooseDestinations(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	left, right := e2e.Child(t, c, root), e2e.Child(t, c, root)
	leaf := e2e.Child(t, c, left)
	e2e.Must(t, setLabel(t, c.Admin, e2e.Namespace(leaf), "env", "dev"))
	e2e.Must(t, setLabel(t, c.Admin, e2e.Namespace(right), "env", "prod"))
	e2e.Must(t, declareLabels(t, c.Admin, left, "team", "cart"))
	e2e.Await(t, c.Admin, e2e.Namespace(leaf), func(ns *corev1.Namespace) error { return e2e.Equal(ns.Labels["team"], "cart") })
	everywhere := []string{left, right, leaf}

	cases := []struct {
		key, value string
		reaches    []string
	}{
		{api.AnnotationSelect, "env=dev", []string{leaf}},
		{api.AnnotationSelect, "env==prod", []string{right}},
		{api.AnnotationSelect, "env in (dev, prod)", []string{leaf, right}},
		{api.AnnotationSelect, "env notin (dev)", []string{left, right}},
		{api.AnnotationSelect, "env", []string{leaf, right}},
		{api.AnnotationSelect, "!env,team=cart", []string{left}},
		{api.AnnotationSelect, api.TreeLabel(root) + "=2", []string{leaf}},
		{api.AnnotationNone, "", everywhere},
		{api.AnnotationTreeSelect, left, []string{left, leaf}},
		{api.AnnotationTreeSelect, "!" + left, []string{right}},
		{api.AnnotationTreeSelect, " " + left + " , !" + leaf + " ", []string{left}},
		{api.AnnotationTreeSelect, "no-such-namespace", nil},
		{api.AnnotationNone, "True", nil},
		{api.AnnotationNone, "1", nil},
		{api.AnnotationNone, "f", everywhere},
		{api.AnnotationAll, "false", everywhere},
	}
	var sources []*corev1.ConfigMap
	for _, tc := range cases {
		source := annotated(e2e.ConfigMap(root, e2e.Name("source"), ""), tc.key, tc.value)
		e2e.Create(t, c.Admin, source)
		sources = append(sources, source)
	}
	e2e.Flush(t, c, root, everywhere...)
	for i, tc := range cases {
		for _, namespace := range everywhere {
			if got := e2e.Absent(t, c.Admin, e2e.In(namespace, sources[i])) != nil; got != slices.Contains(tc.reaches, namespace) {
				t.Errorf("%s=%q reaches %s: %t", tc.key, tc.value, namespace, got)
			}
		}
	}
}

func TestCopiesFollowLabelsAndSelectors(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	child := e2e.Namespace(e2e.Child(t, c, root))
	source := annotated(e2e.ConfigMap(root, "chosen", ""), api.AnnotationSelect, "env=prod")
	e2e.Create(t, c.Admin, source)

	e2e.Must(t, setLabel(t, c.Admin, child, "env", "prod"))
	placed := e2e.AwaitCopy(t, c, source, child.Name)
	e2e.Must(t, setLabel(t, c.Admin, child, "env", "dev"))
	e2e.AwaitGone(t, c.Admin, placed)
	e2e.Must(t, setAnnotation(t, c.Admin, source, api.AnnotationSelect, "env=dev"))
	e2e.AwaitCopy(t, c, source, child.Name)
	e2e.Must(t, setAnnotation(t, c.Admin, source, api.AnnotationSelect, "env=test"))
	e2e.AwaitGone(t, c.Admin, placed)
}

func TestBadSelectorsAreRefused(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	for key, values := range map[string][]string{
		api.AnnotationSelect:            {"", "a!=b", "a>1", "a<1", "a in (", "=b"},
		api.AnnotationTreeSelect:        {"a,b", "a,,!b", "a,", "Upper", "has.dot", "!"},
		api.AnnotationNone:              {"yes"},
		api.AnnotationAll:               {"tRuE"},
		"propagate.hnc.x-k8s.io/selekt": {"a"},
		"propogate.hnc.x-k8s.io/select": {"a"},
	} {
		for _, value := range values {
			t.Run(key+"="+value, func(t *testing.T) {
				e2e.Refused(t, tenant.Create(t.Context(), annotated(e2e.ConfigMap(tenant.Root, e2e.Name("bad"), ""), key, value)), 400, key)
			})
		}
	}
	source := annotated(annotated(e2e.ConfigMap(tenant.Root, "one", ""), api.AnnotationSelect, "a"), api.AnnotationNone, "")
	e2e.Create(t, tenant, source)
	e2e.Refused(t, setAnnotation(t, tenant, source, api.AnnotationTreeSelect, "b"), 400, "more than one selector")
	e2e.Refused(t, setAnnotation(t, tenant, source, api.AnnotationSelect, "a!=b"), 400, api.AnnotationSelect)
}

func TestStoredBadSelectorGoesNowhere(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	child := e2e.Child(t, c, tenant.Root)
	source := e2e.ConfigMap(tenant.Root, "bad", "")
	e2e.Create(t, tenant, source)
	placed := e2e.AwaitCopy(t, c, source, child)

	e2e.Must(t, setAnnotation(t, e2e.Unchecked(t, c), source, api.AnnotationSelect, "a in ("))
	e2e.AwaitGone(t, c.Admin, placed)
	awaitEvent(t, c, source, api.EventCannotParseSelector)
	e2e.Subnamespace(t, tenant, tenant.Root)
	e2e.Must(t, setValue(t, tenant, source, "still editable"))
	e2e.Must(t, tenant.Delete(t.Context(), source))
}

func TestWhatWasStoredPastALimitGetsACondition(t *testing.T) {
	c := parallel(t)
	root, unchecked := e2e.Root(t, c), e2e.Unchecked(t, c)
	sub := e2e.Subnamespace(t, c.Admin, root)
	source := e2e.ConfigMap(root, "wordy", "")
	e2e.Create(t, c.Admin, source)
	placed := e2e.AwaitCopy(t, c, source, sub)

	e2e.Must(t, setAnnotation(t, unchecked, source, api.AnnotationSelect, strings.Repeat("a,", api.MaxSelectorItems)+"a"))
	e2e.Must(t, setAnnotation(t, unchecked, e2e.Anchor(root, sub), api.Group+"/note", strings.Repeat("x", api.MaxMetadataBytes)))
	e2e.AwaitProblem(t, c, root, api.ConditionBadConfiguration, api.ReasonTooLarge, `ConfigMap "wordy" gets no new copies`)
	e2e.AwaitProblem(t, c, sub, api.ConditionBadConfiguration, api.ReasonTooLarge, "the anchor")
	e2e.Must(t, e2e.Unchanged(t, c, placed))

	e2e.Must(t, removeAnnotation(t, c.Admin, source, api.AnnotationSelect))
	e2e.Must(t, removeAnnotation(t, c.Admin, e2e.Anchor(root, sub), api.Group+"/note"))
	e2e.AwaitHealthy(t, c, root)
	e2e.AwaitHealthy(t, c, sub)
}

func TestStoredSelectorsMustAllAgree(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	child := e2e.Child(t, c, root)
	leaf := e2e.Child(t, c, child)
	both, vetoed := e2e.ConfigMap(root, "both", ""), e2e.ConfigMap(root, "vetoed", "")
	both.Annotations = map[string]string{api.AnnotationSelect: api.TreeLabel(child), api.AnnotationTreeSelect: "!" + leaf}
	vetoed.Annotations = map[string]string{api.AnnotationAll: "true", api.AnnotationNone: "true"}
	e2e.Create(t, e2e.Unchecked(t, c), both, vetoed)

	e2e.AwaitCopy(t, c, both, child)
	e2e.Flush(t, c, root, child, leaf)
	e2e.Must(t, e2e.Absent(t, c.Admin, e2e.In(leaf, both)))
	e2e.Must(t, e2e.Absent(t, c.Admin, e2e.In(child, vetoed)))
	e2e.Must(t, setValue(t, c.Admin, both, "still editable"))
}
