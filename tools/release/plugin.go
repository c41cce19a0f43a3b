package main

import (
	"context"
	"crypto/sha256"
	"fmt"

	"sigs.k8s.io/yaml"
)

const pluginCommand = "kubectl-hns"

// krewPlugin is the manifest that kubectl krew installs from.
type krewPlugin struct {
	APIVersion string            `json:"apiVersion"`
	Kind       string            `json:"kind"`
	Metadata   map[string]string `json:"metadata"`
	Spec       krewSpec          `json:"spec"`
}

type krewSpec struct {
	Version          string         `json:"version"`
	Homepage         string         `json:"homepage"`
	ShortDescription string         `json:"shortDescription"`
	Description      string         `json:"description"`
	Platforms        []krewPlatform `json:"platforms"`
}

type krewPlatform struct {
	Selector krewSelector `json:"selector"`
	URI      string       `json:"uri"`
	SHA256   string       `json:"sha256"`
	Bin      string       `json:"bin"`
}

type krewSelector struct {
	MatchLabels map[string]string `json:"matchLabels"`
}

// packPlugin ships an archive of the kubectl plugin for each platform, and the krew manifest that lists them.
func (r *release) packPlugin(ctx context.Context) error {
	spec := krewSpec{
		Version: r.version, Homepage: "https://" + module,
		ShortDescription: "Manage hierarchical namespaces",
		Description:      "Creates, moves and inspects the trees of namespaces in a cluster that runs Espalier.",
	}
	for _, p := range r.platforms {
		files, err := r.compile(ctx, pluginCommand, p)
		if err != nil {
			return err
		}
		pack, extension := tarGzip, "tar.gz"
		if p.os == "windows" {
			pack, extension = zipped, "zip"
		}
		archive, err := pack(files)
		if err != nil {
			return err
		}
		name := fmt.Sprintf("%s_%s_%s_%s.%s", pluginCommand, r.version, p.os, p.arch, extension)
		if err := r.ship(name, archive); err != nil {
			return err
		}
		spec.Platforms = append(spec.Platforms, krewPlatform{
			Selector: krewSelector{map[string]string{"os": p.os, "arch": p.arch}},
			URI:      r.releaseURL + "/" + r.version + "/" + name, SHA256: fmt.Sprintf("%x", sha256.Sum256(archive)),
			Bin: p.program(pluginCommand),
		})
	}
	manifest, err := yaml.Marshal(krewPlugin{
		APIVersion: "krew.googlecontainertools.github.com/v1alpha2", Kind: "Plugin", Metadata: map[string]string{"name": "hns"}, Spec: spec,
	})
	if err != nil {
		return err
	}
	return r.ship("hns.yaml", manifest)
}
