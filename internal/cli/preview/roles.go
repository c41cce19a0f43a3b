package preview

import (
	"cmp"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

// addRoleChanges adds the subjects who keep their binding to a Role, while the steps give that Role more rights or fewer.
func (e *Effects) addRoleChanges(snap *snapshot.Snapshot, steps []propagate.Step, kept sets.Set[Access]) {
	for _, step := range steps {
		if step.Kind != propagate.Roles() {
			continue
		}
		var before, after *unstructured.Unstructured
		if step.Have != nil {
			before = snap.Role(step.Have)
		}
		if want := step.Want; want != nil && want.Source != nil {
			after = snap.Role(want.Source)
		} else if want != nil {
			after = want.Body
		}
		gains, loses := grantsMore(after, before), grantsMore(before, after)
		for _, access := range difference(kept, nil) {
			if access.Role != "Role/"+step.Name {
				continue
			}
			access.RoleChanges = true
			if gains {
				e.AccessGained = append(e.AccessGained, access)
			}
			if loses {
				e.AccessLost = append(e.AccessLost, access)
			}
		}
	}
}

// grantsMore reports whether a Role has a rule that no rule of the other covers. Either can be nil.
func grantsMore(role, other *unstructured.Unstructured) bool {
	rules := func(body *unstructured.Unstructured) []any {
		list, _ := body.Object["rules"].([]any)
		return list
	}
	return role != nil && !equality.Semantic.DeepEqual(rules(role),
		rules(propagate.Narrow(propagate.Roles(), cmp.Or(other, &unstructured.Unstructured{}), role)))
}
