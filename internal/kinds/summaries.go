package kinds

import (
	"crypto/sha256"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

// summarizer reduces the objects of one kind to summaries. The copies of one source differ only in their
// namespace, UID and version, so it works their summary out once.
type summarizer struct {
	copier propagate.Copier
	kind   propagate.Kind
	recent *lru.Cache
}

type protobufObject interface {
	client.Object
	Marshal() ([]byte, error)
}

func newSummarizer(copier propagate.Copier, kind propagate.Kind) summarizer {
	const remembered = 64
	return summarizer{copier: copier, kind: kind, recent: lru.New(remembered)}
}

func (s summarizer) summarize(object client.Object) *propagate.Object {
	typed, isTyped := object.(protobufObject)
	if !isTyped {
		return s.copier.Summarize(s.kind, BodyOf(s.kind, object))
	}
	// Decoding the field sets would cost more than all the rest, and a summary does not need them.
	for i := range object.GetManagedFields() {
		object.GetManagedFields()[i].FieldsV1 = nil
	}
	if _, isCopy := object.GetLabels()[api.LabelInheritedFrom]; !isCopy {
		return s.copier.Summarize(s.kind, BodyOf(s.kind, object))
	}
	key := contentHash(typed)
	cached, _ := s.recent.Get(key)
	first, found := cached.(*propagate.Object)
	if !found {
		first = s.copier.Summarize(s.kind, BodyOf(s.kind, object))
		s.recent.Add(key, first)
	}
	summary := *first
	summary.Namespace, summary.UID, summary.ResourceVersion = object.GetNamespace(), object.GetUID(), object.GetResourceVersion()
	return &summary
}

// contentHash hashes an object without its namespace, UID and version.
func contentHash(object protobufObject) [sha256.Size]byte {
	identify := func(namespace string, uid types.UID, version string) {
		object.SetNamespace(namespace)
		object.SetUID(uid)
		object.SetResourceVersion(version)
	}
	defer identify(object.GetNamespace(), object.GetUID(), object.GetResourceVersion())
	identify("", "", "")
	// This cannot fail for an object that was decoded from protobuf.
	encoded, _ := object.Marshal()
	return sha256.Sum256(encoded)
}
