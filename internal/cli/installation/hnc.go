package installation

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

const (
	validatingKind = Kind("ValidatingWebhookConfiguration.admissionregistration.k8s.io")
	mutatingKind   = Kind("MutatingWebhookConfiguration.admissionregistration.k8s.io")
)

// HNC is what HNC's webhooks lead to, whatever a vendor's chart has named it. Only an admin of the cluster can register
// a webhook, so no tenant can pass her Deployment off as HNC.
type HNC struct {
	// Configurations hold HNC's webhooks. Shared are those of them that also hold webhooks of something else.
	Configurations, Shared []Object
	// Services are those that the webhooks call.
	Services []client.ObjectKey
	// Deployments start with the one that runs the controllers.
	Deployments []appsv1.Deployment
}

// FindHNC follows the webhooks of HNC that Espalier's chart did not install. Its result is empty if there are none.
func (in *Installation) FindHNC(ctx context.Context) (hnc HNC, err error) {
	for _, kind := range []Kind{validatingKind, mutatingKind} {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(kind.V1())
		if err := in.List(ctx, &list); err != nil {
			return hnc, err
		}
		for i := range list.Items {
			if err := hnc.add(Object{&list.Items[i]}); err != nil {
				return hnc, err
			}
		}
	}
	for _, key := range hnc.Services {
		var deployments appsv1.DeploymentList
		service, err := Get[corev1.Service](ctx, in.Client, key.Namespace, key.Name)
		if err = cmp.Or(err, in.List(ctx, &deployments, client.InNamespace(key.Namespace))); err != nil {
			return hnc, err
		}
		for _, found := range deploymentsBehind(cmp.Or(service, &corev1.Service{}).Spec.Selector, deployments.Items) {
			if !slices.ContainsFunc(hnc.Deployments, func(d appsv1.Deployment) bool { return d.UID == found.UID }) {
				hnc.Deployments = append(hnc.Deployments, found)
			}
		}
	}
	return hnc, nil
}

// add takes in a webhook configuration, if it has any of HNC's webhooks.
func (h *HNC) add(o Object) error {
	// A mutating configuration has all the fields that matter here.
	var config admissionv1.ValidatingWebhookConfiguration
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &config); err != nil || fromChart(o) {
		return err
	}
	own := slices.DeleteFunc(slices.Clone(config.Webhooks), func(w admissionv1.ValidatingWebhook) bool { return !isHNCWebhook(w) })
	if len(own) == 0 || slices.ContainsFunc(own, isEspaliers) {
		return nil
	}
	h.Configurations = append(h.Configurations, o)
	for _, webhook := range own {
		if service := webhook.ClientConfig.Service; service != nil && !h.calls(service) {
			h.Services = append(h.Services, client.ObjectKey{Namespace: service.Namespace, Name: service.Name})
		}
	}
	if slices.ContainsFunc(config.Webhooks, func(w admissionv1.ValidatingWebhook) bool {
		return !isHNCWebhook(w) && !h.calls(w.ClientConfig.Service)
	}) {
		h.Shared = append(h.Shared, o)
	}
	return nil
}

func (h *HNC) calls(service *admissionv1.ServiceReference) bool {
	return service != nil && slices.Contains(h.Services, client.ObjectKey{Namespace: service.Namespace, Name: service.Name})
}

// isHNCWebhook goes by HNC's names for its webhooks, or by the paths that it serves. Rules would not do, since a policy engine may match our kinds.
func isHNCWebhook(w admissionv1.ValidatingWebhook) bool {
	served := ptr.Deref(cmp.Or(w.ClientConfig.Service, &admissionv1.ServiceReference{}).Path, "")
	return strings.HasSuffix(w.Name, "."+api.Group) || strings.HasPrefix(served, "/validate-hnc-x-k8s-io-v1alpha2-")
}

// isEspaliers recognizes a webhook of the chart's that has lost the chart's label.
func isEspaliers(w admissionv1.ValidatingWebhook) bool {
	return slices.ContainsFunc(w.MatchConditions, func(c admissionv1.MatchCondition) bool { return c.Name == "not-the-manager" })
}

// deploymentsBehind picks HNC's Deployments among those of a namespace, given the selector of its webhook Service. They are the
// ones that it selects, and those that run another part of the same image. The one that runs the controllers comes first.
func deploymentsBehind(selector map[string]string, all []appsv1.Deployment) []appsv1.Deployment {
	var selected, first, rest []appsv1.Deployment
	for _, d := range all {
		if len(selector) > 0 && !fromChart(&d) && labels.SelectorFromSet(selector).Matches(labels.Set(d.Spec.Template.Labels)) {
			selected = append(selected, d)
		}
	}
	// A selector as wide as control-plane=controller-manager also finds other operators.
	if len(selected) > 1 {
		selected = slices.DeleteFunc(selected, func(d appsv1.Deployment) bool { return !resemblesHNC(managerContainer(&d)) })
	}
	for _, d := range all {
		container := managerContainer(&d)
		flags := readFlags(container)
		extension := len(container.Command) > 0 && path.Base(container.Command[0]) == "apiextension"
		helper := extension || flags.On("webhooks-only", false)
		part := helper || flags.On("no-webhooks", false)
		switch {
		case fromChart(&d) || !slices.ContainsFunc(selected, func(s appsv1.Deployment) bool {
			return s.Name == d.Name || part && managerContainer(&s).Image == container.Image
		}):
		case helper:
			rest = append(rest, d)
		default:
			first = append(first, d)
		}
	}
	return append(first, rest...)
}

// managerContainer returns the manager's container, as opposed to any sidecar.
func managerContainer(d *appsv1.Deployment) corev1.Container {
	containers := d.Spec.Template.Spec.Containers
	i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == "manager" })
	if i < 0 {
		i = slices.IndexFunc(containers, resemblesHNC)
	}
	return containers[max(0, i)]
}

// resemblesHNC reports whether a container has a flag that is peculiar to HNC.
func resemblesHNC(container corev1.Container) bool {
	given := readFlags(container).Given
	return slices.ContainsFunc([]string{
		"excluded-namespace", "included-namespace-regex", "nopropagation-label", "apiserver-qps-throttle", "enable-internal-cert-management", "enable-hrq",
	}, func(name string) bool { return given[name] != nil })
}

// Renamed lists the objects of HNC that have other names than Espalier's, so that installing it in that namespace does not replace them.
func (h *HNC) Renamed(namespace string) (names []string) {
	for _, config := range h.Configurations {
		if name := config.GetName(); name != api.ValidatingWebhooksName && name != api.MutatingWebhooksName {
			names = append(names, config.String())
		}
	}
	if len(h.Deployments) > 0 && (h.Deployments[0].Name != ManagerName || h.Deployments[0].Namespace != namespace) {
		names = append(names, "Deployment "+client.ObjectKeyFromObject(&h.Deployments[0]).String())
	}
	return names
}

// Validating returns the annotations of HNC's ValidatingWebhookConfiguration, and whether there is one.
func (h *HNC) Validating() (annotations map[string]string, found bool) {
	if len(h.Configurations) == 0 || h.Configurations[0].GroupVersionKind() != validatingKind.V1() {
		return nil, false
	}
	return h.Configurations[0].GetAnnotations(), true
}
