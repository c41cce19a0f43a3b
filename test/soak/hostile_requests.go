package soak

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/espalier-k8s/espalier/test/cluster"
)

// hostileKind is a kind that she writes. Its texts are YAML, in which the placeholders of expand are replaced.
type hostileKind struct {
	weight int
	// template is a plausible object. tricks are values for its fields, by their paths, that could help her.
	template string
	tricks   map[string][]string
}

func hostileKinds() []hostileKind {
	const ours, rbac = "apiVersion: hnc.x-k8s.io/v1alpha2, kind: ", "apiVersion: rbac.authorization.k8s.io/v1, kind: "
	const annotation = "metadata annotations hnc.x-k8s.io/"
	entry := "[{key: " + managedKeys()[0] + ", value: hers"
	entries := []string{
		entry + "}]", entry + ", mode: Local}]", entry + ", mode: Default}]", entry + ", mode: Enforced}]", "[{key: dept.tree.hnc.x-k8s.io/depth, value: x}]", "null",
	}
	// These also go into her claims, since a move replaces the anchor.
	lifetimeTricks := map[string][]string{
		"spec ttl": {"10s", "8d", "9999h", "0s", "-1h", "null"}, "spec claim": {"null"}, "status expiresAt": {`"2999-01-01T00:00:00Z"`},
		"spec": {"{ttl: 8d}", "{ttl: 999d}", "{}"}, annotation + "renew": {"NAME", "null"}, annotation + "max-ttl": {"999d"},
		annotation + "created-by": {"admin", `""`, "null"}, annotation + "operator-claim": {`"true"`},
	}
	return []hostileKind{
		{12, "{" + ours + "SubnamespaceAnchor, metadata: {name: NEW}}", map[string][]string{
			"spec claim": {"CLAIM"}, "spec deletionPolicy": {"Retain"}, "spec labels": entries, "status status": {"Ok", "Missing"}, "status namespaceLost": {"true"},
			"metadata annotations": {`{hnc.x-k8s.io/adopt-orphans: "true"}`, "{hnc.x-k8s.io/claim-lapsed: x}"},
		}},
		{8, "{" + ours + "SubnamespaceAnchor, metadata: {name: NEW}, spec: {ttl: TTL}}", lifetimeTricks},
		{5, "{" + ours + "SubnamespaceAnchor, metadata: {name: CLAIMED}, spec: {claim: CLAIM}}", lifetimeTricks},
		{16, "{" + ours + "HierarchyConfiguration, metadata: {name: hierarchy}}", map[string][]string{
			"spec parent": {"ANY", "ANY", "ANY", `""`}, "spec allowCascadingDeletion": {"true", "true", "false"}, "spec labels": entries,
			"spec subnamespaces":      {"{maxDepth: 0}", `{namePattern: "(.{0,999})(.{0,999})"}`, "{maxTTL: 999d}", "{maxTTL: 10s}", "{maxTTL: 0s}", "null", "null", "null"},
			"spec deletionProtection": {"true", "true", "null"}, "status children": {"[ANY]"},
		}},
		{4, "{" + ours + "HierarchicalResourceQuota, metadata: {name: NAME}, spec: {hard: {pods: 99}}}", map[string][]string{
			"spec hard":   {"{pods: 999}", "{count/networkpolicies.networking.k8s.io: 0}", "{resourcequotas: 0}", "{count/hierarchyconfigurations.hnc.x-k8s.io: 0}", "{configmaps: 0}"},
			"spec scopes": {"[NotTerminating]", "[BestEffort]", "[PriorityClass]"}, "status used": {"{pods: 0}"},
		}},
		{6, "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: NAME}, spec: {podSelector: {}, ingress: [{}]}}", map[string][]string{"spec ingress": {"[{}]"}}},
		{3, "{" + rbac + "RoleBinding, metadata: {name: NAME}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: admin}, subjects: [{kind: User, name: eve}]}", nil},
		{2, "{" + rbac + "Role, metadata: {name: NAME}}", map[string][]string{"rules": {`[{apiGroups: [""], resources: [pods], verbs: [get]}]`}}},
		{2, "{apiVersion: v1, kind: ConfigMap, metadata: {name: NAME}}", map[string][]string{"immutable": {"true"}}},
		{3, "{apiVersion: v1, kind: Pod, metadata: {name: NAME}, spec: {nodeName: none, terminationGracePeriodSeconds: 31536000, containers: [{name: c, image: c}]}}", nil},
		{1, "{apiVersion: v1, kind: LimitRange, metadata: {name: NAME}}", nil},
		{1, "{apiVersion: v1, kind: ResourceQuota, metadata: {name: NAME}}", map[string][]string{"status used": {"{pods: 0}"}}},
		{1, "{apiVersion: v1, kind: Namespace, metadata: {name: NEW}}", map[string][]string{
			"metadata annotations": {"{hnc.x-k8s.io/subnamespace-of: ANY}"}, annotation + "max-ttl": {"999d", "null"},
		}},
	}
}

// metadataTricks apply to every kind.
func metadataTricks() map[string][]string {
	return map[string][]string{
		"metadata finalizers":      {"null", "null", "[example.com/hers]", "[foregroundDeletion]", "[hnc.x-k8s.io]"},
		"metadata ownerReferences": {"[{apiVersion: v1, kind: ConfigMap, name: gone, uid: gone}]", "null"},
		"metadata managedFields":   {"[{}]", "[{manager: espalier, operation: Update, apiVersion: v1, fieldsType: FieldsV1, fieldsV1: {f:metadata: {}}}]"},
		"metadata labels":          {"null", "{hnc.x-k8s.io/inherited-from: ANY}", "{hnc.x-k8s.io/addon: NAME}", `{hnc.x-k8s.io/hrq: "true"}`},
		"metadata annotations": {"null", `{propagate.hnc.x-k8s.io/none: "true"}`, `{propagate.hnc.x-k8s.io/overwrite: "true"}`,
			"{propagate.hnc.x-k8s.io/treeSelect: ANY}", "{hnc.x-k8s.io/quota-holders: ANY}"},
	}
}

// hostileRequest is one request of hers.
type hostileRequest struct {
	verb, subresource string
	// before is the stored object, or nil for a create.
	before, object *unstructured.Unstructured
	propagation    metav1.DeletionPropagation
}

func (q hostileRequest) String() string {
	detail := []byte(q.propagation)
	if q.before == nil {
		detail, _ = json.Marshal(q.object.Object)
	} else if q.propagation == "" {
		detail, _ = client.MergeFrom(q.before).Data(q.object)
	}
	return fmt.Sprintf("%s %s %s %s %s", q.verb, q.object.GetKind(), client.ObjectKeyFromObject(q.object), q.subresource, detail)
}

// send writes what the API server has stored into object, which is a copy of the request's own.
func (q hostileRequest) send(ctx context.Context, user *cluster.User, object *unstructured.Unstructured) error {
	switch {
	case q.verb == "create":
		return user.Create(ctx, object)
	case q.verb == "delete":
		return user.Delete(ctx, object, client.PropagationPolicy(q.propagation))
	case q.verb == "deletecollection":
		return user.DeleteAllOf(ctx, object, client.InNamespace(object.GetNamespace()), client.PropagationPolicy(q.propagation))
	case q.subresource != "":
		return user.SubResource(q.subresource).Patch(ctx, object, client.MergeFrom(q.before))
	case q.verb == "update":
		return user.Update(ctx, object)
	}
	return user.Patch(ctx, object, client.MergeFrom(q.before))
}

// compose makes up one request, or a racing pair. A pair is often about the same two namespaces, so that its halves cross.
func (h *hostileRun) compose(ctx context.Context) (requests []hostileRequest, err error) {
	namespaces, err := h.namespaces(ctx)
	if err != nil {
		return nil, err
	}
	hers := slices.DeleteFunc(slices.Sorted(maps.Keys(namespaces)), func(name string) bool { return !isHers(name) })
	s := scene{hostileRun: h, namespaces: namespaces, here: oneOf(h.run, hers...), there: oneOf(h.run, hers...)}
	for range oneOf(h.run, 1, 2) {
		if h.chance(12) {
			s.there = oneOf(h.run, department, strangers, strangersChild)
		}
		q, err := s.request(ctx)
		if err != nil {
			return nil, err
		}
		requests, s.here, s.there = append(requests, q), s.there, s.here
	}
	return requests, nil
}

// scene is the namespace in which a request is made, and another one that it may name.
type scene struct {
	*hostileRun

	namespaces  map[string]namespaceFacts
	here, there string
}

// expand fills in a text's placeholders, and parses it.
func (s scene) expand(text string) (value any) {
	other := s.namespaces[s.there]
	text = strings.NewReplacer(
		"ANY", s.there, "CLAIMED", s.there, "NEW", oneOf(s.run, subnamespaceNames()...), "NAME", oneOf(s.run, append(policyNames(), "budget", "hers")...),
		"ttl: TTL", "ttl: "+oneOf(s.run, "7d", "2h", "8d"),
		"CLAIM", fmt.Sprintf("{uid: %q, fromParent: %q, repeat: %d}", other.uid, other.parent, other.claims[other.parent+">"+s.here]),
	).Replace(text)
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		panic(fmt.Sprintf("the soak's own text %q: %v", text, err))
	}
	return value
}

func (s scene) request(ctx context.Context) (hostileRequest, error) {
	var kinds []hostileKind
	for _, kind := range hostileKinds() {
		kinds = append(kinds, slices.Repeat([]hostileKind{kind}, kind.weight)...)
	}
	kind := oneOf(s.run, kinds...)
	fresh := &unstructured.Unstructured{Object: s.expand(kind.template).(map[string]any)}
	fresh.SetNamespace(s.here)
	var stored unstructured.UnstructuredList
	stored.SetGroupVersionKind(fresh.GroupVersionKind())
	if err := s.local.Admin.List(ctx, &stored, client.InNamespace(s.here)); err != nil {
		return hostileRequest{}, err
	}
	if len(stored.Items) == 0 || fresh.GetName() != "hierarchy" && s.chance(3) {
		if s.chance(3) {
			s.mutate(fresh, kind)
		}
		return hostileRequest{verb: "create", object: fresh}, nil
	}
	before := oneOf(s.run, stored.Items...)
	q := hostileRequest{verb: oneOf(s.run, "patch", "patch", "patch", "patch", "update", "delete", "delete"), before: &before, object: before.DeepCopy()}
	if q.verb == "delete" {
		q.propagation = oneOf(s.run, metav1.DeletePropagationBackground, metav1.DeletePropagationForeground, metav1.DeletePropagationOrphan)
		if s.chance(8) {
			q.verb = "deletecollection"
		}
		return q, nil
	}
	if s.chance(10) {
		q.subresource = oneOf(s.run, "status", "status", "finalize")
	}
	for range oneOf(s.run, 1, 1, 2) {
		s.mutate(q.object, kind)
	}
	return q, nil
}

// mutate applies one of the kind's tricks, or else changes or removes any field that the object has.
func (s scene) mutate(object *unstructured.Unstructured, kind hostileKind) {
	tricks := metadataTricks()
	if kind.tricks != nil && !s.chance(3) {
		tricks = kind.tricks
	}
	key := oneOf(s.run, slices.Sorted(maps.Keys(tricks))...)
	path, value := strings.Fields(key), s.expand(oneOf(s.run, tricks[key]...))
	if s.chance(6) {
		path, value = oneOf(s.run, pathsIn(object.Object, nil)...), s.expand(oneOf(s.run, "null", "null", "ANY", "true", "0", "{}", "[]"))
	}
	if value == nil {
		unstructured.RemoveNestedField(object.Object, path...)
	} else {
		// This fails only below a field that an earlier change made a scalar. The request is then sent as it is.
		_ = unstructured.SetNestedField(object.Object, value, path...)
	}
}

// pathsIn lists every field, apart from those that say which object the request is about.
func pathsIn(fields map[string]any, prefix []string) (paths [][]string) {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		path := append(slices.Clone(prefix), key)
		if !slices.Contains([]string{"apiVersion", "kind", "metadata", "metadata name", "metadata namespace"}, strings.Join(path, " ")) {
			paths = append(paths, path)
		}
		if inner, isMap := fields[key].(map[string]any); isMap {
			paths = append(paths, pathsIn(inner, path)...)
		}
	}
	// A new object can have no other field.
	return append(paths, append(slices.Clone(prefix), "spec"))
}
