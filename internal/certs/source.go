package certs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
)

// source is where the certificate comes from. Its String names it in logs.
type source interface {
	fmt.Stringer
	start(ctx context.Context)
	read(ctx context.Context) (material, error)
}

var errNoSecret = errors.New("the Secret is missing; create it, with " + certFile + ", " + keyFile + " and " + caFile)

// secretSource is a Secret that is only read.
type secretSource struct {
	*watched[*corev1.Secret]
	namespace, name string
}

func newSecretSource(client kubernetes.Interface, namespace, name string, changed func()) secretSource {
	return secretSource{watch(client.CoreV1().RESTClient(), "secrets", namespace, name, &corev1.Secret{}, changed), namespace, name}
}

func (s secretSource) String() string { return "Secret " + s.namespace + "/" + s.name }

func (s secretSource) read(context.Context) (material, error) {
	secret, exists := s.get()
	if !exists {
		return material{}, errNoSecret
	}
	return material{cert: string(secret.Data[certFile]), key: string(secret.Data[keyFile]), ca: string(secret.Data[caFile])}, nil
}

// folderSource is read on each pass, which follows links, renames and the kubelet's swaps alike.
type folderSource string

func (f folderSource) String() string { return "folder " + string(f) }

func (folderSource) start(context.Context) {}

func (f folderSource) read(context.Context) (material, error) {
	certPEM, certErr := os.ReadFile(filepath.Join(string(f), certFile))
	keyPEM, keyErr := os.ReadFile(filepath.Join(string(f), keyFile))
	caPEM, caErr := os.ReadFile(filepath.Join(string(f), caFile))
	if errors.Is(caErr, fs.ErrNotExist) {
		caErr = nil
	}
	if err := errors.Join(certErr, keyErr, caErr); err != nil {
		return material{}, fmt.Errorf("a file is missing or unreadable; mount it, or fix its permissions: %w", err)
	}
	return material{cert: string(certPEM), key: string(keyPEM), ca: string(caPEM)}, nil
}
