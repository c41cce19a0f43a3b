package chart

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

// Wrap makes a chart that holds just this manifest, so that Helm can install one that a cluster has localized.
// It returns the path of a folder that lasts as long as the test.
func Wrap(t testing.TB, manifest string) string {
	t.Helper()
	dir := t.TempDir()
	content, err := os.ReadFile(manifest)
	err = errors.Join(err, os.Mkdir(filepath.Join(dir, "templates"), 0o700))
	for name, text := range map[string]string{
		"Chart.yaml":         "{apiVersion: v2, name: wrapped, version: 0.1.0}",
		"manifest.yaml":      string(content),
		"templates/all.yaml": `{{ .Files.Get "manifest.yaml" }}`,
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}
