package cmdutil

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/admission"
)

// Writer returns the client to write with. With dryRun, the server only says whether it would admit each write.
func (s *Session) Writer(dryRun bool) client.Client {
	if dryRun {
		return client.NewDryRunClient(s.Client)
	}
	return s.Client
}

// Save patches an object, or creates it if it did not exist. The patch keeps fields that this version does not know,
// and its resourceVersion keeps it from undoing somebody else's edit.
func Save(ctx context.Context, writer client.Client, before, after client.Object) error {
	// Send a copy, because the client overwrites it with the response and callers send the object again after a dry run.
	sent := after.DeepCopyObject().(client.Object)
	if before.GetResourceVersion() == "" {
		return writer.Create(ctx, sent)
	}
	return writer.Patch(ctx, sent, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

// RetryIfStale repeats a read and write while the write loses a race, for example with the manager's status updates.
func RetryIfStale(attempt func() error) error {
	backoff := retry.DefaultBackoff
	backoff.Steps, backoff.Factor = 11, 2
	return retry.OnError(backoff, IsStale, attempt)
}

// IsStale reports whether a write failed because the object changed after it was read.
func IsStale(err error) bool {
	// Webhooks refuse with these reasons too, and would only do so again. They give a reason code or no details,
	// whereas the API server names the object and gives no cause.
	d := admission.DetailsOf(err)
	return (apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)) && d != nil && d.Name != "" && len(d.Causes) == 0
}

// IsUncodedDenial reports whether a webhook forbade a request without a reason code, as an older manager or
// another product's webhook does. Refusals by RBAC and by admission policies do not count: they have details.
func IsUncodedDenial(err error) bool {
	return apierrors.IsForbidden(err) && admission.DetailsOf(err) == nil
}

// SaveHierarchy is Save for a HierarchyConfiguration, with the error worded as HNC's plugin did.
func SaveHierarchy(ctx context.Context, writer client.Client, before, after *api.HierarchyConfiguration) error {
	if err := Save(ctx, writer, before, after); err != nil {
		return Failf("\nCould not update the hierarchical configuration of %s.\nReason: %w", before.Namespace, err)
	}
	return nil
}
