package propagate

import (
	"encoding/binary"
	"encoding/json"
	"hash/fnv"
	"maps"
	"slices"
	"strings"
	"unique"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Grant is a hash of one rule of a Role, or of one subject of a RoleBinding together with its role.
// An edited rule has another hash, so it counts as one right removed and one added.
type Grant uint64

// Grants are all the grants of one object. A source and its copies share the memory, however many there are.
type Grants struct{ shared unique.Handle[string] }

// NewGrants returns the zero value for no grants.
func NewGrants(grants ...Grant) Grants {
	if len(grants) == 0 {
		return Grants{}
	}
	// Numbers of a fixed size always encode.
	packed, _ := binary.Append(nil, binary.LittleEndian, grants)
	return Grants{unique.Make(string(packed))}
}

func (g Grants) packed() string {
	if g == (Grants{}) {
		return ""
	}
	return g.shared.Value()
}

func (g Grants) list() (grants []Grant) {
	for packed := range slices.Chunk([]byte(g.packed()), binary.Size(Grant(0))) {
		grants = append(grants, Grant(binary.LittleEndian.Uint64(packed)))
	}
	return grants
}

// RemovesRights reports whether the step rewrites a Role or RoleBinding so that it may grant less.
func (s Step) RemovesRights() bool {
	return (s.Action == Update || s.Action == Overwrite) && !subset(s.Have.Grants, s.Want.Grants)
}

// AddsRights reports whether a Role or RoleBinding may grant more after the step.
func (s Step) AddsRights() bool {
	return s.Want != nil && (s.Have == nil || !subset(s.Want.Grants, s.Have.Grants))
}

func subset(part, whole Grants) bool {
	return part == whole || sets.New(whole.list()...).HasAll(part.list()...)
}

func grantsOf(kind Kind, body *unstructured.Unstructured) (grants []Grant) {
	for _, entry := range mapsIn(body.Object[kind.GrantsField()]) {
		grants = append(grants, grantOf(body, entry))
	}
	return grants
}

func grantOf(body *unstructured.Unstructured, entry fields) Grant {
	identifying := value(entry)
	if role, isBinding := body.Object["roleRef"].(fields); isBinding {
		// Leave out what the API server fills in, and what RBAC ignores.
		namespace := entry["namespace"]
		if entry["kind"] != rbacv1.ServiceAccountKind {
			namespace = nil
		}
		var parts [5]string
		for i, part := range []value{role["kind"], role["name"], entry["kind"], namespace, entry["name"]} {
			parts[i], _ = part.(string)
		}
		identifying = parts
	}
	hash := fnv.New64a()
	// Decoded JSON always encodes, and a hash accepts any write.
	_ = json.NewEncoder(hash).Encode(identifying)
	return Grant(hash.Sum64())
}

// Narrow returns a Role or RoleBinding that grants only what both actual and wanted grant.
func Narrow(kind Kind, wanted, actual *unstructured.Unstructured) *unstructured.Unstructured {
	// Comparing every pair of rules is too costly for huge Roles. They lose each edited rule until the update follows.
	const maxPairs = 10_000
	field, unchanged := kind.GrantsField(), sets.New(grantsOf(kind, wanted)...)
	entries, wantedEntries := mapsIn(actual.Object[field]), mapsIn(wanted.Object[field])
	var kept []value
	for _, entry := range entries {
		if unchanged.Has(grantOf(actual, entry)) {
			kept = append(kept, entry)
		} else if kind == Roles() && len(entries)*len(wantedEntries) <= maxPairs {
			kept = append(kept, narrowRule(entry, wantedEntries)...)
		}
	}
	narrowed := &unstructured.Unstructured{Object: maps.Clone(actual.Object)}
	if narrowed.Object[field] = kept; len(kept) == 0 {
		delete(narrowed.Object, field)
	}
	return narrowed
}

// narrowRule returns the parts of a rule that the wanted rules also allow. That is the rule itself if one of them covers it.
func narrowRule(rule fields, wanted []fields) (parts []value) {
	for _, other := range wanted {
		part, covered := fields{}, true
		for _, key := range []string{"apiGroups", "resources", "resourceNames", "verbs"} {
			own, _, _ := unstructured.NestedStringSlice(rule, key)
			others, _, _ := unstructured.NestedStringSlice(other, key)
			common, all := commonItems(key, own, others)
			if covered = covered && all; len(common) > 0 {
				_ = unstructured.SetNestedStringSlice(part, common, key) // This cannot fail for a top-level key.
			} else if !all {
				part = nil
				break
			}
		}
		if covered {
			return []value{rule}
		}
		if part != nil {
			parts = append(parts, part)
		}
	}
	return parts
}

// commonItems intersects one list of two rules, and reports whether others allows all of own.
func commonItems(key string, own, others []string) (common []string, all bool) {
	if key == "resourceNames" && (len(own) == 0 || len(others) == 0) {
		// A rule with no names allows every name.
		if len(others) == 0 {
			return own, true
		}
		return others, false
	}
	allowedBy := func(list []string) func(string) bool {
		allowed := sets.New(list...)
		return func(item string) bool {
			_, subresource, found := strings.Cut(item, "/")
			return allowed.Has(item) || key != "resourceNames" && allowed.Has("*") || key == "resources" && found && allowed.Has("*/"+subresource)
		}
	}
	inOwn, inOthers := allowedBy(own), allowedBy(others)
	seen, all := sets.New[string](), true
	for _, item := range slices.Concat(others, own) {
		if inOwn(item) && inOthers(item) && !seen.Has(item) {
			common = append(common, item)
		}
		all = all && inOthers(item)
		seen.Insert(item)
	}
	return common, all
}
