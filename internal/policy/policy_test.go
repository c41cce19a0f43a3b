package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/tree"
	"github.com/espalier-k8s/espalier/test/treetest"
)

// expectError wants an error with this text in it, or none if the text is empty.
func expectError(t *testing.T, err error, text string) {
	t.Helper()
	if (err == nil) != (text == "") || err != nil && !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want %q", err, text)
	}
}

func TestPatternsAreAnchoredAsAGroup(t *testing.T) {
	settings, err := policy.Compile(api.ManagerSettings{
		IncludedNamespaceRegex: "shop|lab-.*", ExcludedNamespaceRegex: ".*-old", ExcludedNamespaces: []string{"lab-x"},
		ManagedNamespaceLabels: []string{"team|.*/.*"},
	})
	expectError(t, err, "")
	for name, want := range map[string]bool{"shop": true, "shopping": false, "my-lab-a": false, "lab-a": true, "lab-old": false, "lab-x": false, "lab-/": false} {
		if got := settings.Scope.AdmitsName(name); got != want {
			t.Errorf("%q is managed: %v, want %v", name, got, want)
		}
	}
	for key, want := range map[string]bool{
		"team": true, "teams": false, "a/b": true, api.TreeLabel("a"): false, api.LabelIncludedNamespace: false, corev1.LabelMetadataName: false,
	} {
		if got := settings.Labels.Cover(key); got != want {
			t.Errorf("%q is covered: %v, want %v", key, got, want)
		}
	}
}

func TestABadFlagIsNamed(t *testing.T) {
	for flag, settings := range map[string]api.ManagerSettings{
		"--included-namespace-regex":     {IncludedNamespaceRegex: "a)|(b"},
		"--excluded-namespace-regex":     {ExcludedNamespaceRegex: "["},
		"--namespace-selector":           {NamespaceSelector: "a in"},
		"--managed-namespace-label":      {ManagedNamespaceLabels: []string{".*"}},
		"--managed-namespace-annotation": {ManagedNamespaceAnnotations: []string{"("}},
	} {
		_, err := policy.Compile(settings)
		expectError(t, err, flag)
	}
}

func TestTheSelectorDecidesOnlyWhoMayJoin(t *testing.T) {
	settings, err := policy.Compile(api.ManagerSettings{NamespaceSelector: "tenant"})
	expectError(t, err, "")
	world := treetest.Parse(t, "parent child<parent alone labelled quota")
	world.EditNamespace("labelled", func(n *corev1.Namespace) { n.Labels["tenant"] = "" })
	world.SetInUse("quota", "budget", true)
	for _, name := range world.Names() {
		if got := settings.Manages(world.Node(name)); got != (name != "alone") {
			t.Errorf("%q is managed: %v", name, got)
		}
	}
}

func TestConsents(t *testing.T) {
	world := treetest.Parse(t, "a b<a c<b d<c e<b x y<x")
	for move, want := range map[string][]string{"x e": {"e"}, "d ": {"a"}, "d y": {"a", "y"}, "d e": {"b"}, "d a": {"a"}, "e d": {"b"}, "a ": nil} {
		name, parentName, _ := strings.Cut(move, " ")
		var parent *tree.Lineage
		if parentName != "" {
			parent = new(world.Trace(parentName))
		}
		var got []string
		for _, consent := range policy.Consents(world.Trace(name), parent) {
			got = append(got, consent.Namespace)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("moving %q under %q: %s", name, parentName, diff)
		}
	}
}

func TestDeletion(t *testing.T) {
	world := treetest.Parse(t, "a b<<a c<<b full<c kept<<b going<b! ops<a")
	retained := treetest.Anchor("b", "kept")
	retained.Spec.DeletionPolicy = api.DeletionPolicyRetain
	world.SetAnchor("b", "kept", retained)
	check := func(got, want []string) {
		t.Helper()
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
			t.Error(diff)
		}
	}
	check(policy.Deletion(world, "a").Deleted, []string{"a", "b", "c"})
	check(policy.Deletion(world, "a").Orphaned, []string{"ops", "kept", "full"})
	check(policy.NamespaceDeletionBlockers(world, "a"), []string{"b"})
	check(policy.AnchorDeletionBlockers(world, "c"), []string{"full"})

	world.EditSpec("b", func(spec *api.HierarchyConfigurationSpec) { spec.AllowCascadingDeletion = true })
	check(policy.AnchorDeletionBlockers(world, "c"), nil)
	check(policy.NamespaceDeletionBlockers(world, "a"), []string{"b"})
	check(policy.Deletion(treetest.Parse(t, "a<<b b<<a"), "a").Deleted, []string{"a", "b"})
}

func TestPlacement(t *testing.T) {
	chain := "n0"
	for i := range api.MaxDepth + 1 {
		chain += fmt.Sprintf(" n%d<n%d", i+1, i)
	}
	type rules = api.SubnamespaceRules
	for _, tc := range []struct {
		name, forest, placed string
		cluster              *rules
		set                  map[string]rules
		want                 string
	}{
		{name: "root and parent", forest: "a b<a a-b-c<<b", placed: "a-b-c", cluster: &rules{NamePattern: "$(ROOT)-$(PARENT)-.*"}},
		{name: "whole name", forest: "a xa-b<<a", placed: "xa-b", cluster: &rules{NamePattern: "$(ROOT)-.*|z"}, want: `in the HNCConfiguration; the whole name must match "a-.*|z"`},
		{name: "a full namespace has any name", forest: "a b<a", placed: "b", cluster: &rules{NamePattern: "x", MaxDepth: new(int32(0))}},
		{name: "all of a moved subtree", forest: "a b<a c<<b", placed: "b", set: map[string]rules{"a": {NamePattern: "a-.*"}}, want: `the name "c" breaks`},
		{name: "a descendant cannot loosen", forest: "a b<a c<<b", placed: "c", set: map[string]rules{"a": {MaxDepth: new(int32(1))}, "b": {MaxDepth: new(int32(5))}}, want: `maxDepth is 1 in the HierarchyConfiguration of "a"`},
		{name: "depth counts from the rule", forest: "a b<a c<<b", placed: "c", set: map[string]rules{"b": {MaxDepth: new(int32(1))}}},
		{name: "a rule inside the moved subtree", forest: "a b<a c<<b", placed: "b", set: map[string]rules{"b": {NamePattern: "b-.*"}}},
		{name: "a stored bad pattern fails closed", forest: "a b<<a", placed: "b", set: map[string]rules{"a": {NamePattern: "("}}, want: "does not compile"},
		{name: "the limit", forest: chain, placed: "n1", want: `"n101" would be 101 levels below its root, and the limit on depth is 100`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			world := treetest.Parse(t, tc.forest)
			for name, set := range tc.set {
				world.EditSpec(name, func(spec *api.HierarchyConfigurationSpec) { spec.Subnamespaces = &set })
			}
			expectError(t, policy.CheckPlacement(world.Settings, world, tc.placed, tc.cluster), tc.want)
		})
	}
	expectError(t, policy.CheckPattern(&rules{NamePattern: "$(root)-.*"}), "only $(ROOT) and $(PARENT)")
}

func TestAClaimActsOnce(t *testing.T) {
	world := treetest.Parse(t, "east west app<<east")
	claim := func(parent string) *api.SubnamespaceAnchor {
		anchor := treetest.Anchor(parent, "app")
		anchor.Spec.Claim = new(policy.NewClaim(world.Node("app"), parent))
		return anchor
	}
	follow := func(anchor *api.SubnamespaceAnchor) {
		expectError(t, policy.CheckClaim(anchor, world.Node("app")), "")
		spent := policy.UseClaim(anchor, world.Node("app"))
		world.EditNamespace("app", func(n *corev1.Namespace) {
			n.Annotations[api.AnnotationClaims], n.Annotations[api.AnnotationSubnamespaceOf] = spent, anchor.Namespace
		})
	}
	first := claim("west")
	follow(first)
	expectError(t, policy.CheckClaim(first, world.Node("app")), `"app" now has another parent`)
	follow(claim("east"))
	expectError(t, policy.CheckClaim(first, world.Node("app")), "set spec.claim.repeat to 1")
	follow(claim("west"))

	last := claim("east")
	world.EditNamespace("app", func(n *corev1.Namespace) { n.UID = "remade" })
	expectError(t, policy.CheckClaim(last, world.Node("app")), "spec.claim.uid")
}

func TestAnAdmittedClaimIsCheckedAgain(t *testing.T) {
	for _, tc := range []struct {
		name, forest, want string
		cluster            *api.SubnamespaceRules
		pending            bool
	}{
		{name: "still holds", forest: "east west app<<east", pending: true},
		{name: "moved since", forest: "north west app<<north", want: "now has another parent"},
		{name: "would close a cycle", forest: "east app<<east west<app", want: "would be halted", pending: true},
		{name: "breaks a new rule", forest: "east west app<<east", cluster: &api.SubnamespaceRules{NamePattern: "x"}, want: "breaks namePattern", pending: true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			world, anchor := treetest.Parse(t, tc.forest), treetest.Anchor("west", "app")
			anchor.Spec.Claim = &api.Claim{UID: "uid-app", FromParent: "east"}
			expectError(t, policy.RecheckClaim(world.Settings, world, anchor, tc.cluster), tc.want)
			if got := policy.ClaimPending(anchor, world.Node("app")); got != tc.pending {
				t.Errorf("the claim is pending: %v", got)
			}
		})
	}
}

func TestTheGarbageCollectorIsKnownUnderBothNames(t *testing.T) {
	for user, want := range map[string]bool{
		"system:serviceaccount:kube-system:generic-garbage-collector": true, "system:kube-controller-manager": true,
		"system:serviceaccount:kube-system:namespace-controller": false,
	} {
		if got := policy.IsGarbageCollector(user); got != want {
			t.Errorf("%s is the garbage collector: %v", user, got)
		}
	}
}

func TestEntriesAreJudgedByWhatChanges(t *testing.T) {
	settings := treetest.Parse(t, "").Settings
	bad := policy.Entries{Labels: []api.MetaKVP{{Key: "unmanaged"}}}
	expectError(t, policy.CheckEntries(settings, policy.Entries{}, bad).ToAggregate(), "--managed-namespace-label")
	expectError(t, policy.CheckEntries(settings, bad, bad).ToAggregate(), "")
	for want, entries := range map[string]policy.Entries{
		"spec.labels[example.com/a]": {Labels: []api.MetaKVP{{Key: "example.com/a", Value: "two words"}}},
		"at most 256":                {Annotations: make([]api.MetaKVP, api.MaxManagedEntries+1)},
		"196608":                     {Annotations: []api.MetaKVP{{Key: "example.com/a", Value: strings.Repeat("x", 192<<10)}}},
	} {
		expectError(t, policy.CheckEntries(settings, policy.Entries{}, entries).ToAggregate(), want)
	}
}

func TestACostlyNamePatternIsRefused(t *testing.T) {
	for pattern, want := range map[string]string{
		"[a-z]{1,63}": "", "$(ROOT)-(dev|test|prod)(-[a-z0-9]{1,40}){0,3}": "", "$(ROOT)-$(PARENT)-.*": "",
		".{0,1000}.{0,1000}": "2000 steps", "((a|b){30}){30}x{900}": "2000 steps", `\pL{1,63}`: "2000 steps", "($(ROOT)){40}": "2000 steps",
	} {
		expectError(t, policy.CheckPattern(&api.SubnamespaceRules{NamePattern: pattern}), want)
	}
}
