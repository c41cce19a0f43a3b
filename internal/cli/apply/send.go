package apply

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/espalier-k8s/espalier/internal/admission"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
)

const (
	// fieldManager is that of kubectl apply --server-side, so that the two commands can take turns. The API server also
	// lets this manager, and no other, change the fields of a client-side kubectl apply without a conflict.
	fieldManager      = "kubectl"
	clientSideManager = "kubectl-client-side-apply"

	strict = client.FieldValidation(metav1.FieldValidationStrict)
)

// outcome is what applying an object does to it.
type outcome string

const (
	created    outcome = "created"
	configured outcome = "configured"
	unchanged  outcome = "unchanged"
	// applied is the outcome of a dry run that cannot tell.
	applied outcome = "applied"
	skipped outcome = "skipped: its anchor makes it"
)

// send applies one object, and says what that did.
func (c *applyCommand) send(ctx context.Context, o *object, dryRun bool) (outcome, error) {
	before := &unstructured.Unstructured{}
	before.SetGroupVersionKind(o.GroupVersionKind())
	if err := c.Client.Get(ctx, client.ObjectKeyFromObject(o), before); client.IgnoreNotFound(err) != nil {
		return "", err
	}
	if before.GetDeletionTimestamp() != nil {
		return "", errors.New("it is being deleted; wait until it is gone")
	}
	var after *unstructured.Unstructured
	var handover []byte
	err := cmdutil.RetryIfStale(func() (err error) {
		if after, err = c.patch(ctx, o, dryRun); err != nil {
			return err
		}
		// Take over the fields of a client-side apply, as kubectl does. Otherwise those that left the manifest would stay.
		if handover, err = csaupgrade.UpgradeManagedFieldsPatch(after, sets.New(clientSideManager), fieldManager); handover == nil || dryRun {
			return err
		}
		if err := c.Client.Patch(ctx, after, client.RawPatch(types.JSONPatchType, handover)); err != nil {
			return err
		}
		after, err = c.patch(ctx, o, dryRun)
		return err
	})
	switch {
	case err != nil:
		return "", err
	case before.GetUID() == "":
		return created, nil
	case handover == nil && reflect.DeepEqual(content(before), content(after)):
		return unchanged, nil
	}
	return configured, nil
}

// patch sends a server-side apply, and returns the object as it then is.
func (c *applyCommand) patch(ctx context.Context, o *object, dryRun bool) (*unstructured.Unstructured, error) {
	// The server reads this patch as YAML.
	body, err := terminal.JSONForYAML(o.Object)
	if err != nil {
		return nil, err
	}
	result := o.DeepCopy()
	send := func(force bool) error {
		return c.Writer(dryRun).Patch(ctx, result, client.RawPatch(types.ApplyPatchType, body), strict, client.FieldOwner(fieldManager), &client.PatchOptions{Force: &force})
	}
	if err = send(c.force); !apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict) {
		return result, err
	}
	// The manifest wins over what this plugin's other commands wrote. Only a cause's message names the other manager.
	if !slices.ContainsFunc(admission.DetailsOf(err).Causes, func(cause metav1.StatusCause) bool {
		return !strings.HasPrefix(cause.Message, fmt.Sprintf("conflict with %q", cmdutil.FieldManager))
	}) {
		return result, send(true)
	}
	return nil, fmt.Errorf("%w; take these fields out of the manifest, or pass --force-conflicts to take them over", err)
}

// content leaves out what changes without the user asking.
func content(stored *unstructured.Unstructured) map[string]any {
	stored = stored.DeepCopy()
	stored.SetManagedFields(nil)
	stored.SetResourceVersion("")
	delete(stored.Object, "status")
	return stored.Object
}
