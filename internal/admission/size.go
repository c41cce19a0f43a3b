package admission

import (
	"encoding/json"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// metadataLimit refuses metadata that is too large and has grown. Every replica keeps it in memory. Either version can be nil.
func metadataLimit[T any, P interface {
	*T
	metav1.Object
}](before, after P) Step {
	size := func(object P) int {
		if object == nil {
			return 0
		}
		annotations := maps.Clone(object.GetAnnotations())
		maps.DeleteFunc(annotations, func(key, _ string) bool { return !tree.OwnKey(key) })
		// Metadata always encodes.
		encoded, _ := json.Marshal(metav1.ObjectMeta{
			Labels: object.GetLabels(), Annotations: annotations, Finalizers: object.GetFinalizers(), OwnerReferences: object.GetOwnerReferences(),
		})
		return len(encoded)
	}
	return when(size(after) > max(api.MaxMetadataBytes, size(before)), forbidden(api.RefusalTooLarge,
		"the labels, finalizers, owners and %s annotations of this object can have at most %d KiB together; remove some", api.Group, api.MaxMetadataBytes>>10))
}
