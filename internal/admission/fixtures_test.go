package admission_test

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/addon"
	"github.com/espalier-k8s/espalier/internal/admission"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/quota"
	"github.com/espalier-k8s/espalier/test/treetest"
)

const operator = "operator"

// rule is a request, given as the call that validates it.
type rule func(*world) admission.Verdict

// testCase is one request and its answer. A case with no status is admitted.
type testCase struct {
	name, forest string
	setup        []func(*world)
	ask          rule
	// holds names the requester's rights, as describeRight does.
	holds []string

	status  int32
	code    metav1.CauseType
	message string
	// warnings has a part of each warning, in order.
	warnings []string
	// reads, if set, lists every read in order, with "; " between them. "none" stands for no reads.
	reads string
}

func run(t *testing.T, cases []testCase) {
	t.Helper()
	for _, tc := range cases {
		t.Run(tc.name, func(t *testing.T) {
			w := newWorld(t, tc.forest, tc.setup...)
			w.holds = tc.holds
			warnings, err := tc.ask(w).Resolve(w.gather)
			checkRefusal(t, err, tc.status, tc.code, tc.message)
			if !slices.EqualFunc(warnings, tc.warnings, strings.Contains) {
				t.Errorf("got the warnings %q, want %q", warnings, tc.warnings)
			}
			if got := strings.Join(w.reads, "; "); tc.reads != "" && got != strings.TrimPrefix(tc.reads, "none") {
				t.Errorf("got the reads\n%s\nwant\n%s", got, tc.reads)
			}
		})
	}
}

func checkRefusal(t *testing.T, err error, status int32, code metav1.CauseType, message string) {
	t.Helper()
	// The webhook answers 500 to an error that has no status of its own.
	got := int32(500)
	if refusal, refused := err.(*apierrors.StatusError); refused { //nolint:errorlint // The webhook does not unwrap either.
		got = refusal.ErrStatus.Code
	}
	switch {
	case err == nil && status == 0:
	case err == nil || got != status || !strings.Contains(err.Error(), message):
		t.Errorf("got %v (%d), want %d with %q", err, got, status, message)
	case status != 422 && status != 500 && !apierrors.HasStatusCause(err, code):
		t.Errorf("%v lacks the reason code %q", err, code)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// world is a cluster in which ConfigMaps propagate, Secrets are served but not watched, and "out" is excluded.
type world struct {
	*treetest.World

	t            *testing.T
	rules        *api.SubnamespaceRules
	addons       addon.Set
	quotas       usage
	configMaps   cache
	secrets      propagate.Objects
	clusterRoles map[string]*rbacv1.ClusterRole
	holds        []string
	// dryRun and listErr are the API server's answers.
	dryRun, listErr error
	// racing says that a conflicting move is in flight.
	racing bool
	// related are the moves in flight above or below.
	related policy.PendingMoves
	// onRead has the changes that the cache misses until a read of this description.
	onRead map[string]func(*world)

	catalog propagate.Catalog
	reads   []string
}

func newWorld(t *testing.T, forest string, setup ...func(*world)) *world {
	t.Helper()
	w := &world{
		World: treetest.Parse(t, forest), t: t, quotas: usage{quota.Set{}}, configMaps: cache{propagate.Objects{}}, secrets: propagate.Objects{},
		clusterRoles: map[string]*rbacv1.ClusterRole{}, onRead: map[string]func(*world){},
	}
	for _, apply := range setup {
		apply(w)
	}
	return w
}

func (w *world) Set() addon.Set                 { return w.addons }
func (w *world) Writable(namespace string) bool { return namespace != "out" }

func (w *world) facts() admission.Facts {
	configMaps, _ := propagate.NewRule(propagate.ConfigMaps(), api.ResourceSpec{})
	return admission.Facts{
		Graph: w.Forest, Names: w.Names, Anchor: w.anchor, AnchorsIn: w.anchorsIn, ExternalBelow: w.ExternalBelow, FewDescendants: w.FewDescendants,
		Settings: w.Settings, SubnamespaceRules: w.rules, Addons: w, Quotas: w.quotas, User: "ann", Now: metav1.Unix(100, 0), Catalog: w.catalog,
		KnownKinds: served(),
		Watched:    []admission.WatchedKind{{Rule: configMaps, Cache: w.configMaps}},
	}
}

func (w *world) anchor(namespace, name string) *api.SubnamespaceAnchor {
	for _, anchor := range w.AnchorsNamed(name) {
		if anchor.Namespace == namespace {
			return anchor
		}
	}
	return nil
}

func (w *world) anchorsIn(namespace string) iter.Seq[*api.SubnamespaceAnchor] {
	return func(yield func(*api.SubnamespaceAnchor) bool) {
		for _, name := range w.AnchorNames() {
			if anchor := w.anchor(namespace, name); anchor != nil && !yield(anchor) {
				return
			}
		}
	}
}

func served() propagate.Catalog {
	return propagate.Catalog{}.With(propagate.ConfigMaps()).With(propagate.Secrets()).With(propagate.Kind{Version: "v1", Resource: "pods", Name: "Pod"}).
		With(propagate.Kind{Version: "v1", Resource: "limitranges", Name: "LimitRange"})
}

func (w *world) gather(reads admission.Reads) (admission.Facts, error) {
	w.record(reads)
	if reads.Catalog {
		w.catalog = served()
	}
	f := w.facts()
	if reads.Move != nil {
		f.Raced, f.RelatedMoves = w.racing, w.related
	}
	for _, key := range reads.Lists {
		listing := admission.Listing{Kind: key.Kind, Objects: propagate.Objects{}, Err: w.listErr}
		for namespace, objects := range w.secrets {
			if w.listErr == nil && key.Kind == propagate.Secrets() && (key.Namespace == "" || key.Namespace == namespace) {
				listing.Objects[namespace] = objects
			}
		}
		f.Lists = append(f.Lists, listing)
	}
	for _, right := range reads.Rights {
		f.Rights = append(f.Rights, slices.Contains(w.holds, describeRight(right)))
	}
	for _, name := range reads.ClusterRoles {
		f.ClusterRoles = append(f.ClusterRoles, w.clusterRoles[name])
	}
	for range reads.DryRuns {
		f.DryRuns = append(f.DryRuns, w.dryRun)
	}
	if slices.Contains(w.reads, "ancestry unreachable") {
		return f, errors.New("the API server is down")
	}
	return f, nil
}

func (w *world) record(reads admission.Reads) {
	add := func(what string, items ...string) {
		if items = slices.DeleteFunc(slices.Clone(items), func(item string) bool { return item == "" }); len(items) == 0 {
			return
		}
		read := what + " " + strings.Join(items, ",")
		w.reads = append(w.reads, read)
		if catchUp := w.onRead[read]; catchUp != nil {
			catchUp(w)
		}
	}
	key := func(k admission.ObjectKey) string {
		return strings.TrimRight(k.Kind.Resource+"/"+k.Namespace+"/"+k.Name, "/")
	}
	add("ancestry", reads.Ancestry...)
	add("near", reads.NearAncestry...)
	add("subtree", reads.Subtree+reads.Members)
	add("read", map[bool]string{true: "configuration"}[reads.Configuration], map[bool]string{true: "catalog"}[reads.Catalog])
	add("quotas", reads.Quotas...)
	add("prefetch", each(reads.Prefetch, key)...)
	add("get", each(reads.Objects, key)...)
	add("list", each(reads.Lists, key)...)
	add("may", each(reads.Rights, describeRight)...)
	if reads.Move != nil {
		add("reserve", reads.Move.Child, reads.Move.Parent)
	}
	add("clusterroles", reads.ClusterRoles...)
	add("dry run in", each(reads.DryRuns, admission.Object.GetNamespace)...)
}

func each[T any](items []T, describe func(T) string) (described []string) {
	for _, item := range items {
		described = append(described, describe(item))
	}
	return described
}

// describeRight gives "operator", "admin a", "create namespaces" or "update resourcequotas a".
func describeRight(right admission.Right) string {
	switch right {
	case policy.OperatorRight():
		return operator
	case policy.AdminRight(right.Namespace):
		return "admin " + right.Namespace
	}
	return strings.Join(strings.Fields(fmt.Sprintln(right.Verb, right.Resource, right.Namespace, right.Name)), " ")
}

type cache struct{ propagate.Objects }

func (cache) Synced() bool { return true }

func (c cache) Get(namespace, name string) *propagate.Object {
	for _, object := range c.Objects[namespace] {
		if object.Name == name {
			return object
		}
	}
	return nil
}

func (c cache) Named(name string) (found []*propagate.Object) {
	for namespace := range c.Objects {
		if object := c.Get(namespace, name); object != nil {
			found = append(found, object)
		}
	}
	return found
}

// usage is a quota.UsageReader in which nothing has been counted.
type usage struct{ quota.Set }

func (usage) Total(*quota.Quota) corev1.ResourceList { return nil }
func (usage) Backings(string) []*quota.Backing       { return nil }

// parse decodes YAML. Empty text stands for no object.
func parse[T any](w *world, text string) (object *T) {
	w.t.Helper()
	if err := yaml.UnmarshalStrict([]byte(text), &object); err != nil {
		w.t.Fatal(err)
	}
	return object
}

func with(setup ...func(*world)) []func(*world) { return setup }

// stale makes a change that the cache sees only at this read.
func stale(read string, change func(*world)) func(*world) {
	return func(w *world) { w.onRead[read] = change }
}

func spec(namespace, text string) func(*world) {
	return func(w *world) {
		w.EditSpec(namespace, func(s *api.HierarchyConfigurationSpec) { *s = *parse[api.HierarchyConfigurationSpec](w, text) })
	}
}

func clusterRules(text string) func(*world) {
	return func(w *world) { w.rules = parse[api.SubnamespaceRules](w, text) }
}

func annotated(namespace, key, value string) func(*world) {
	return func(w *world) { w.EditNamespace(namespace, annotate(key, value)) }
}

func labelled(namespace, key, value string) func(*world) {
	return func(w *world) { w.EditNamespace(namespace, label(key, value)) }
}

// external makes the namespace "e" external.
func external(w *world) { w.EditNamespace("e", annotate(api.AnnotationManagedBy, "other")) }

func annotate(key, value string) func(*corev1.Namespace) {
	return func(n *corev1.Namespace) { metav1.SetMetaDataAnnotation(&n.ObjectMeta, key, value) }
}

func label(key, value string) func(*corev1.Namespace) {
	return func(n *corev1.Namespace) { metav1.SetMetaDataLabel(&n.ObjectMeta, key, value) }
}

// body is an object named "x", with annotations given as keys and values in turn.
func body(kind propagate.Kind, namespace string, annotations ...string) *unstructured.Unstructured {
	object, set := &unstructured.Unstructured{}, map[string]string{}
	for pair := range slices.Chunk(annotations, 2) {
		set[pair[0]] = pair[1]
	}
	object.SetGroupVersionKind(kind.GroupVersionKind())
	object.SetNamespace(namespace)
	object.SetName("x")
	object.SetAnnotations(set)
	return object
}

// configMap and secret add a user's own object named "x".
func configMap(namespace string, annotations ...string) func(*world) {
	return func(w *world) {
		w.configMaps.Add(propagate.Copier{}.Summarize(propagate.ConfigMaps(), body(propagate.ConfigMaps(), namespace, annotations...)))
	}
}

func secret(namespace string) func(*world) {
	return func(w *world) {
		w.secrets.Add(propagate.Copier{}.Summarize(propagate.Secrets(), body(propagate.Secrets(), namespace)))
	}
}

func noConfigMap(namespace string) func(*world) {
	return func(w *world) { delete(w.configMaps.Objects, namespace) }
}

// wide is a root "a" with more children than one check reads live.
func wide() string {
	forest := "a"
	for i := range 9 {
		forest += fmt.Sprintf(" c%d<a", i)
	}
	return forest
}
