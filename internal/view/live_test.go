package view_test

import (
	"context"
	"fmt"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/view"
	"github.com/espalier-k8s/espalier/test/treetest"
)

// chain serves the subnamespaces "0", "1" and so on, each below the one before, and counts the reads of them.
type chain struct {
	client.WithWatch

	reads atomic.Int32
}

func (c *chain) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	namespace, isNamespace := into.(*corev1.Namespace)
	if !isNamespace {
		return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
	}
	c.reads.Add(1)
	namespace.Name, namespace.ResourceVersion = key.Name, "1"
	if depth, _ := strconv.Atoi(key.Name); depth > 0 {
		namespace.Annotations = map[string]string{api.AnnotationSubnamespaceOf: fmt.Sprint(depth - 1)}
	}
	return nil
}

func TestASubtreeSharesTheReadsOfItsAncestors(t *testing.T) {
	const length = 50
	server := &chain{}
	v := view.New(server, treetest.Parse(t, "").Settings)
	for round := 1; round <= 2; round++ {
		changed := time.Now()
		for depth := range length {
			live, err := v.RefreshSince(t.Context(), func() time.Time { return changed }, fmt.Sprint(depth))
			if err != nil || live.Lineage().Depth() != depth {
				t.Fatalf("namespace %d has the depth %d: %v", depth, live.Lineage().Depth(), err)
			}
		}
		// Reads from before a change do not count for it.
		if got := int(server.reads.Load()); got != round*length {
			t.Errorf("%d changes took %d reads, want %d", round, got, round*length)
		}
	}
}
