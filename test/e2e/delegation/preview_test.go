package delegation

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/preview"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestAPreviewShowsACollisionAndTheRefusal(t *testing.T) {
	_, ana := parallel(t)
	name, to := create(t, ana.User, ana.Root, "a"), create(t, ana.User, ana.Root, "b")
	e2e.Create(t, ana, e2e.ConfigMap(name, "settings", "mine"), e2e.ConfigMap(to, "settings", "theirs"))
	result := hns(t.Context(), ana.User, "move", name, "--to", to, "--dry-run")
	e2e.Must(t, e2e.Equal(result.ExitCode, 1))
	e2e.Must(t, e2e.Contains(result.Stdout, "collide", fmt.Sprintf("ConfigMap/settings (from %s) in %s", to, name), "would refuse"))
	e2e.Must(t, e2e.Contains(result.Stderr, "would overwrite"))
}

// Each seed grows a forest, and then previews and makes random changes to it. What the preview says, applied to
// what the cluster held, must be what the cluster comes to hold.
func TestAPreviewEqualsWhatThenHappens(t *testing.T) {
	t.Parallel()
	// Each run has a kind of its own to reconfigure. Only an operator can make roots and orphans.
	for _, run := range []struct {
		seed     uint64
		operator bool
		resource string
		kind     schema.GroupVersionKind
	}{
		{1, false, "limitranges", schema.GroupVersionKind{Version: "v1", Kind: "LimitRange"}},
		{2, true, "networkpolicies", schema.GroupVersionKind{Group: "networking.k8s.io", Version: "v1", Kind: "NetworkPolicy"}},
	} {
		t.Run(fmt.Sprint("seed ", run.seed), func(t *testing.T) {
			c, ana := parallel(t)
			f := &forest{t: t, c: c, random: rand.New(rand.NewPCG(run.seed, 0)), actor: ana.User, resource: run.resource, kind: run.kind}
			f.names = []string{ana.Root, e2e.Root(t, c)}
			e2e.GrantAdmin(t, c, ana.User, f.names[1])
			if run.operator {
				f.actor = c.Admin
			}
			f.grow()
			effective := map[string]int{}
			for verb := range strings.FieldsSeq("config move label move adopt parent config move label config adopt move parent config delete move delete") {
				if f.try(verb) {
					effective[verb]++
				}
			}
			t.Log("changes that had an effect:", effective)
			if len(effective) < 5 {
				t.Errorf("the seed exercises too little: %v", effective)
			}
		})
	}
}

type forest struct {
	t        *testing.T
	c        *cluster.Cluster
	random   *rand.Rand
	actor    *cluster.User
	resource string
	kind     schema.GroupVersionKind
	// names start with the two roots.
	names []string
	now   facts
}

func (f *forest) pick(choices ...string) string { return choices[f.random.IntN(len(choices))] }

func (f *forest) grow() {
	for i := range 7 {
		if parent := f.pick(f.names...); i%3 == 1 {
			f.names = append(f.names, e2e.Child(f.t, f.c, parent))
		} else {
			f.names = append(f.names, e2e.Subnamespace(f.t, f.c.Admin, parent))
		}
	}
	// Descendants first, so that a name that is drawn twice is refused rather than raced for.
	for _, namespace := range slices.Backward(f.names) {
		own := &unstructured.Unstructured{}
		own.SetGroupVersionKind(f.kind)
		own.SetNamespace(namespace)
		own.SetName(f.pick("a-", "b-") + namespace)
		for _, source := range []client.Object{
			own,
			e2e.ConfigMap(namespace, f.pick("shared", "cm-"+namespace, "cm-"+namespace), "v"),
			e2e.Binding(namespace, f.pick("team", "rb-"+namespace), f.pick("view", "edit"), f.pick("kim", "lee", "max")),
		} {
			selectors := []map[string]string{nil, nil, {api.AnnotationAll: "true"}, {api.AnnotationSelect: tier + "=gold"}, {api.AnnotationTreeSelect: "!" + f.pick(f.names...)}}
			source.SetAnnotations(selectors[f.random.IntN(len(selectors))])
			if err := f.c.Admin.Create(f.t.Context(), source); err != nil {
				e2e.Must(f.t, e2e.Contains(err.Error(), "would overwrite"))
			}
		}
	}
	f.settle()
}

// command draws a change of the given sort.
func (f *forest) command(verb string) (*cluster.User, []string) {
	live := slices.DeleteFunc(slices.Clone(f.names), func(name string) bool { return f.now[name] == nil })
	having := func(anchor bool) []string {
		names := slices.DeleteFunc(slices.Clone(live[2:]), func(name string) bool { return (f.anchorOf(name) != "") != anchor })
		if len(names) == 0 {
			return live[2:]
		}
		return names
	}
	switch verb {
	case "move":
		return f.actor, []string{"move", f.pick(live[2:]...), "--to", f.pick(live...)}
	case "adopt":
		return f.actor, []string{"adopt", f.pick(having(false)...), "-n", f.pick(live...)}
	case "parent":
		return f.actor, []string{"set", f.pick(having(false)...), "--parent", f.pick(live...)}
	case "label":
		return f.actor, []string{"set", f.pick(live...), "--label", tier + f.pick("=gold", "=gold", "=silver")}
	case "delete":
		name := f.pick(having(true)...)
		return f.actor, []string{"delete", name, "-n", f.anchorOf(name), "-a"}
	default:
		return f.c.Admin, []string{
			"config", "set-resource", f.resource, "--group", f.kind.Group, "--mode", f.pick("Propagate", "Propagate", "AllowPropagate", "Remove"),
			"--exclude-names", f.pick("", "a-*"), "--subtrees", f.pick("", "", live[0]),
		}
	}
}

func (f *forest) anchorOf(name string) string {
	return e2e.Get(f.t, f.c.Admin, e2e.Namespace(name)).Annotations[api.AnnotationSubnamespaceOf]
}

// try previews a change, makes it, and compares. It reports whether anything changed.
func (f *forest) try(verb string) bool {
	t := f.t
	user, args := f.command(verb)
	before := f.now
	said := decoded[preview.Result](t, hns(t.Context(), user, append(slices.Clone(args), "--dry-run", "-o", "json")...))
	t.Logf("%s: %s %s", strings.Join(args, " "), said.Verdict, said.Reason)
	e2e.Must(t, e2e.Equal(f.observe(), before))
	e2e.Must(t, e2e.Equal(said.Unreadable, nil))

	done := hns(t.Context(), user, args...)
	if said.Verdict != preview.Undecided && (said.Verdict == preview.Admitted) != (done.Err == nil) {
		t.Fatalf("the preview said %s, and then: %v", said.Verdict, done.Err)
	}
	want := before
	if done.Err == nil {
		want = before.after(said.Effects)
	}
	e2e.Eventually(t, "what the preview said", func() error { return e2e.Equal(f.observe(), want) })
	f.settle()
	e2e.Must(t, e2e.Equal(f.now, want))
	return e2e.Equal(before, want) != nil
}

// settle waits until the manager has nothing left to do, and records what there is then.
func (f *forest) settle() {
	e2e.EditConfiguration(f.t, f.c, func(*api.HNCConfigurationSpec) {})
	e2e.Eventually(f.t, "claims to act", func() error {
		var anchors api.SubnamespaceAnchorList
		e2e.Must(f.t, f.c.Admin.List(f.t.Context(), &anchors))
		for _, anchor := range anchors.Items {
			if f.now[anchor.Name] != nil && anchor.DeletionTimestamp == nil && anchor.Status.State != api.AnchorOk {
				return fmt.Errorf("anchor %s/%s is %q", anchor.Namespace, anchor.Name, anchor.Status.State)
			}
		}
		return nil
	})
	current := f.observe()
	for _, root := range f.names[:2] {
		e2e.Flush(f.t, f.c, root, current.below(root)...)
	}
	f.now = f.observe()
}

// facts are, for each namespace that is not being deleted, its parent, its managed label, who has which role,
// and where each of its objects comes from.
type facts map[string]map[string]string

func (f *forest) observe() facts {
	seen := facts{}
	for _, name := range f.names {
		namespace, err := e2e.Read(f.t, f.c.Admin, e2e.Namespace(name))
		e2e.Must(f.t, client.IgnoreNotFound(err))
		if err != nil || namespace.DeletionTimestamp != nil {
			continue
		}
		hierarchy, err := e2e.Read(f.t, f.c.Admin, e2e.Hierarchy(name))
		e2e.Must(f.t, client.IgnoreNotFound(err))
		seen[name] = map[string]string{"parent": hierarchy.Spec.Parent, tier: namespace.Labels[tier]}
	}
	var bindings rbacv1.RoleBindingList
	e2e.Must(f.t, f.c.Admin.List(f.t.Context(), &bindings))
	for _, binding := range bindings.Items {
		seen.set(binding.Namespace, "RoleBinding/"+binding.Name, binding.Labels[api.LabelInheritedFrom])
		for _, subject := range binding.Subjects {
			seen.set(binding.Namespace, "User/"+subject.Name+" ClusterRole/"+binding.RoleRef.Name, "")
		}
	}
	for _, kind := range []schema.GroupVersionKind{f.kind, {Version: "v1", Kind: "ConfigMap"}} {
		var objects unstructured.UnstructuredList
		objects.SetGroupVersionKind(kind)
		e2e.Must(f.t, f.c.Admin.List(f.t.Context(), &objects))
		for _, object := range objects.Items {
			seen.set(object.GetNamespace(), kind.Kind+"/"+object.GetName(), object.GetLabels()[api.LabelInheritedFrom])
		}
	}
	return seen
}

func (s facts) set(namespace, key, value string) {
	if s[namespace] != nil {
		s[namespace][key] = value
	}
}

func (s facts) below(parent string) []string {
	var names []string
	for name := range s {
		if s[name]["parent"] == parent {
			names = append(append(names, name), s.below(name)...)
		}
	}
	return names
}

func (s facts) after(effects preview.Effects) facts {
	next := facts{}
	for name := range s {
		if !slices.Contains(effects.DeletedNamespaces, name) {
			next[name] = maps.Clone(s[name])
		}
	}
	for _, change := range effects.Parents {
		next.set(change.Namespace, "parent", change.To)
	}
	for _, change := range effects.Labels {
		next.set(change.Namespace, change.Key, ptr.Deref(change.To, ""))
	}
	for _, access := range effects.AccessLost {
		delete(next[access.Namespace], access.Subject+" "+access.Role)
	}
	for _, access := range effects.AccessGained {
		next.set(access.Namespace, access.Subject+" "+access.Role, "")
	}
	for _, object := range effects.Objects {
		if key := object.Kind + "/" + object.Name; object.Action == propagate.Delete {
			delete(next[object.Namespace], key)
		} else if object.Action != propagate.Collide {
			next.set(object.Namespace, key, object.From)
		}
	}
	return next
}
