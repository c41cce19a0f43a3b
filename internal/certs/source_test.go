package certs

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/espalier-k8s/espalier/internal/certificate"
)

func TestFolderNeedsThePairButNoCA(t *testing.T) {
	dir := t.TempDir()
	for _, file := range []string{certificate.CertFile, certificate.KeyFile} {
		if _, err := folderSource(dir).read(t.Context()); err == nil || !strings.Contains(err.Error(), filepath.Join(dir, file)) {
			t.Fatalf("got %v, want %s named as missing", err, file)
		}
		if err := os.WriteFile(filepath.Join(dir, file), []byte(file), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if m, err := folderSource(dir).read(t.Context()); err != nil || m != (certificate.Files{Cert: certificate.CertFile, Key: certificate.KeyFile}) {
		t.Errorf("got %+v, %v", m, err)
	}
}
