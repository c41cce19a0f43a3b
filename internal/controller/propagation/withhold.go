package propagation

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/write"
)

// confidential reports whether a step writes or replaces what an add-on copies from its home. An answer of the API server
// can quote that content, and would then reach the Addon's status, Events and the log.
func confidential(step propagate.Step) bool {
	return step.Want != nil && step.Want.FromHome() || step.Have != nil && step.Have.FromHome
}

// withheldError has a message of our own. It wraps the answer, so that it is classified in the same way.
type withheldError struct {
	message string
	answer  error
}

func (e withheldError) Error() string { return e.message }
func (e withheldError) Unwrap() error { return e.answer }

// withhold keeps of an answer only its HTTP status, and the name of the webhook or policy that gave it.
func withhold(err error) error {
	var answer apierrors.APIStatus
	if !errors.As(err, &answer) {
		return err
	}
	status, who := answer.Status(), "the API server"
	// The API server puts these words before anything that a webhook or a policy has written.
	judge := regexp.MustCompile(`^(?:\w+ "[-.\w]+" is forbidden: |Internal error occurred: failed calling )?((?:admission )?webhook "[-.\w]+"|ValidatingAdmissionPolicy '[-.\w]+')`)
	if match := judge.FindStringSubmatch(status.Message); match != nil {
		who = match[1]
	}
	verdict := fmt.Sprintf("%d %s", status.Code, http.StatusText(int(status.Code)))
	if write.ResultOf(err).ByQuota {
		verdict += ", exceeded quota"
	}
	return withheldError{answer: err, message: fmt.Sprintf(
		"%s answered %s. Its words are withheld, because they may quote the content; to see them, make the same request with --dry-run=server", who, verdict)}
}
