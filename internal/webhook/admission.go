// Package webhook answers admission requests: it decodes, brings the view up to date, asks the pure rules, and answers.
package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlwebhook "sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/kinds"
	"github.com/espalier-k8s/espalier/internal/tree"
	"github.com/espalier-k8s/espalier/internal/view"
)

// MoveAdvisor has something to say about a move that is being admitted.
type MoveAdvisor interface {
	// AdviseMove returns warnings. The view shows the tree before the move of name, and after shows it done.
	AdviseMove(after tree.Graph, name string) []string
}

// Options are what admission is made of.
type Options struct {
	View   *view.View
	Kinds  *kinds.Watcher
	Client client.Client
	Server ctrlwebhook.Server
	// ManagerUser is the one user that is never refused.
	ManagerUser string
	Metrics     prometheus.Registerer
}

// Admission serves the webhooks.
type Admission struct {
	view     *view.View
	kinds    *kinds.Watcher
	client   client.Client
	server   ctrlwebhook.Server
	manager  string
	advisors []MoveAdvisor
	// subtreeChecks look for collisions with what is not inherited, when a subtree moves or is relabelled.
	subtreeChecks []func(ctx context.Context, after tree.Graph, members []string) error
	// graftChecks judge a root that gains a parent.
	graftChecks []func(ctx context.Context, r *request, name string) error
	results     *prometheus.CounterVec
	latency     *prometheus.HistogramVec
}

// Register serves the webhooks for hierarchies, namespaces, sources and the configuration.
func Register(o Options) *Admission {
	a := &Admission{
		view: o.View, kinds: o.Kinds, client: o.Client, server: o.Server, manager: o.ManagerUser,
		results: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "hnc_admission_requests_total", Help: "Admission requests, by result: allowed, denied or error.",
		}, []string{"webhook", "result"}),
		latency: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "hnc_admission_duration_seconds", Help: "Time taken to answer an admission request.",
			Buckets: prometheus.ExponentialBuckets(0.001, 2.5, 11),
		}, []string{"webhook"}),
	}
	o.Metrics.MustRegister(a.results, a.latency)
	serve(a, "/validate-hnc-x-k8s-io-v1alpha2-hierarchyconfigurations", a.validateHierarchy)
	serve(a, "/validate-hnc-x-k8s-io-v1alpha2-subnamespaceanchors", a.validateAnchor)
	serve(a, "/mutate-hnc-x-k8s-io-v1alpha2-subnamespaceanchors", a.mutateAnchor)
	serve(a, "/validate-hnc-x-k8s-io-v1alpha2-hncconfigurations", a.validateConfiguration)
	serve(a, "/validate-v1-namespace", a.validateNamespace)
	serve(a, "/mutate-namespace", a.mutateNamespace)
	serve(a, "/validate-objects", a.validateSource)
	return a
}

// Consult adds an advisor. Call it before the server starts.
func (a *Admission) Consult(advisor MoveAdvisor) { a.advisors = append(a.advisors, advisor) }

// request is an admission request, and the answer as it builds up.
type request struct {
	admission.Request

	warnings []string
	// mutated is the object as a mutating webhook wants it.
	mutated []byte
}

func (r *request) warn(format string, args ...any) {
	r.warnings = append(r.warnings, fmt.Sprintf(format, args...))
}

// serve decodes both versions of an object for a handler. before is nil on a create, and after on a delete.
// An error with a status is a refusal; any other is a fault.
func serve[T any](a *Admission, path string, handle func(ctx context.Context, r *request, before, after *T) error) {
	name := strings.NewReplacer("/", "", "hnc-x-k8s-io-v1alpha2-", "", "v1-", "").Replace(path)
	answer := func(ctx context.Context, r *request) error {
		if r.UserInfo.Username == a.manager {
			return nil
		}
		if err := a.kinds.Ready(nil); err != nil {
			return apierrors.NewServiceUnavailable("this replica is starting: " + err.Error())
		}
		before, errBefore := decode[T](r.OldObject.Raw)
		after, errAfter := decode[T](r.Object.Raw)
		if err := errors.Join(errBefore, errAfter); err != nil || before == nil && after == nil {
			return apierrors.NewBadRequest(fmt.Sprintf("the request holds no %s that can be read: %v", r.Kind.Kind, err))
		}
		return handle(ctx, r, before, after)
	}
	a.server.Register(path, &admission.Webhook{Handler: admission.HandlerFunc(func(ctx context.Context, req admission.Request) admission.Response {
		start, r := time.Now(), &request{Request: req}
		response, result := r.respond(answer(ctx, r))
		a.results.WithLabelValues(name, result).Inc()
		a.latency.WithLabelValues(name).Observe(time.Since(start).Seconds())
		return response
	})})
}

func decode[T any](raw []byte) (object *T, err error) {
	if len(raw) > 0 {
		err = json.Unmarshal(raw, &object)
	}
	return object, err
}

func (r *request) respond(err error) (response admission.Response, result string) {
	// Only an unwrapped status is ours. A wrapped one is what the API server told the manager.
	refusal, refused := err.(*apierrors.StatusError) //nolint:errorlint // See above.
	switch {
	case refused:
		response.Result = &refusal.ErrStatus
		return response, "denied"
	case err != nil:
		return admission.Errored(http.StatusInternalServerError, err), "error"
	case r.mutated != nil:
		response = admission.PatchResponseFromRaw(r.Object.Raw, r.mutated)
	default:
		response = admission.Allowed("")
	}
	return response.WithWarnings(r.warnings...), "allowed"
}

// setMetadata has the object stored with these labels, annotations and finalizers, and all else as it came.
func (r *request) setMetadata(meta metav1.Object) error {
	object, err := decode[unstructured.Unstructured](r.Object.Raw)
	if err != nil {
		return err
	}
	object.SetLabels(meta.GetLabels())
	object.SetAnnotations(meta.GetAnnotations())
	object.SetFinalizers(meta.GetFinalizers())
	r.mutated, err = object.MarshalJSON()
	return err
}

func refuse(code int32, reason metav1.StatusReason, format string, args ...any) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: code, Reason: reason, Message: fmt.Sprintf(format, args...)}}
}

func forbidden(format string, args ...any) error {
	return refuse(http.StatusForbidden, metav1.StatusReasonForbidden, format, args...)
}

func conflict(format string, args ...any) error {
	return refuse(http.StatusConflict, metav1.StatusReasonConflict, format, args...)
}

// invalid returns nil for an empty list.
func invalid(kind, name string, problems field.ErrorList) error {
	if len(problems) == 0 {
		return nil
	}
	return apierrors.NewInvalid(schema.GroupKind{Group: api.Group, Kind: kind}, name, problems)
}

// some lists the first few items, so that a message stays readable.
func some(items []string) string {
	const shown = 10
	if len(items) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
	}
	return strings.Join(items, ", ")
}
