package upkeep

import (
	"context"
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func core(kind string) schema.GroupVersionKind { return corev1.SchemeGroupVersion.WithKind(kind) }

func apps(kind string) schema.GroupVersionKind { return appsv1.SchemeGroupVersion.WithKind(kind) }

func rbac(kind string) schema.GroupVersionKind { return rbacv1.SchemeGroupVersion.WithKind(kind) }

func admission(kind string) schema.GroupVersionKind {
	return admissionv1.SchemeGroupVersion.WithKind(kind)
}

func certManager(kind string) schema.GroupVersionKind { return v1("cert-manager.io", kind) }

func v1(group, kind string) schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: group, Version: "v1", Kind: kind}
}

// Object is a stored object of any kind.
type Object struct{ body *unstructured.Unstructured }

func (o Object) String() string {
	return o.body.GetKind() + " " + strings.TrimPrefix(client.ObjectKeyFromObject(o.body).String(), "/")
}

// MarshalText gives its kind and name, and none of its content.
func (o Object) MarshalText() ([]byte, error) { return []byte(o.String()), nil }

func (o Object) field(path ...string) string {
	text, _, _ := unstructured.NestedString(o.body.Object, path...)
	return text
}

// object reads an object of the manager's namespace, or a cluster-scoped one.
func (c *Cluster) object(ctx context.Context, kind schema.GroupVersionKind, name string) (o Object, found bool, err error) {
	o.body = &unstructured.Unstructured{}
	o.body.SetGroupVersionKind(kind)
	if err = c.client.Get(ctx, client.ObjectKey{Namespace: c.namespace, Name: name}, o.body); absent(err) {
		return o, false, nil
	}
	return o, err == nil, err
}

// Delete removes the objects in order, and reports each. It first tries them all as a dry run,
// so that a missing right leaves nothing half done. With dryRun it stops there.
func (c *Cluster) Delete(ctx context.Context, objects []Object, dryRun bool, deleted func(Object)) error {
	remove := func(o Object, options ...client.DeleteOption) error {
		asRead := client.Preconditions{UID: new(o.body.GetUID())}
		return client.IgnoreNotFound(c.client.Delete(ctx, o.body.DeepCopy(), append(options, asRead)...))
	}
	for _, o := range objects {
		if err := remove(o, client.DryRunAll); err != nil {
			return fmt.Errorf("cannot delete %s, so nothing was removed: %w", o, err)
		}
	}
	for _, o := range objects {
		if !dryRun {
			if err := remove(o); err != nil {
				return fmt.Errorf("cannot delete %s; run the command again to go on: %w", o, err)
			}
		}
		deleted(o)
	}
	return nil
}
