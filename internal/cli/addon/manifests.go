package addon

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/resource"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

// readManifests reads Addons from files and folders, and from stdin for "-". It sends no request to the cluster.
func readManifests(paths []string, stdin io.Reader) (manifests []*unstructured.Unstructured, err error) {
	builder := resource.NewLocalBuilder().Unstructured().Flatten()
	for _, path := range paths {
		if path == "-" {
			builder.Stream(stdin, "stdin")
		} else {
			builder.Path(false, path)
		}
	}
	infos, err := builder.Do().Infos()
	if err != nil {
		return nil, fmt.Errorf("reading the Addons: %w", err)
	}
	for _, info := range infos {
		manifest, _ := info.Object.(*unstructured.Unstructured)
		switch {
		case manifest == nil || manifest.GroupVersionKind() != api.GroupVersion().WithKind("Addon"):
			kind := info.Object.GetObjectKind().GroupVersionKind()
			return nil, fmt.Errorf("%s holds a %s of %s, and this command takes only Addons of %s; use kubectl apply for the rest",
				info.Source, kind.Kind, kind.GroupVersion(), api.GroupVersion())
		case info.Name == "":
			return nil, fmt.Errorf("%s holds an Addon with no name; set metadata.name", info.Source)
		case slices.ContainsFunc(manifests, func(other *unstructured.Unstructured) bool { return other.GetName() == info.Name }):
			return nil, fmt.Errorf("the Addon %q is given twice; remove one", info.Name)
		}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(manifest.Object, &api.Addon{}, true); err != nil {
			return nil, fmt.Errorf("the Addon %q in %s is malformed: %w; kubectl explain addon.spec lists the fields", info.Name, info.Source, err)
		}
		// An Addon is cluster-scoped. kubectl ignores a namespace too, which tools such as Kustomize may add.
		manifest.SetNamespace("")
		manifests = append(manifests, manifest)
	}
	if len(manifests) == 0 {
		return nil, errors.New("the input is empty; give -f a file that holds an Addon")
	}
	return manifests, nil
}

// extraFields lists the fields below path that the stored object has and the manifest lacks, apart from those with defaults.
func extraFields(path string, stored, manifest any) (extra []string) {
	has, _ := stored.(map[string]any)
	wants, _ := manifest.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(has)) {
		switch inner := path + "." + key; {
		case wants[key] != nil:
			extra = append(extra, extraFields(inner, has[key], wants[key])...)
		case inner != "spec.enabled" && inner != "spec.home.create":
			extra = append(extra, inner)
		}
	}
	return extra
}
