package propagation

import (
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/espalier-k8s/espalier/internal/write"
)

func TestAWithheldAnswerKeepsItsMeaningAndLosesItsWords(t *testing.T) {
	for _, test := range []struct {
		code          int32
		message, want string
	}{
		{409, `admission webhook "engine.example.com" denied the request: hunter2`, `admission webhook "engine.example.com" answered 409 Conflict.`},
		{409, `hunter2 has been modified`, "the API server answered 409"},
		{422, `secrets "token" is forbidden: ValidatingAdmissionPolicy 'strong' with binding 'b' denied request: hunter2`, "ValidatingAdmissionPolicy 'strong' answered 422"},
		{500, `Internal error occurred: failed calling webhook "engine.example.com": hunter2`, `webhook "engine.example.com" answered 500`},
		{422, `Secret "token" is invalid: admission webhook "hunter2"`, "the API server answered 422"},
		{403, `secrets "token" is forbidden: exceeded quota: hunter2`, "403 Forbidden, exceeded quota"},
		{403, `secrets "token" is forbidden: User "manager" cannot create resource "secrets"`, "the API server answered 403"},
	} {
		answer := &apierrors.StatusError{ErrStatus: metav1.Status{Code: test.code, Message: test.message, Details: &metav1.StatusDetails{Kind: "secrets", Name: "token"}}}
		got, want := write.ResultOf(withhold(answer)), write.ResultOf(answer)
		text := got.Err.Error()
		if got.Err = answer; got != want || !strings.Contains(text, test.want) || strings.Contains(text, "hunter2") {
			t.Errorf("%s became %q, and %+v", test.message, text, got)
		}
	}
}
