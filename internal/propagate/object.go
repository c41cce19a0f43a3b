package propagate

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// Mark is a label by which Espalier recognizes the objects that it has placed: copies, add-ons' objects and backing quotas.
type Mark string

// Marks.
const (
	MarkCopy  Mark = api.LabelInheritedFrom
	MarkAddon Mark = api.LabelAddon
	MarkQuota Mark = api.LabelQuota
)

func marks() []Mark { return []Mark{MarkCopy, MarkAddon, MarkQuota} }

// Origin is a mark and its value. It is zero for a user's own object.
type Origin struct {
	Mark Mark
	Name string
}

// Phrase says in a message where an object comes from.
func (o Origin) Phrase() string {
	switch o.Mark {
	case MarkAddon:
		return fmt.Sprintf("for add-on %q", o.Name)
	case MarkQuota:
		return "for a hierarchical quota"
	case MarkPullSecret:
		return "for its pull secrets"
	default:
		return fmt.Sprintf("from source namespace %q", o.Name)
	}
}

// Digest is a hash of an object's content, labels and annotations, without the keys of this API.
type Digest [16]byte

// Object is all that planning needs to know about an object. It holds no content, so that a cache
// of them stays small and holds no secret.
type Object struct {
	Identity

	Origin Origin
	// Digest is that of the object itself if Espalier placed it, without the foreign fields. For a source, it is the digest that its copies should have.
	Digest Digest
	Grants Grants
	// Subjects are set on a RoleBinding.
	Subjects Subjects
	// Source is set on a user's own object.
	Source *Source
	// RestoredAt is the creation time, in Unix seconds, of a marked object that the manager did not create.
	RestoredAt    int64
	HasFinalizers bool
	Terminating   bool
	// HasForeignFields says that others have added something which the digest leaves out, and an update must keep.
	HasForeignFields bool
	// Empty is a Role or RoleBinding that grants nothing, or a platform's ServiceAccount that nobody has edited.
	Empty bool
	// PullSecret says that it is a registry login for every ServiceAccount in its namespace.
	PullSecret bool
	// FromHome says that an add-on copied it from its home.
	FromHome bool

	account *Account
}

// Identity names one version of an object, so that a summary can be cached in the object's place.
type Identity struct {
	Namespace, Name string
	UID             types.UID
	ResourceVersion string
}

// IdentityOf reads an object's metadata.
func IdentityOf(o metav1.Object) Identity {
	return Identity{o.GetNamespace(), o.GetName(), o.GetUID(), o.GetResourceVersion()}
}

// GetNamespace returns Namespace.
func (i *Identity) GetNamespace() string { return i.Namespace }

// GetName returns Name.
func (i *Identity) GetName() string { return i.Name }

// GetUID returns UID.
func (i *Identity) GetUID() types.UID { return i.UID }

// GetResourceVersion returns ResourceVersion.
func (i *Identity) GetResourceVersion() string { return i.ResourceVersion }

// Source holds what decides which namespaces get a copy of a user's own object.
type Source struct {
	// Exception says why it never propagates; the other fields but Bytes are then unset.
	Exception   string
	Selectors   Selectors
	SelectorErr error
	Labels      labels.Set
	// TooLarge says that its labels or a selector pass a limit. They are then not kept, and it gets no new copies.
	TooLarge error
	// Overwrite says that its copies may displace a descendant's own object.
	Overwrite bool
	// PerNamespace says that a platform gives each namespace such an object.
	PerNamespace bool
	// Controller is the kind of the owner that controls it, if any.
	Controller schema.GroupKind
	// Bytes estimates the memory that its labels, selectors and grants take.
	Bytes int
}

// Inventory holds the objects of one kind.
type Inventory interface {
	In(namespace string) iter.Seq[*Object]
}

// Objects is an Inventory in a map, by namespace.
type Objects map[string][]*Object

// In implements Inventory.
func (o Objects) In(namespace string) iter.Seq[*Object] { return slices.Values(o[namespace]) }

// Add records an object.
func (o Objects) Add(object *Object) { o[object.Namespace] = append(o[object.Namespace], object) }

// Summarize reduces an object to what planning needs.
func (c Copier) Summarize(kind Kind, body *unstructured.Unstructured) *Object {
	objectLabels, annotations := body.GetLabels(), body.GetAnnotations()
	object := &Object{
		Identity:      IdentityOf(body),
		Origin:        OriginOf(kind, objectLabels),
		Grants:        NewGrants(grantsOf(kind, body)...),
		Subjects:      subjectsOf(kind, body),
		HasFinalizers: len(body.GetFinalizers()) > 0,
		Terminating:   body.GetDeletionTimestamp() != nil,
		Empty:         empty(kind, body),
		PullSecret:    isPullSecret(kind, body),
	}
	if kind == ServiceAccounts() {
		object.account = summarizeAccount(body)
	}
	if object.Origin != (Origin{}) {
		own, reduced := c.WithoutForeignFields(kind, body)
		object.Digest, object.FromHome = DigestOf(own), annotations[api.AnnotationCopiedFromHome] != ""
		object.HasForeignFields = reduced || object.HasFinalizers || len(body.GetOwnerReferences()) > 0 ||
			countKeys(objectLabels, tree.OwnKey)+countKeys(annotations, func(key string) bool { return tree.OwnKey(key) && !placedKey(key) }) > 1
		if !placedByManager(body) {
			object.RestoredAt = body.GetCreationTimestamp().Unix()
		}
		return object
	}
	object.Source = &Source{Exception: c.exception(kind, body), Bytes: len(object.Grants.packed())}
	if object.Source.Exception == "" {
		if object.Source.TooLarge = checkSize(objectLabels, annotations); object.Source.TooLarge == nil {
			object.Source.Labels = objectLabels
			object.Source.Selectors, object.Source.SelectorErr = ParseSelectors(annotations)
			object.Source.Bytes += tree.MapBytes(objectLabels) + selectorBytes(annotations)
		}
		if perNamespace := kind.traits().perNamespace; perNamespace != nil {
			object.Source.PerNamespace = perNamespace(body)
		}
		if owner := metav1.GetControllerOfNoCopy(body); owner != nil {
			object.Source.Controller = schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()
			object.Source.Bytes += len(owner.APIVersion) + len(owner.Kind)
		}
		object.Source.Overwrite, _ = ParseOverwrite(kind.GroupKind(), annotations)
		object.Digest = DigestOf(c.Copy(kind, body))
	}
	return object
}

// OriginOf returns what placed an object with these labels. It is zero for a user's own.
func OriginOf(kind Kind, objectLabels map[string]string) Origin {
	for _, mark := range marks() {
		if name, found := objectLabels[string(mark)]; found && (mark != MarkQuota || kind == ResourceQuotas()) {
			return Origin{Mark: mark, Name: name}
		}
	}
	return Origin{}
}

// Placed reports whether an object is a copy or an add-on's.
func Placed(object metav1.Object) bool { return OriginOf(Kind{}, object.GetLabels()) != Origin{} }

func countKeys(set map[string]string, counts func(key string) bool) (count int) {
	for key := range set {
		if counts(key) {
			count++
		}
	}
	return count
}

// placedByManager checks the time of our managedFields entry as well as its name, because a restore can bring the entry back.
func placedByManager(body *unstructured.Unstructured) bool {
	// The API server stamps managedFields before admission, and the creation time after it.
	earliest := body.GetCreationTimestamp().Add(-2 * time.Second)
	entries, _, _ := unstructured.NestedFieldNoCopy(body.Object, "metadata", "managedFields")
	for _, entry := range mapsIn(entries) {
		if stamp, _ := entry["time"].(string); entry["manager"] == api.FieldManager {
			if at, err := time.Parse(time.RFC3339, stamp); err == nil && !at.Before(earliest) {
				return true
			}
		}
	}
	return false
}

// DigestOf returns an object's digest.
func DigestOf(body *unstructured.Unstructured) Digest {
	content := contentOf(body)
	// Keep two of our own annotations, which can change while the content stays the same: the quotas that
	// a backing quota is charged to, and whether a Secret is a pull secret.
	annotations := without(body.GetAnnotations(), func(key string) bool {
		return tree.OwnKey(key) && key != api.AnnotationQuotaHolders && key != api.AnnotationImagePullSecret
	})
	content["metadata"] = [2]map[string]string{without(body.GetLabels(), tree.OwnKey), annotations}
	hash := sha256.New()
	// Decoded JSON always encodes, and a hash accepts any write.
	_ = json.NewEncoder(hash).Encode(content)
	return Digest(hash.Sum(nil))
}

func empty(kind Kind, body *unstructured.Unstructured) bool {
	if kind.GivesAccess() {
		return len(mapsIn(body.Object[kind.GrantsField()])) == 0
	}
	untouched := kind.traits().untouched
	return untouched != nil && untouched(body)
}

// Untouched reports whether a platform made the object and nobody has changed it, so that overwriting it loses nothing.
func (o *Object) Untouched(kind Kind) bool { return o.Empty && !kind.GivesAccess() }
