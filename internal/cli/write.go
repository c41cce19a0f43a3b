package cli

import (
	"context"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

// writer is the client for real writes, or one that only asks whether they would be admitted.
func (s *session) writer(dryRun bool) client.Client {
	if dryRun {
		return client.NewDryRunClient(s.client)
	}
	return s.client
}

// save writes an edit, and creates the object if it was missing. A patch leaves alone the fields that this
// version does not know; the resourceVersion keeps it from undoing somebody else's edit.
func save(ctx context.Context, writer client.Client, before, after client.Object) error {
	// The answer must not replace the caller's object: after a dry run it is written again.
	sent := after.DeepCopyObject().(client.Object)
	if before.GetResourceVersion() == "" {
		return writer.Create(ctx, sent)
	}
	return writer.Patch(ctx, sent, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

// retryIfStale repeats a read and its write when another writer came between them, as the manager does with a status.
func retryIfStale(attempt func() error) error {
	backoff := retry.DefaultBackoff
	backoff.Steps, backoff.Factor = 11, 2
	return retry.OnError(backoff, stale, attempt)
}

func stale(err error) bool {
	// Admission refuses with Conflict too, and would only do so again.
	if !apierrors.IsConflict(err) {
		return apierrors.IsAlreadyExists(err)
	}
	// The second is storage's wording, for a write that came while a deletion was being admitted.
	return strings.Contains(err.Error(), "been modified") || strings.Contains(err.Error(), "Precondition failed: ResourceVersion")
}

func anchorFailure(verb string, err error) error {
	if err == nil {
		return nil
	}
	return failf("\nCould not %s subnamespace anchor.\nReason: %w", verb, err)
}

func saveHierarchy(ctx context.Context, writer client.Client, before, after *api.HierarchyConfiguration) error {
	if err := save(ctx, writer, before, after); err != nil {
		return failf("\nCould not update the hierarchical configuration of %s.\nReason: %w", before.Namespace, err)
	}
	return nil
}

// deleteAnchor deletes the very anchor that was read.
func deleteAnchor(ctx context.Context, writer client.Client, anchor *api.SubnamespaceAnchor) error {
	return anchorFailure("delete", writer.Delete(ctx, anchor, client.Preconditions{UID: &anchor.UID}))
}
