package e2e

import (
	"fmt"
	"reflect"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Name returns prefix with a random ending, so that parallel tests keep out of each other's way.
func Name(prefix string) string { return prefix + "-" + rand.String(6) }

// Meta names an object.
func Meta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

// Create creates each object.
func Create(t testing.TB, user client.Client, objects ...client.Object) {
	t.Helper()
	for _, object := range objects {
		Must(t, user.Create(t.Context(), object))
	}
}

// Read returns the stored object that has the kind, namespace and name of like, which it leaves alone.
func Read[T client.Object](t testing.TB, user client.Client, like T) (T, error) {
	t.Helper()
	// Decoding into a filled object would keep the fields that the stored one lacks.
	kind, err := user.GroupVersionKindFor(like)
	if err != nil {
		return like, err
	}
	stored := blank(kind, like)
	return stored, user.Get(t.Context(), client.ObjectKeyFromObject(like), stored)
}

func blank[T client.Object](kind schema.GroupVersionKind, like T) T {
	object := reflect.New(reflect.TypeOf(like).Elem()).Interface().(T)
	object.GetObjectKind().SetGroupVersionKind(kind)
	return object
}

// Get is Read for an object that must exist.
func Get[T client.Object](t testing.TB, user client.Client, like T) T {
	t.Helper()
	stored, err := Read(t, user, like)
	Must(t, err)
	return stored
}

// Await waits until the object exists and passes every check, and returns it.
func Await[T client.Object](t testing.TB, user client.Client, like T, checks ...func(T) error) T {
	t.Helper()
	var stored T
	Eventually(t, describe(like), func() (err error) {
		stored, err = Read(t, user, like)
		for i := 0; err == nil && i < len(checks); i++ {
			err = checks[i](stored)
		}
		return err
	})
	return stored
}

// Absent returns an error unless the object does not exist.
func Absent(t testing.TB, user client.Client, like client.Object) error {
	t.Helper()
	stored, err := Read(t, user, like)
	if apierrors.IsNotFound(err) {
		return nil
	}
	if err == nil {
		return fmt.Errorf("%s exists (deleted at %v, finalizers %q)",
			describe(like), stored.GetDeletionTimestamp(), stored.GetFinalizers())
	}
	return err
}

// AwaitGone waits until none of the objects exists.
func AwaitGone(t testing.TB, user client.Client, objects ...client.Object) {
	t.Helper()
	for _, object := range objects {
		Eventually(t, "a deletion", func() error { return Absent(t, user, object) })
	}
}

// Edit reads the object and sends what change does to it as a merge patch. That has no resourceVersion, so a
// 409 always comes from admission.
func Edit[T client.Object](t testing.TB, user client.Client, like T, change func(T), options ...client.PatchOption) error {
	t.Helper()
	object, err := Read(t, user, like)
	if err != nil {
		return err
	}
	patch := client.MergeFrom(object.DeepCopyObject().(client.Object))
	change(object)
	return user.Patch(t.Context(), object, patch, options...)
}

// ID names an object that was read from a file, as in "ConfigMap shop/settings".
func ID(object *unstructured.Unstructured) string {
	return object.GetKind() + " " + client.ObjectKeyFromObject(object).String()
}

func describe(object client.Object) string {
	return fmt.Sprintf("%T %s", object, client.ObjectKeyFromObject(object))
}
