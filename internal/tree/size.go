package tree

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

// EntryBytes estimates the memory that one entry of a map or a list takes, given its texts.
func EntryBytes(texts ...string) int {
	size := 64
	for _, text := range texts {
		size += len(text)
	}
	return size
}

// MapBytes estimates the memory that labels or annotations take.
func MapBytes(set map[string]string) (size int) {
	for key, value := range set {
		size += EntryBytes(key, value)
	}
	return size
}

// MetadataBytes estimates the memory that a replica needs for the metadata of one of our objects, which can be nil.
func MetadataBytes[T any, P interface {
	*T
	metav1.Object
}](object P) int {
	if object == nil {
		return 0
	}
	size := MapBytes(object.GetLabels())
	for key, value := range object.GetAnnotations() {
		if OwnKey(key) {
			size += EntryBytes(key, value)
		}
	}
	for _, finalizer := range object.GetFinalizers() {
		size += EntryBytes(finalizer)
	}
	for _, owner := range object.GetOwnerReferences() {
		size += EntryBytes(owner.APIVersion, owner.Kind, owner.Name, string(owner.UID))
	}
	return size
}

// MetadataLimit states the limit on MetadataBytes for an object, such as "the anchor".
func MetadataLimit(object string) string {
	return fmt.Sprintf("the labels, finalizers, owners and %s annotations of %s can have at most %d KiB together; remove some", api.Group, object, api.MaxMetadataBytes>>10)
}

// SizeProblems returns the conditions for a HierarchyConfiguration or an anchor that was stored past the limit on metadata.
func (n Node) SizeProblems() (problems []Problem) {
	check := func(object string, size int) {
		if size > api.MaxMetadataBytes {
			problems = append(problems, Problem{Type: api.ConditionBadConfiguration, Reason: api.ReasonTooLarge, Message: "It works, but " + MetadataLimit(object)})
		}
	}
	check("the HierarchyConfiguration", MetadataBytes(n.Hierarchy))
	check("the anchor", MetadataBytes(n.Anchor))
	return problems
}
