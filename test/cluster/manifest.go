package cluster

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"
)

const (
	managerDeployment = "hnc-controller-manager"
	webhookService    = "hnc-webhook-service"
)

// Apply runs kubectl apply, with any further flags, on a manifest as Localize rewrites it.
// Replicas that start afterwards follow its Deployment; Roll replaces those that run.
func (c *Cluster) Apply(ctx context.Context, manifest string, flags ...string) error {
	local, err := c.Localize(manifest)
	if err != nil {
		return err
	}
	// kubectl's built-in types give the same patches as the server's OpenAPI documents, which take seconds to parse.
	if err := c.Admin.Kubectl(ctx, append([]string{"apply", "--openapi-patch=false", "-f", local}, flags...)...).Err; err != nil {
		return err
	}
	return c.FollowDeployment(local)
}

// Localize writes a copy of a manifest, whose path is absolute or relative to the checkout, and returns the copy's.
// The only difference is that the API server's calls to the webhook Service arrive at this cluster's replicas:
// the Service is an ExternalName for localhost, and the webhooks name the port. Certificates are checked as ever.
func (c *Cluster) Localize(manifest string) (string, error) {
	objects, err := c.readManifest(manifest)
	if err != nil {
		return "", err
	}
	var local bytes.Buffer
	for _, object := range objects {
		if err := pointAtLoopback(object, c.service.port()); err != nil {
			return "", fmt.Errorf("%s: %s %s: %w", manifest, object.GetKind(), object.GetName(), err)
		}
		document, err := yaml.Marshal(object.Object)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&local, "---\n%s", document)
	}
	return c.sandbox.write(filepath.Base(manifest), local.Bytes())
}

func pointAtLoopback(object *unstructured.Unstructured, port int) error {
	if object.GetKind() == "Service" && object.GetName() == webhookService {
		return errors.Join(
			unstructured.SetNestedField(object.Object, string(corev1.ServiceTypeExternalName), "spec", "type"),
			unstructured.SetNestedField(object.Object, "localhost", "spec", "externalName"))
	}
	webhooks, _ := object.Object["webhooks"].([]any)
	for _, entry := range webhooks {
		webhook, _ := entry.(map[string]any)
		if name, _, _ := unstructured.NestedString(webhook, "clientConfig", "service", "name"); name != webhookService {
			continue
		}
		if err := unstructured.SetNestedField(webhook, int64(port), "clientConfig", "service", "port"); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) readManifest(path string) ([]*unstructured.Unstructured, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.checkout, path)
	}
	return ReadObjects(path)
}

// ReadObjects reads the objects in a YAML file, in their order.
func ReadObjects(path string) ([]*unstructured.Unstructured, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var objects []*unstructured.Unstructured
	decoder := utilyaml.NewYAMLToJSONDecoder(bytes.NewReader(content))
	for {
		var object *unstructured.Unstructured
		switch err := decoder.Decode(&object); {
		case errors.Is(err, io.EOF):
			return objects, nil
		case err != nil:
			return nil, fmt.Errorf("reading %s: %w", path, err)
		case object != nil: // A document may hold only comments.
			objects = append(objects, object)
		}
	}
}

// FollowDeployment makes later replicas run as the manager's Deployment in that manifest says, if it has one.
// Apply calls it; call it yourself after installing some other way.
func (c *Cluster) FollowDeployment(manifest string) error {
	objects, err := c.readManifest(manifest)
	if err != nil {
		return err
	}
	index := slices.IndexFunc(objects, func(o *unstructured.Unstructured) bool {
		return o.GetKind() == "Deployment" && o.GetName() == managerDeployment
	})
	if index < 0 {
		return nil
	}
	var deployment appsv1.Deployment
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(objects[index].Object, &deployment); err != nil {
		return fmt.Errorf("%s: Deployment %s: %w", manifest, managerDeployment, err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.workload = workload{
		namespace: deployment.Namespace,
		replicas:  int(ptr.Deref(deployment.Spec.Replicas, 1)),
		pod:       deployment.Spec.Template.Spec,
	}
	return nil
}

// Namespace is where the manager is installed.
func (c *Cluster) Namespace() string { return c.installed().namespace }

func (c *Cluster) installed() workload {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.workload
}

// workload is what a kubelet would need from the manager's Deployment.
type workload struct {
	namespace string
	replicas  int
	pod       corev1.PodSpec
}

func (w workload) serviceAccount() string { return cmp.Or(w.pod.ServiceAccountName, "default") }

func (w workload) user() string { return serviceAccountUser(w.namespace, w.serviceAccount()) }

// command gives the arguments and environment of the pod of that name. Of the downward API it knows the pod's
// identity; there are no resource limits to read.
func (w workload) command(podName string) (args, env []string) {
	fields := map[string]string{
		"metadata.name": podName, "metadata.namespace": w.namespace, "spec.serviceAccountName": w.serviceAccount(),
	}
	container := w.pod.Containers[0]
	references := []string{"$$", "$"}
	for _, variable := range container.Env {
		value := variable.Value
		if from := variable.ValueFrom; from != nil {
			if from.FieldRef == nil {
				continue
			}
			value = fields[from.FieldRef.FieldPath]
		}
		env = append(env, variable.Name+"="+value)
		references = append(references, "$("+variable.Name+")", value)
	}
	expand := strings.NewReplacer(references...)
	for _, arg := range container.Args {
		args = append(args, expand.Replace(arg))
	}
	return args, env
}
