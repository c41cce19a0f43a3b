package delete

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/policy"
)

// await waits, if --wait was given, until the anchors and their namespaces are gone.
func (c *deleteCommand) await(ctx context.Context, deletions []*deletion) error {
	if len(deletions) == 0 {
		return nil
	}
	what := "the deletion of " + cmdutil.FirstFew(names(deletions))
	return c.wait.Await(ctx, c.Session, what, func(ctx context.Context) (string, error) {
		var pending []string
		for _, d := range deletions {
			if d.finished {
				continue
			}
			causes, err := c.remaining(ctx, d)
			if err != nil {
				return "", err
			}
			if d.finished = len(causes) == 0; !d.finished {
				pending = append(pending, d.anchor.Name+": "+strings.Join(causes, "; "))
			} else if d.ownsNamespace() {
				c.Out.Linef("Namespace %q is gone", d.anchor.Name)
			}
		}
		return strings.Join(pending, ". "), nil
	})
}

// remaining says what keeps a deletion from ending. It returns nothing once it has ended.
func (c *deleteCommand) remaining(ctx context.Context, d *deletion) (causes []string, err error) {
	// The manager keeps the anchor until the namespace is gone, and a tenant can read the anchor to the end.
	anchor, err := c.ReadAnchor(ctx, d.anchor.Namespace, d.anchor.Name)
	if client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	anchorGone := anchor.UID != d.anchor.UID
	if !anchorGone {
		causes = anchorCauses(anchor)
	}
	if !d.ownsNamespace() {
		return causes, nil
	}
	var namespace corev1.Namespace
	switch err := c.Client.Get(ctx, client.ObjectKey{Name: d.anchor.Name}, &namespace); {
	case apierrors.IsNotFound(err), apierrors.IsForbidden(err) && anchorGone, err == nil && d.namespaceUID != "" && namespace.UID != d.namespaceUID:
		return causes, nil
	case apierrors.IsForbidden(err):
		return slices.Concat(causes, d.obstacles, []string{"you can no longer read the namespace, but an operator can see more with kubectl describe namespace " + d.anchor.Name}), nil
	case err != nil:
		return nil, err
	case namespace.DeletionTimestamp != nil:
		return slices.Concat(causes, namespaceCauses(&namespace), d.obstacles), nil
	case anchorGone && namespace.Annotations[api.AnnotationSubnamespaceOf] == d.anchor.Namespace && d.namespaceUID != "":
		return nil, fmt.Errorf("the anchor is gone, but namespace %s stays, as it does if it got children meanwhile; see kubectl hns describe %[1]s", d.anchor.Name)
	}
	return causes, nil
}

func anchorCauses(anchor *api.SubnamespaceAnchor) (causes []string) {
	if foreign := slices.DeleteFunc(slices.Clone(anchor.Finalizers), policy.IsAnchorFinalizer); len(foreign) > 0 {
		causes = append(causes, "the anchor has "+finalizerList(foreign))
	}
	if ready := meta.FindStatusCondition(anchor.Status.Conditions, api.ConditionReady); ready != nil && ready.Status != metav1.ConditionTrue {
		return append(causes, fmt.Sprintf("the anchor reports %q", ready.Message))
	}
	if len(causes) == 0 {
		return []string{"the manager has not acted on the anchor; check that it is running"}
	}
	return causes
}

// namespaceCauses returns what Kubernetes reports on a terminating namespace.
func namespaceCauses(namespace *corev1.Namespace) []string {
	causes := []string{"the namespace is terminating"}
	for _, condition := range namespace.Status.Conditions {
		if condition.Status == corev1.ConditionTrue {
			causes = append(causes, condition.Message)
		}
	}
	return causes
}

func finalizerList(finalizers []string) string {
	if len(finalizers) == 1 {
		return "the finalizer " + finalizers[0]
	}
	return "the finalizers " + strings.Join(finalizers, " and ")
}
