package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// packImage ships the manager's image for every Linux platform, as one OCI layout in a tar file.
func (r *release) packImage(ctx context.Context) (v1.ImageIndex, error) {
	var index v1.ImageIndex = empty.Index
	for _, p := range r.platforms {
		if !p.runsImage() {
			continue
		}
		image, err := r.buildImage(ctx, p)
		if err != nil {
			return nil, err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{
			Add: image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: p.os, Architecture: p.arch}},
		})
	}
	dir, err := layout.Write(filepath.Join(r.work, "image"), empty.Index)
	if err != nil {
		return nil, err
	}
	if err := dir.AppendIndex(index, layout.WithAnnotations(map[string]string{"org.opencontainers.image.ref.name": r.version})); err != nil {
		return nil, err
	}
	files, err := readTree(os.DirFS(string(dir)))
	if err != nil {
		return nil, err
	}
	var archive bytes.Buffer
	if err := writeTar(&archive, files); err != nil {
		return nil, err
	}
	return index, r.ship("espalier-image_"+r.version+".tar", archive.Bytes())
}

// buildImage needs no base: the manager is static, and the only CA that it trusts comes with its token.
func (r *release) buildImage(ctx context.Context, p platform) (v1.Image, error) {
	files, err := r.compile(ctx, "manager", p)
	if err != nil {
		return nil, err
	}
	packed, err := tarGzip(files)
	if err != nil {
		return nil, err
	}
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(packed)), nil },
		tarball.WithMediaType(types.OCILayer))
	if err != nil {
		return nil, err
	}
	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: p.os, Architecture: p.arch, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			// By number, since the kubelet cannot check a name against runAsNonRoot.
			User: "65532:65532", Entrypoint: []string{"/manager"},
			Labels: map[string]string{
				"org.opencontainers.image.source":   "https://" + module,
				"org.opencontainers.image.version":  r.version,
				"org.opencontainers.image.licenses": "Apache-2.0",
			},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(mutate.ConfigMediaType(mutate.MediaType(base, types.OCIManifestSchema1), types.OCIConfigJSON), layer)
}

func (r *release) pushImage(ctx context.Context, index v1.ImageIndex) error {
	tag, err := name.NewTag(r.image + ":" + r.version)
	if err != nil {
		return err
	}
	if err := remote.WriteIndex(tag, index, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return fmt.Errorf("pushing %s: %w\nCheck the address, and log in with docker, podman or crane", tag, err)
	}
	fmt.Println("Pushed", tag)
	return nil
}
