// Package admission holds the rules that admit or refuse a request. A rule takes Facts and returns a Verdict.
// It sends no request itself: where it needs live data, its verdict names the Reads and the rule to ask after them.
package admission

import (
	"cmp"
	"errors"
	"fmt"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// Right is something that the requester may be allowed to do.
type Right = authorizationv1.ResourceAttributes

// Verdict is a rule's answer. Its steps apply in order, up to the first refusal that is not waived.
// An empty verdict admits the request.
type Verdict []Step

// Step is a refusal, warnings, or a further rule. The zero Step does nothing.
type Step struct {
	// Err refuses the request. A refusal is a StatusError with its reason code among the causes.
	Err error
	// Unless lists the rights that waive Err or skip Next. Any one of them is enough.
	Unless []Right
	// Warnings are for the requester. If Err is set too, they are given only when the refusal is waived.
	Warnings []string
	// Next is asked after Reads have been made. A request that an earlier step refuses causes neither.
	Next  func(Facts) Verdict
	Reads Reads
	// Fallback, if set, replaces the verdict of Next when that refuses.
	Fallback Verdict
}

// Gather makes the reads, and returns the facts as they are afterwards.
type Gather func(Reads) (Facts, error)

// Resolve follows the steps. It returns the warnings of an admitted request, or else the refusal.
func (v Verdict) Resolve(gather Gather) (warnings []string, err error) {
	for _, step := range v {
		more, err := step.resolve(gather)
		if err != nil {
			return nil, err
		}
		warnings = append(warnings, more...)
	}
	return warnings, nil
}

func (s Step) resolve(gather Gather) (warnings []string, err error) {
	for _, right := range s.Unless {
		if f, err := gather(Reads{Rights: []Right{right}}); err != nil || f.Rights[0] {
			return s.Warnings, err
		}
	}
	if s.Next == nil {
		return s.Warnings, s.Err
	}
	f, err := gather(s.Reads)
	if err != nil {
		return nil, err
	}
	if warnings, err = s.Next(f).Resolve(gather); err != nil && s.Fallback != nil {
		return s.Fallback.Resolve(gather)
	}
	return warnings, err
}

// withCode returns a refusal that carries a reason code.
func withCode(code metav1.CauseType, status *apierrors.StatusError) Step {
	status.ErrStatus.Details = cmp.Or(status.ErrStatus.Details, &metav1.StatusDetails{})
	status.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: code}}
	return Step{Err: status}
}

// DetailsOf returns the details of an answer from the API server, which hold its reason code, or nil.
func DetailsOf(err error) *metav1.StatusDetails {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return status.ErrStatus.Details
	}
	return nil
}

func refuse(code metav1.CauseType, httpCode int32, reason metav1.StatusReason, message string) Step {
	return withCode(code, &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: httpCode, Reason: reason, Message: message}})
}

func forbidden(code metav1.CauseType, format string, args ...any) Step {
	return refuse(code, 403, metav1.StatusReasonForbidden, fmt.Sprintf(format, args...))
}

func conflict(code metav1.CauseType, format string, args ...any) Step {
	return refuse(code, 409, metav1.StatusReasonConflict, fmt.Sprintf(format, args...))
}

// retryShortly refuses a request with the header Retry-After, so kubectl and other clients repeat it by themselves.
func retryShortly(code metav1.CauseType, format string, args ...any) Step {
	refusal := apierrors.NewServiceUnavailable(fmt.Sprintf(format, args...))
	refusal.ErrStatus.Details = &metav1.StatusDetails{RetryAfterSeconds: 2}
	return withCode(code, refusal)
}

// operatorOnly refuses everyone but an operator, and tells them to ask one.
func operatorOnly(code metav1.CauseType, format string, args ...any) Step {
	return forbidden(code, format+"; ask an operator, that is, someone who may update the HNCConfiguration", args...).unless(policy.OperatorRight())
}

// invalid refuses an object that has problems. It adds no reason code, because kubectl prints every cause of a 422.
func invalid(kind, name string, problems field.ErrorList) Step {
	return when(len(problems) > 0, Step{Err: apierrors.NewInvalid(api.GroupVersion().WithKind(kind).GroupKind(), name, problems)})
}

func warning(format string, args ...any) Step { return Step{}.warn(format, args...) }

// when returns the step if the condition holds, and otherwise a step that does nothing.
func when(condition bool, step Step) Step {
	if condition {
		return step
	}
	return Step{}
}

func afterReading(reads Reads, next func(Facts) Verdict) Step { return Step{Reads: reads, Next: next} }

// then puts a rule off until the earlier steps have admitted the request and made their reads.
func then(next func(Facts) Verdict) Step { return Step{Next: next} }

func (s Step) unless(rights ...Right) Step {
	s.Unless = rights
	return s
}

func (s Step) warn(format string, args ...any) Step {
	s.Warnings = []string{fmt.Sprintf(format, args...)}
	return s
}

func abridge(items []string) string { return tree.Abridge(items, 10, ", ") }
