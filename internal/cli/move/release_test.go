package move

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

func TestARetryReleasesOnlyTheAnchorThatWasFirstRead(t *testing.T) {
	deleted := metav1.ObjectMeta{UID: "first", DeletionTimestamp: new(metav1.Now())}
	for name, test := range map[string]struct {
		anchor api.SubnamespaceAnchor
		want   bool
	}{
		"the same anchor":      {api.SubnamespaceAnchor{ObjectMeta: metav1.ObjectMeta{UID: "first"}}, true},
		"a replacement":        {api.SubnamespaceAnchor{ObjectMeta: metav1.ObjectMeta{UID: "second"}}, false},
		"deleted":              {api.SubnamespaceAnchor{ObjectMeta: deleted}, false},
		"deleted but retained": {api.SubnamespaceAnchor{ObjectMeta: deleted, Spec: api.SubnamespaceAnchorSpec{DeletionPolicy: api.DeletionPolicyRetain}}, true},
	} {
		if err := checkReleasable(&test.anchor, "first"); (err == nil) != test.want {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
