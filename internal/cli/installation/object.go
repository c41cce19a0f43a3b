package installation

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
)

// Kind is a kind followed by its group, such as Deployment.apps.
type Kind string

// V1 returns the kind at version v1.
func (k Kind) V1() schema.GroupVersionKind { return schema.ParseGroupKind(string(k)).WithVersion("v1") }

// Object is a stored object of any kind.
type Object struct{ *unstructured.Unstructured }

func (o Object) String() string {
	return o.GetKind() + " " + strings.TrimPrefix(client.ObjectKeyFromObject(o).String(), "/")
}

// Field returns a string field, or "".
func (o Object) Field(path ...string) string {
	text, _, _ := unstructured.NestedString(o.Object, path...)
	return text
}

// GetObject reads an object that is cluster-scoped or in the manager's namespace.
func (in *Installation) GetObject(ctx context.Context, kind Kind, name string) (o Object, found bool, err error) {
	return in.getAt(ctx, kind, client.ObjectKey{Namespace: in.Namespace, Name: name})
}

func (in *Installation) getAt(ctx context.Context, kind Kind, key client.ObjectKey) (o Object, found bool, err error) {
	o.Unstructured = &unstructured.Unstructured{}
	o.SetGroupVersionKind(kind.V1())
	err = in.Client.Get(ctx, key, o.Unstructured)
	return o, err == nil, snapshot.IgnoreAbsent(err)
}

// Delete deletes the objects in order, and prints a line for each. It first tries them all in a dry run,
// so that a missing right does not leave the job half done.
func (in *Installation) Delete(ctx context.Context, out *terminal.Stream, objects []Object, dryRun bool) error {
	remove := func(o Object, options ...client.DeleteOption) error {
		sameObject := client.Preconditions{UID: new(o.GetUID())}
		return client.IgnoreNotFound(in.Client.Delete(ctx, o.DeepCopy(), append(options, sameObject)...))
	}
	for _, o := range objects {
		if err := remove(o, client.DryRunAll); err != nil {
			return fmt.Errorf("cannot delete %s, so nothing was removed: %w", o, err)
		}
	}
	for _, o := range objects {
		if dryRun {
			out.Linef("Would delete %s", o.String())
			continue
		}
		if err := remove(o); err != nil {
			return fmt.Errorf("cannot delete %s; run the command again to go on: %w", o, err)
		}
		out.Linef("Deleted %s", o.String())
	}
	return nil
}
