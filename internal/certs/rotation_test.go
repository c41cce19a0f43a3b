package certs

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/espalier-k8s/espalier/test/pki"
)

func issued(t *testing.T, ca *pki.Certificate) *credential {
	t.Helper()
	c, err := load(materialOf(pki.Issue(t, ca, pki.Request{DNSName: testName})), testName, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestCertificateIsServedOnlyOnceTrusted(t *testing.T) {
	oldCA, newCA := pki.NewCA(t), pki.NewCA(t)
	old, renewed, replaced := issued(t, oldCA), issued(t, oldCA), issued(t, newCA)
	onlyOld, onlyNew, both := bundle{oldCA.Certificate}, bundle{newCA.Certificate}, bundle{oldCA.Certificate, newCA.Certificate}
	start := time.Now()
	type step struct {
		after   time.Duration
		bundles []bundle
		want    *credential
	}
	for name, c := range map[string]struct {
		serving, next *credential
		foreign       bool
		steps         []step
	}{
		"a renewal by the same CA": {old, renewed, false, []step{{0, []bundle{onlyOld}, renewed}}},
		"a restart":                {nil, old, false, []step{{0, []bundle{onlyOld}, old}}},
		"no configuration":         {nil, old, false, []step{{0, nil, old}}},
		"a first start":            {nil, old, false, []step{{0, []bundle{nil}, nil}, {0, []bundle{onlyOld}, nil}, {settleTime, []bundle{onlyOld}, old}}},
		"a new CA": {old, replaced, false, []step{
			{0, []bundle{onlyOld, onlyOld}, old},
			{time.Minute, []bundle{both, onlyOld}, old},
			{time.Minute, []bundle{both, both}, old},
			{time.Minute + settleTime, []bundle{both, both}, replaced},
		}},
		"a new CA that another replica has just published": {old, replaced, false, []step{{0, []bundle{both}, old}, {settleTime, []bundle{both}, replaced}}},
		"the old one expires first":                        {old, replaced, false, []step{{old.notAfter.Sub(start), []bundle{onlyOld}, replaced}}},
		"an injector that overlaps":                        {old, replaced, true, []step{{0, []bundle{onlyOld}, old}, {time.Minute, []bundle{onlyOld}, old}, {time.Hour, []bundle{both}, replaced}}},
		"an injector that replaces":                        {old, replaced, true, []step{{0, []bundle{onlyOld}, old}, {0, []bundle{onlyNew}, replaced}}},
		"a public CA":                                      {nil, old, true, []step{{0, []bundle{nil}, old}}},
	} {
		h := handover{serving: c.serving}
		for i, s := range c.steps {
			var hooks []hook
			for _, b := range s.bundles {
				hooks = append(hooks, hook{configuration: &metav1.ObjectMeta{}, bundle: b, foreign: c.foreign})
			}
			waiting := h.advance(c.next, hooks, start.Add(s.after))
			if h.serving != s.want {
				t.Errorf("%s, step %d: serving the next certificate is %t (waiting for: %v)", name, i, h.serving == c.next, waiting)
			}
		}
	}
}

func TestBundlesOverlapAndThenShrink(t *testing.T) {
	start := time.Now()
	ours, theirs := pki.NewCA(t).Certificate, pki.NewCA(t).Certificate
	brief := pki.Issue(t, nil, pki.Request{NotAfter: start.Add(time.Minute)}).Certificate
	o := overlap{period: time.Hour}
	for _, step := range []struct {
		name             string
		after            time.Duration
		have, used, want bundle
	}{
		{"a wiped bundle is filled", 0, parseBundle([]byte("Cg==")), bundle{ours, ours}, bundle{ours}},
		{"other CAs stay", 0, bundle{theirs, brief}, bundle{ours}, bundle{theirs, brief, ours}},
		{"an expired one goes", 2 * time.Minute, bundle{theirs, brief, ours}, bundle{ours}, bundle{theirs, ours}},
		{"the order is kept, so replicas agree", 59 * time.Minute, bundle{ours, theirs}, bundle{ours}, bundle{ours, theirs}},
		{"an unused one goes after the overlap", time.Hour, bundle{theirs, ours}, bundle{ours}, bundle{ours}},
		{"at rest", time.Hour, bundle{ours}, bundle{ours}, bundle{ours}},
		{"one that is put back gets a new overlap", time.Hour, bundle{ours, theirs}, bundle{ours}, bundle{ours, theirs}},
		{"our own gets one from when it is replaced", 3 * time.Hour, bundle{ours, theirs}, bundle{theirs}, bundle{ours, theirs}},
	} {
		if got := o.wanted([]bundle{step.have}, step.used, start.Add(step.after))[0]; !got.equal(step.want) {
			t.Errorf("%s: got %d CAs, want %d, or others", step.name, len(got), len(step.want))
		}
	}
}
