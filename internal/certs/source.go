package certs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/espalier-k8s/espalier/internal/certificate"
)

// source is where the certificate comes from. Its String names it in logs.
type source interface {
	fmt.Stringer
	start(ctx context.Context)
	read(ctx context.Context) (certificate.Files, error)
}

var errNoSecret = errors.New("the Secret is missing; create it, with " + certificate.CertFile + ", " + certificate.KeyFile + " and " + certificate.CAFile)

// secretSource reads the certificate from a Secret, and never writes to it.
type secretSource struct {
	*watched[*corev1.Secret]
	namespace, name string
}

func newSecretSource(client kubernetes.Interface, namespace, name string, changed func()) secretSource {
	return secretSource{watch(client.CoreV1().RESTClient(), "secrets", namespace, name, &corev1.Secret{}, changed), namespace, name}
}

func (s secretSource) String() string { return "Secret " + s.namespace + "/" + s.name }

func (s secretSource) read(context.Context) (certificate.Files, error) {
	secret, exists := s.get()
	if !exists {
		return certificate.Files{}, errNoSecret
	}
	return certificate.SecretFiles(secret), nil
}

// folderSource reads the files again on each sync, so it notices renames and the kubelet's symlink swaps.
type folderSource string

func (f folderSource) String() string { return "folder " + string(f) }

func (folderSource) start(context.Context) {}

func (f folderSource) read(context.Context) (certificate.Files, error) {
	certPEM, certErr := os.ReadFile(filepath.Join(string(f), certificate.CertFile))
	keyPEM, keyErr := os.ReadFile(filepath.Join(string(f), certificate.KeyFile))
	caPEM, caErr := os.ReadFile(filepath.Join(string(f), certificate.CAFile))
	if errors.Is(caErr, fs.ErrNotExist) {
		caErr = nil
	}
	if err := errors.Join(certErr, keyErr, caErr); err != nil {
		return certificate.Files{}, fmt.Errorf("a file is missing or unreadable; mount it, or fix its permissions: %w", err)
	}
	return certificate.Files{Cert: string(certPEM), Key: string(keyPEM), CA: string(caPEM)}, nil
}

// watched is an informer for one object. For some kinds, RBAC lets the manager watch only by name.
type watched[T runtime.Object] struct {
	store      cache.Store
	controller cache.Controller
}

func watch[T runtime.Object](client rest.Interface, resource, namespace, name string, kind T, changed func()) *watched[T] {
	w := &watched[T]{}
	w.store, w.controller = cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(client, resource, namespace, fields.OneTermEqualSelector("metadata.name", name)),
		ObjectType:    kind,
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(any) { changed() },
			UpdateFunc: func(_, _ any) { changed() },
			DeleteFunc: func(any) { changed() },
		},
	})
	return w
}

// start returns once the object has been read, or ctx has ended.
func (w *watched[T]) start(ctx context.Context) {
	go w.controller.RunWithContext(ctx)
	cache.WaitForCacheSync(ctx.Done(), w.controller.HasSynced)
}

func (w *watched[T]) get() (object T, exists bool) {
	if items := w.store.List(); len(items) > 0 {
		object, exists = items[0].(T)
	}
	return object, exists
}
