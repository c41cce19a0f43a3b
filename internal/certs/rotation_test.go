package certs

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/espalier-k8s/espalier/internal/certificate"
	"github.com/espalier-k8s/espalier/test/pki"
)

const testName = "hnc-webhook-service.hnc-system.svc"

func issued(t *testing.T, ca *pki.Certificate) *certificate.Certificate {
	t.Helper()
	leaf := pki.Issue(t, ca, pki.Request{DNSName: testName})
	c, err := certificate.Load(certificate.Files{Cert: leaf.Chain, Key: leaf.Key, CA: leaf.Root}, testName, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestCertificateIsServedOnlyOnceTrusted(t *testing.T) {
	oldCA, newCA := pki.NewCA(t), pki.NewCA(t)
	old, renewed, replaced := issued(t, oldCA), issued(t, oldCA), issued(t, newCA)
	onlyOld, onlyNew, both := certificate.Bundle{oldCA.Certificate}, certificate.Bundle{newCA.Certificate}, certificate.Bundle{oldCA.Certificate, newCA.Certificate}
	start := time.Now()
	type step struct {
		after   time.Duration
		bundles []certificate.Bundle
		want    *certificate.Certificate
	}
	for name, c := range map[string]struct {
		serving, next *certificate.Certificate
		external      bool
		steps         []step
	}{
		"a renewal by the same CA": {old, renewed, false, []step{{0, []certificate.Bundle{onlyOld}, renewed}}},
		"a restart":                {nil, old, false, []step{{0, []certificate.Bundle{onlyOld}, old}}},
		"no configuration":         {nil, old, false, []step{{0, nil, old}}},
		"a first start":            {nil, old, false, []step{{0, []certificate.Bundle{nil}, nil}, {0, []certificate.Bundle{onlyOld}, nil}, {settleTime, []certificate.Bundle{onlyOld}, old}}},
		"a new CA": {old, replaced, false, []step{
			{0, []certificate.Bundle{onlyOld, onlyOld}, old},
			{time.Minute, []certificate.Bundle{both, onlyOld}, old},
			{time.Minute, []certificate.Bundle{both, both}, old},
			{time.Minute + settleTime, []certificate.Bundle{both, both}, replaced},
		}},
		"a new CA that another replica has just published": {old, replaced, false, []step{{0, []certificate.Bundle{both}, old}, {settleTime, []certificate.Bundle{both}, replaced}}},
		"the old one expires first":                        {old, replaced, false, []step{{old.NotAfter.Sub(start), []certificate.Bundle{onlyOld}, replaced}}},
		"an injector that overlaps":                        {old, replaced, true, []step{{0, []certificate.Bundle{onlyOld}, old}, {time.Minute, []certificate.Bundle{onlyOld}, old}, {time.Hour, []certificate.Bundle{both}, replaced}}},
		"an injector that replaces":                        {old, replaced, true, []step{{0, []certificate.Bundle{onlyOld}, old}, {0, []certificate.Bundle{onlyNew}, replaced}}},
		"a public CA":                                      {nil, old, true, []step{{0, []certificate.Bundle{nil}, old}}},
	} {
		h := handover{serving: c.serving}
		for i, s := range c.steps {
			var webhooks []webhook
			for _, b := range s.bundles {
				webhooks = append(webhooks, webhook{configuration: &metav1.ObjectMeta{}, bundle: b, external: c.external})
			}
			waiting := h.advance(c.next, webhooks, start.Add(s.after))
			if h.serving != s.want {
				t.Errorf("%s, step %d: serving the next certificate is %t (waiting for: %v)", name, i, h.serving == c.next, waiting)
			}
		}
	}
}

func TestNewReplicaWaitsForABundleThatOthersPublish(t *testing.T) {
	oldCA, newCA := pki.NewCA(t), pki.NewCA(t)
	next := issued(t, newCA)
	withoutCA := *next
	withoutCA.CAs = nil
	injected := map[string]string{certificate.InjectorAnnotation: "hnc-system/hnc-serving-cert"}
	for name, c := range map[string]struct {
		next        *certificate.Certificate
		annotations map[string]string
		bundle      certificate.Bundle
		waits       bool
	}{
		"the injector has not added the CA":    {next, injected, certificate.Bundle{oldCA.Certificate}, true},
		"the injector has published nothing":   {next, injected, nil, true},
		"another tool has not added the CA":    {&withoutCA, nil, certificate.Bundle{oldCA.Certificate}, true},
		"the injector has added the CA":        {next, injected, certificate.Bundle{oldCA.Certificate, newCA.Certificate}, false},
		"the issuer gives the injector no CA":  {&withoutCA, injected, nil, false},
		"the API servers use their system CAs": {next, nil, nil, false},
	} {
		var h handover
		start := time.Now()
		hooks := []webhook{{configuration: &metav1.ObjectMeta{Annotations: c.annotations}, bundle: c.bundle, external: true}}
		err := h.advance(c.next, hooks, start)
		if (h.serving == nil) != c.waits || (err != nil) != c.waits {
			t.Errorf("%s: serving is %t, with the error %v", name, h.serving != nil, err)
		}
		hooks[0].bundle = append(hooks[0].bundle, newCA.Certificate)
		if err := h.advance(c.next, hooks, start.Add(settleTime)); err != nil || h.serving != c.next {
			t.Errorf("%s: it does not serve once the CA is published: %v", name, err)
		}
	}
}

func TestBundlesOverlapAndThenShrink(t *testing.T) {
	start := time.Now()
	ours, theirs := pki.NewCA(t).Certificate, pki.NewCA(t).Certificate
	brief := pki.Issue(t, nil, pki.Request{NotAfter: start.Add(time.Minute)}).Certificate
	wiped, _ := certificate.ParseBundle([]byte("Cg=="))
	o := overlap{period: time.Hour}
	for _, step := range []struct {
		name             string
		after            time.Duration
		have, used, want certificate.Bundle
	}{
		{"a wiped bundle is filled", 0, wiped, certificate.Bundle{ours, ours}, certificate.Bundle{ours}},
		{"other CAs stay", 0, certificate.Bundle{theirs, brief}, certificate.Bundle{ours}, certificate.Bundle{theirs, brief, ours}},
		{"an expired one goes", 2 * time.Minute, certificate.Bundle{theirs, brief, ours}, certificate.Bundle{ours}, certificate.Bundle{theirs, ours}},
		{"the order is kept, so replicas agree", 59 * time.Minute, certificate.Bundle{ours, theirs}, certificate.Bundle{ours}, certificate.Bundle{ours, theirs}},
		{"an unused one goes after the overlap", time.Hour, certificate.Bundle{theirs, ours}, certificate.Bundle{ours}, certificate.Bundle{ours}},
		{"at rest", time.Hour, certificate.Bundle{ours}, certificate.Bundle{ours}, certificate.Bundle{ours}},
		{"one that is put back gets a new overlap", time.Hour, certificate.Bundle{ours, theirs}, certificate.Bundle{ours}, certificate.Bundle{ours, theirs}},
		{"our own gets one from when it is replaced", 3 * time.Hour, certificate.Bundle{ours, theirs}, certificate.Bundle{theirs}, certificate.Bundle{ours, theirs}},
	} {
		if got := o.wanted([]certificate.Bundle{step.have}, step.used, start.Add(step.after))[0]; !got.Equal(step.want) {
			t.Errorf("%s: got %d CAs, want %d, or others", step.name, len(got), len(step.want))
		}
	}
}
