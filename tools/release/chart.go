package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// packChart ships the chart with this release's image as its default, and the manifests that it renders.
func (r *release) packChart(ctx context.Context, digest v1.Hash) error {
	source := filepath.Join(r.work, "chart")
	if err := os.CopyFS(source, os.DirFS(filepath.Join(r.checkout, "config", "chart"))); err != nil {
		return err
	}
	if err := r.nameImage(filepath.Join(source, "values.yaml")); err != nil {
		return err
	}
	chartVersion := strings.TrimPrefix(r.version, "v")
	if _, err := r.output(ctx, nil, r.helm, "package", source, "--version", chartVersion, "--app-version", r.version, "--destination", r.out); err != nil {
		return err
	}

	variants, err := os.ReadDir(filepath.Join(r.checkout, "config", "variants"))
	if err != nil {
		return err
	}
	manifests := map[string][]string{"install.yaml": nil}
	for _, variant := range variants {
		if filepath.Ext(variant.Name()) == ".yaml" {
			manifests["install-"+variant.Name()] = []string{"--values", filepath.Join("config", "variants", variant.Name())}
		}
	}
	for manifest, values := range manifests {
		// By digest, so that nodes which hold an earlier build of the same version do not keep it.
		text, err := r.output(ctx, nil, r.helm, append([]string{
			"template", "hnc", filepath.Join(r.out, "espalier-"+chartVersion+".tgz"),
			"--namespace", "hnc-system", "--kube-version", "1.30.0", "--set-string", "image.digest=" + digest.String(),
		}, values...)...)
		if err != nil {
			return err
		}
		if err := r.ship(manifest, text); err != nil {
			return err
		}
	}
	return nil
}

// nameImage edits the values as text, since their comments and layout are the chart's reference.
func (r *release) nameImage(path string) error {
	values, err := os.ReadFile(path)
	if err != nil || r.image == placeholderImage {
		return err
	}
	placeholder := regexp.MustCompile(`(?m)(^  #.*\n)*^  repository: ` + placeholderImage + `\r?$`).Find(values)
	if placeholder == nil {
		return fmt.Errorf("config/chart/values.yaml no longer has %q; put it back, and give your image as IMAGE", "repository: "+placeholderImage)
	}
	return os.WriteFile(path, bytes.Replace(values, placeholder, []byte("  repository: "+strconv.Quote(r.image)), 1), 0o600)
}
