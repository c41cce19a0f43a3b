// Package events records events, each once.
package events

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// Recorder names each event after its content, and checks whether it exists before it creates it. So unlike client-go's recorder,
// it repeats no event after a restart.
type Recorder struct {
	client  client.Client
	backlog chan *corev1.Event
}

// NewRecorder needs a client that reads from the API server.
func NewRecorder(live client.Client) *Recorder {
	const backlog = 1000
	return &Recorder{client: live, backlog: make(chan *corev1.Event, backlog)}
}

// New returns an event whose name follows from identity alone, so that the API server refuses a second one.
func New(about corev1.ObjectReference, eventType string, reason api.EventReason, message string, identity ...string) *corev1.Event {
	id := sha256.Sum256(fmt.Appendf(nil, "%q", identity))
	now := metav1.Now()
	return &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: about.Namespace, Name: fmt.Sprintf("hnc.%x", id[:12])},
		InvolvedObject: about,
		Type:           eventType,
		Reason:         string(reason),
		Message:        tree.Clip(message),
		Source:         corev1.EventSource{Component: api.EventSource},
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}
}

// Warn queues an event, and never blocks. It drops events when the queue is full; lasting problems also show in conditions.
func (r *Recorder) Warn(about corev1.ObjectReference, reason api.EventReason, message string) {
	event := New(about, corev1.EventTypeWarning, reason, message, about.Kind, about.Name, string(about.UID), string(reason), message)
	select {
	case r.backlog <- event:
	default:
	}
}

// Start writes events until ctx ends.
func (r *Recorder) Start(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case event := <-r.backlog:
			err := r.client.Get(ctx, client.ObjectKeyFromObject(event), &corev1.Event{})
			if apierrors.IsNotFound(err) {
				err = r.client.Create(ctx, event)
			}
			if err != nil {
				logr.FromContextOrDiscard(ctx).V(1).Info("Event not recorded", "reason", event.Reason, "namespace", event.Namespace, "error", err)
			}
		}
	}
}
