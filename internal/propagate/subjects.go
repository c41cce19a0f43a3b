package propagate

import (
	"hash/fnv"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Subject is a hash of a user's or a group's name.
type Subject uint64

// NewSubject hashes a name. kind is User or Group.
func NewSubject(kind, name string) Subject {
	hash := fnv.New64a()
	hash.Write([]byte(kind + ":" + name))
	return Subject(hash.Sum64())
}

// Subjects are the users and groups of one RoleBinding. Equal lists share their memory, and can be compared with ==.
type Subjects struct{ hashes Grants }

// List returns the subjects.
func (s Subjects) List() (subjects []Subject) {
	for _, hash := range s.hashes.list() {
		subjects = append(subjects, Subject(hash))
	}
	return subjects
}

// subjectsOf gives a ServiceAccount its user name. One with no namespace means the binding's own, which differs
// from copy to copy, so it matches no user.
func subjectsOf(kind Kind, body *unstructured.Unstructured) Subjects {
	if kind != RoleBindings() {
		return Subjects{}
	}
	var hashes []Grant
	for _, entry := range mapsIn(body.Object[kind.GrantsField()]) {
		subjectKind, _ := entry["kind"].(string)
		name, _ := entry["name"].(string)
		if namespace, _ := entry["namespace"].(string); subjectKind == rbacv1.ServiceAccountKind {
			subjectKind, name = rbacv1.UserKind, "system:serviceaccount:"+namespace+":"+name
		}
		hashes = append(hashes, Grant(NewSubject(subjectKind, name)))
	}
	return Subjects{NewGrants(hashes...)}
}
