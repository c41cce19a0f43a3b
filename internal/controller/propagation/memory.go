package propagation

import (
	"errors"
	"net/http"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/work"
)

// memory is what turns pass on about one namespace. Losing it costs reads, never a write.
type memory struct {
	// failures are keyed by target; the zero target is the namespace's own metadata.
	failures map[target]*failure
	// agreed holds objects that differ from what is wanted only by what the server fills in.
	agreed map[target]agreement
	// adopted holds objects that somebody else created, and that have since been seen with their source.
	adopted map[target]types.UID
	// warned holds what was last said in an event about each source.
	warned   map[types.UID]string
	settling settling
}

type target struct {
	kind propagate.Kind
	name string
}

func targetOf(step propagate.Step) target { return target{step.Kind, step.Name} }

type agreement struct {
	have, want propagate.Digest
}

func (m *memory) empty() bool {
	return len(m.failures)+len(m.agreed)+len(m.adopted)+len(m.warned) == 0 && m.settling == settling{}
}

// put sets a key in a map that is made on first use, since most namespaces need none.
func put[K comparable, V any](set *map[K]V, key K, value V) {
	if *set == nil {
		*set = map[K]V{}
	}
	(*set)[key] = value
}

// patience is how many attempts in a row show that a failure is no passing one.
const patience = 5

// failure is a write that keeps failing.
type failure struct {
	// want is what was tried. Something else deserves a try at once.
	want     propagate.Digest
	phase    propagate.Phase
	err      error
	attempts int
	retryAt  time.Time
}

// fail notes an attempt, and reports whether its error is news.
func (m *memory) fail(t target, want propagate.Digest, phase propagate.Phase, err error) (news bool) {
	f := m.failures[t]
	if f == nil || f.want != want {
		f = &failure{want: want}
		put(&m.failures, t, f)
	}
	wasLasting := f.lasting()
	f.phase = phase
	f.attempts++
	f.retryAt = time.Now().Add(work.Backoff(f.attempts))
	// Errors can quote a port or a request's ID. Keeping the first keeps conditions and events still.
	if !wasLasting || code(f.err) != code(err) || refusedByQuota(f.err) != refusedByQuota(err) {
		f.err = err
		return f.lasting()
	}
	return false
}

// lasting reports whether the write was refused, or has failed for long enough to count as refused.
func (f *failure) lasting() bool {
	if f.err == nil {
		return false
	}
	status := code(f.err)
	refused := status >= http.StatusBadRequest && status < http.StatusInternalServerError &&
		status != http.StatusTooManyRequests && status != http.StatusRequestTimeout && status != http.StatusUnauthorized
	// An API server that has just started refuses everybody, until it has read its RBAC. That must not
	// let a namespace change hands with its old team still in.
	return refused && f.phase != propagate.PhaseRevoke || errors.Is(f.err, errPinned) || f.attempts >= patience
}

func code(err error) int32 {
	if status := apierrors.APIStatus(nil); errors.As(err, &status) {
		return status.Status().Code
	}
	return 0
}

// refusedByQuota goes by the message, which is all that tells a quota's refusal from any other.
func refusedByQuota(err error) bool {
	for _, fragment := range []string{"exceeded quota", "hierarchical quota", "status unknown for quota", "failed quota", "resourcesquotasstatus."} {
		if strings.Contains(err.Error(), fragment) {
			return true
		}
	}
	return false
}
