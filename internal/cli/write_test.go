package cli

import (
	"errors"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestOnlyALostRaceIsRetried(t *testing.T) {
	for cause, want := range map[string]bool{
		"the object has been modified; please apply your changes to the latest version and try again": true,
		"AdditionalErrorMsg: Precondition failed: ResourceVersion in precondition: 1396":              true,
		"AdditionalErrorMsg: Precondition failed: UID in precondition: 6f1c0e0a":                      false,
		"it would overwrite a Secret": false,
	} {
		if got := stale(apierrors.NewConflict(schema.GroupResource{}, "cart", errors.New(cause))); got != want {
			t.Errorf("%q: got %t, want %t", cause, got, want)
		}
	}
}
