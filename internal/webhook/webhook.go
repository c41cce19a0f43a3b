// Package webhook serves admission requests. It decodes each one, asks a rule in package admission, makes the reads
// that the rule calls for, and answers. It decides nothing itself.
package webhook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlwebhook "sigs.k8s.io/controller-runtime/pkg/webhook"
	ctrladmission "sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/admission"
	"github.com/espalier-k8s/espalier/internal/kinds"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/quota"
	"github.com/espalier-k8s/espalier/internal/tree"
	"github.com/espalier-k8s/espalier/internal/view"
	"github.com/espalier-k8s/espalier/internal/write"
)

// Options are what the webhooks need.
type Options struct {
	View        *view.View
	Kinds       *kinds.Watcher
	PullSecrets *kinds.PullSecrets
	// Client must read from the API server, not from a cache.
	Client client.Client
	Moves  *write.Moves
	// ManagerUser is the one user that is never refused.
	ManagerUser string
	Metrics     prometheus.Registerer
	// Audit gets a line for each refusal.
	Audit  logr.Logger
	Addons admission.Addons
	// Quotas is nil if hierarchical quotas are turned off.
	Quotas Quotas
}

// Quotas tracks the usage of hierarchical quotas.
type Quotas interface {
	quota.UsageReader
	// Refresh reads the quotas in these namespaces live.
	Refresh(ctx context.Context, namespaces ...string) error
	// Reserve returns nil once the usage of this version of a backing quota may rise to these amounts.
	Reserve(ctx context.Context, before *corev1.ResourceQuota, used corev1.ResourceList) error
}

// webhooks answer the API server's admission requests.
type webhooks struct {
	Options

	server  ctrlwebhook.Server
	results *prometheus.CounterVec
	latency *prometheus.HistogramVec
}

// Register serves the webhooks. It must be called before the server starts.
func Register(server ctrlwebhook.Server, o Options) {
	w := &webhooks{
		Options: o, server: server,
		results: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "hnc_admission_requests_total", Help: "Admission requests, by result: allowed, denied or error.",
		}, []string{"webhook", "result"}),
		latency: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "hnc_admission_duration_seconds", Help: "Time taken to answer an admission request.",
			Buckets: prometheus.ExponentialBuckets(0.001, 2.5, 11),
		}, []string{"webhook"}),
	}
	o.Metrics.MustRegister(w.results, w.latency)
	validate(w, "/validate-hnc-x-k8s-io-v1alpha2-hierarchyconfigurations", admission.Hierarchy)
	validate(w, "/validate-hnc-x-k8s-io-v1alpha2-subnamespaceanchors", admission.Anchor)
	validate(w, "/validate-hnc-x-k8s-io-v1alpha2-hncconfigurations", admission.Configuration)
	validate(w, "/validate-v1-namespace", admission.Namespace)
	serve(w, "/validate-objects", validateObject)
	serve(w, "/mutate-derived-objects", mutateDerived)
	serve(w, "/mutate-hnc-x-k8s-io-v1alpha2-subnamespaceanchors", mutateAnchor)
	serve(w, "/mutate-namespace", mutateNamespace)
	serve(w, "/mutate-hnc-x-k8s-io-v1alpha2-selfnamespacereviews", newReviewer(o.Kinds).answer)
	w.register("/mutate-serviceaccounts", mutateAccount)
	validate(w, "/validate-hnc-x-k8s-io-v1alpha2-addons", admission.Addon)
	if o.Quotas != nil {
		validate(w, "/validate-hnc-x-k8s-io-v1alpha2-hrq", admission.Quota)
		serve(w, "/validate-hnc-x-k8s-io-v1alpha2-resourcequotasstatus", charge)
	}
}

func validate[T any](w *webhooks, path string, rule func(f admission.Facts, before, after *T) admission.Verdict) {
	serve(w, path, func(r *request, before, after *T) (err error) {
		r.warnings, err = rule(r.facts(), before, after).Resolve(r.gather)
		return err
	})
}

// validateObject answers for the sources of every propagating kind, and for the subresource scale.
func validateObject(r *request, before, after *unstructured.Unstructured) (err error) {
	var verdict admission.Verdict
	if r.SubResource == "" {
		verdict = admission.Source(r.facts(), before, after)
	} else {
		was, errWas := decode[autoscalingv1.Scale](r.OldObject.Raw)
		will, errWill := decode[autoscalingv1.Scale](r.Object.Raw)
		if err := errors.Join(errWas, errWill); err != nil {
			return err
		}
		verdict = admission.Scale(r.facts(), schema.GroupResource{Group: r.Resource.Group, Resource: r.Resource.Resource}, was, will)
	}
	r.warnings, err = verdict.Resolve(r.gather)
	return err
}

func mutateDerived(r *request, before, after *metav1.PartialObjectMetadata) error {
	if after == nil {
		return nil
	}
	return r.setMetadata(admission.MutateDerived(before, after))
}

// anchorOutline leaves out most of the spec, because mutation comes before the API server has checked its types.
type anchorOutline struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		Claim *struct{} `json:"claim"`
	} `json:"spec"`
}

func mutateAnchor(r *request, before, after *anchorOutline) error {
	options, err := decode[metav1.CreateOptions](r.Options.Raw)
	if after == nil || err != nil {
		return err
	}
	w := admission.AnchorWrite{
		After: &api.SubnamespaceAnchor{ObjectMeta: after.ObjectMeta}, FieldManager: cmp.Or(options, &metav1.CreateOptions{}).FieldManager,
		HasClaim: after.Spec.Claim != nil,
	}
	if before != nil {
		w.Before = &api.SubnamespaceAnchor{ObjectMeta: before.ObjectMeta}
	}
	if w.DependsOnOperator(r.UserInfo.Username) {
		if w.ByOperator, err = r.holds(policy.OperatorRight()); err != nil {
			return err
		}
	}
	return r.setMetadata(admission.MutateAnchor(r.facts(), w))
}

func mutateNamespace(r *request, before, after *corev1.Namespace) error {
	if after == nil {
		return nil
	}
	if before == nil {
		// The API server would generate the name only after mutation, and the labels depend on it.
		for generate := after.Name == "" && after.GenerateName != ""; generate; generate = r.hooks.View.Node(after.Name).Exists() {
			after.Name = fmt.Sprintf("%.58s%s", after.GenerateName, rand.String(5))
			metav1.SetMetaDataLabel(&after.ObjectMeta, corev1.LabelMetadataName, after.Name)
		}
		if _, err := r.hooks.View.Refresh(r.ctx, tree.Node{Namespace: after}.Parent()); err != nil {
			return err
		}
	}
	r.warnings = admission.NamespaceSlips(r.facts(), before, after)
	return r.setMetadata(admission.MutateNamespace(r.facts(), after, before == nil))
}

// quotaOutline is what a charge needs of a ResourceQuota. Decoding the rest would add to the time of every create.
type quotaOutline struct {
	Metadata struct {
		ResourceVersion string `json:"resourceVersion"`
	} `json:"metadata"`
	Status struct {
		Used corev1.ResourceList `json:"used"`
	} `json:"status"`
}

func charge(r *request, before, after *quotaOutline) error {
	if before == nil || after == nil || !admission.IsCharge(r.UserInfo.Username, r.isDryRun()) {
		return nil
	}
	base := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: r.Name, ResourceVersion: before.Metadata.ResourceVersion}}
	return admission.Charge(r.hooks.Quotas.Reserve(r.ctx, base, after.Status.Used)).Err
}

// request is one admission request, and what has been gathered and decided for it so far.
type request struct {
	ctrladmission.Request

	ctx      context.Context
	arrived  time.Time
	hooks    *webhooks
	catalog  propagate.Catalog
	warnings []string
	// mutated is the object as a mutating webhook wants it stored.
	mutated []byte
}

func (r *request) arrival() time.Time { return r.arrived }

func (r *request) isDryRun() bool { return r.DryRun != nil && *r.DryRun }

// serve decodes both versions of an object for a handler. before is nil on a create, and after on a delete.
func serve[T any](w *webhooks, path string, handle func(r *request, before, after *T) error) {
	w.register(path, func(r *request) error {
		if r.UserInfo.Username == w.ManagerUser {
			return nil
		}
		if err := w.Kinds.Ready(nil); err != nil {
			return apierrors.NewServiceUnavailable("this replica is starting: " + err.Error())
		}
		before, errBefore := decode[T](r.OldObject.Raw)
		after, errAfter := decode[T](r.Object.Raw)
		if err := errors.Join(errBefore, errAfter); err != nil || before == nil && after == nil {
			return apierrors.NewBadRequest(fmt.Sprintf("the request holds no %s that can be read: %v", r.Kind.Kind, err))
		}
		return handle(r, before, after)
	})
}

// register serves a path, and counts its answers.
func (w *webhooks) register(path string, answer func(*request) error) {
	name := strings.NewReplacer("/", "", "hnc-x-k8s-io-v1alpha2-", "", "v1-", "").Replace(path)
	w.server.Register(path, &ctrladmission.Webhook{Handler: ctrladmission.HandlerFunc(func(ctx context.Context, req ctrladmission.Request) ctrladmission.Response {
		r := &request{Request: req, ctx: ctx, arrived: time.Now(), hooks: w}
		response, result := r.respond(answer(r))
		w.results.WithLabelValues(name, result).Inc()
		w.latency.WithLabelValues(name).Observe(time.Since(r.arrived).Seconds())
		return response
	})})
}

func decode[T any](raw []byte) (object *T, err error) {
	if len(raw) > 0 {
		err = json.Unmarshal(raw, &object)
	}
	return object, err
}

// respond returns the answer, and its label for the metrics.
func (r *request) respond(err error) (response ctrladmission.Response, result string) {
	// Only an unwrapped StatusError is a refusal. A wrapped one is a failed request of the manager's own.
	refusal, refused := err.(*apierrors.StatusError) //nolint:errorlint // See above.
	switch {
	case refused:
		response.Result = &refusal.ErrStatus
		r.logRefusal(response.Result)
		return response, "denied"
	case err != nil:
		return ctrladmission.Errored(http.StatusInternalServerError, err), "error"
	case r.mutated != nil:
		response = ctrladmission.PatchResponseFromRaw(r.Object.Raw, r.mutated)
	default:
		response = ctrladmission.Allowed("")
	}
	return response.WithWarnings(r.warnings...), "allowed"
}

// setMetadata replaces the object's name, labels, annotations and finalizers, unless meta is nil. It edits the raw object,
// so that fields which this program does not know are kept.
func (r *request) setMetadata(meta *metav1.ObjectMeta) error {
	if meta == nil {
		return nil
	}
	object, err := decode[unstructured.Unstructured](r.Object.Raw)
	if err != nil {
		return err
	}
	object.SetName(meta.Name)
	object.SetLabels(meta.Labels)
	object.SetAnnotations(meta.Annotations)
	object.SetFinalizers(meta.Finalizers)
	r.mutated, err = object.MarshalJSON()
	return err
}
