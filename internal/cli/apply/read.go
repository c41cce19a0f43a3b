package apply

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/cli-runtime/pkg/resource"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
)

// object is one manifest.
type object struct {
	*unstructured.Unstructured

	// source is the file that it was read from.
	source string
	// resource is its plural name in the API. newPlan sets it.
	resource string
}

func (o *object) kind() schema.GroupKind { return o.GroupVersionKind().GroupKind() }

// String is like "deployment.apps/web in shop".
func (o *object) String() string {
	name := strings.ToLower(o.kind().String()) + "/" + o.GetName()
	if o.GetNamespace() != "" {
		name += " in " + o.GetNamespace()
	}
	return terminal.Inline(name)
}

// errorf returns an error that starts with the object and its file.
func (o *object) errorf(format string, args ...any) error {
	return fmt.Errorf("%s (%s): %w", o, terminal.Inline(o.source), fmt.Errorf(format, args...))
}

// text returns a string field, or "" if there is none.
func (o *object) text(path ...string) string {
	value, _, _ := unstructured.NestedString(o.Object, path...)
	return value
}

// read reads the manifests as kubectl does. It sends no request to the cluster.
func read(files *resource.FilenameOptions) ([]*object, error) {
	infos, err := resource.NewLocalBuilder().Unstructured().ContinueOnError().FilenameParam(false, files).Flatten().Do().Infos()
	if all, several := errors.AsType[utilerrors.Aggregate](err); several {
		return nil, errors.Join(utilerrors.Flatten(all).Errors()...)
	} else if err != nil {
		return nil, err
	}
	var objects []*object
	for _, info := range infos {
		body, ok := info.Object.(*unstructured.Unstructured)
		if !ok {
			return nil, fmt.Errorf("%s holds something that is not a Kubernetes object; remove it", info.Source)
		}
		if n := len(objects); (n == 0 || objects[n-1].source != info.Source) && hasBareReturns(info.Source) {
			return nil, fmt.Errorf("%s ends its lines with carriage returns alone, so only its first document can be read; save it with LF or CRLF", info.Source)
		}
		// The output of kubectl get has these. They would tie the manifest to one version of one stored object.
		for _, field := range []string{"resourceVersion", "uid", "generation", "creationTimestamp", "managedFields"} {
			unstructured.RemoveNestedField(body.Object, "metadata", field)
		}
		// Admission writes these for whoever applies the manifest.
		for _, key := range []string{api.AnnotationCreatedBy, api.AnnotationOperatorClaim} {
			unstructured.RemoveNestedField(body.Object, "metadata", "annotations", key)
		}
		objects = append(objects, &object{Unstructured: body, source: info.Source})
	}
	if len(objects) == 0 {
		return nil, errors.New("the input holds no objects; check the path, and add -R to read subdirectories")
	}
	return objects, nil
}

// hasBareReturns reports whether a file has a document separator that kubectl's reader would silently miss.
func hasBareReturns(path string) bool {
	// Stdin, a URL or a pipe cannot be read again.
	if file, err := os.Stat(path); err != nil || !file.Mode().IsRegular() {
		return false
	}
	text, _ := os.ReadFile(path)
	return bytes.Contains(text, []byte("\r---"))
}
