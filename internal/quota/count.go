package quota

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
)

// The functions in this file count objects as Kubernetes does. Their figures only decide whether Kubernetes is asked to count again,
// so a difference between the two costs a recount, and never changes a limit or a total.

const storageClassInfix = ".storageclass.storage.k8s.io/"

// CountedKind returns the kind of object that uses a resource. It returns false for a resource that it does not know.
func CountedKind(name corev1.ResourceName) (schema.GroupResource, bool) {
	text := string(name)
	if kind, isCount := strings.CutPrefix(text, "count/"); isCount {
		return schema.ParseGroupResource(kind), true
	}
	switch prefix, _, _ := strings.Cut(text, "."); {
	case name == corev1.ResourceRequestsStorage || strings.Contains(text, storageClassInfix):
		return corev1.Resource("persistentvolumeclaims"), true
	case strings.Contains(text, ".resource.k8s.io/"):
		return schema.GroupResource{}, false
	case slices.Contains([]string{"requests", "limits", "cpu", "memory", "ephemeral-storage"}, prefix) || strings.HasPrefix(text, corev1.ResourceHugePagesPrefix):
		return corev1.Resource("pods"), true
	default:
		return corev1.Resource(prefix), !strings.Contains(text, "/")
	}
}

// UseOf returns how much an object of the resource's CountedKind uses of it, in a quota with this scope.
// Pods, Services and PersistentVolumeClaims must be whole. Any other object counts as one.
func UseOf(object runtime.Object, name corev1.ResourceName, scope Scope, now time.Time) resource.Quantity {
	if !scope.holds(object) {
		return resource.Quantity{}
	}
	if !strings.HasPrefix(string(name), "count/") {
		switch typed := object.(type) {
		case *corev1.Pod:
			return podUse(typed, name, now)
		case *corev1.Service:
			return units(serviceUse(typed, name))
		case *corev1.PersistentVolumeClaim:
			return claimUse(typed, name)
		}
	}
	return units(1)
}

func units(count int) resource.Quantity {
	return *resource.NewQuantity(int64(count), resource.DecimalSI)
}

func podUse(pod *corev1.Pod, name corev1.ResourceName, now time.Time) resource.Quantity {
	// A pod's deletionTimestamp is in the future by its grace period, and Kubernetes adds that period once more.
	stuck := pod.DeletionTimestamp != nil && pod.DeletionGracePeriodSeconds != nil &&
		now.After(pod.DeletionTimestamp.Add(time.Duration(*pod.DeletionGracePeriodSeconds)*time.Second))
	switch {
	case stuck || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed:
		return resource.Quantity{}
	case name == corev1.ResourcePods:
		return units(1)
	}
	text, isLimit := strings.CutPrefix(strings.TrimPrefix(string(name), "requests."), "limits.")
	of := func(r corev1.ResourceRequirements) resource.Quantity {
		if isLimit {
			return r.Limits[corev1.ResourceName(text)]
		}
		return r.Requests[corev1.ResourceName(text)]
	}
	// Sidecars run beside the init containers that follow them, and beside the main ones.
	var running, peak resource.Quantity
	for _, container := range pod.Spec.InitContainers {
		together := plus(running, of(container.Resources))
		if peak = larger(peak, together); container.RestartPolicy != nil && *container.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			running = together
		}
	}
	for _, container := range pod.Spec.Containers {
		running = plus(running, of(container.Resources))
	}
	if peak = larger(peak, running); pod.Spec.Resources != nil {
		peak = larger(peak, of(*pod.Spec.Resources))
	}
	if isLimit && peak.IsZero() {
		return peak
	}
	return plus(peak, pod.Spec.Overhead[corev1.ResourceName(text)])
}

func larger(a, b resource.Quantity) resource.Quantity {
	if exceeds(b, a) {
		return b
	}
	return a
}

func serviceUse(service *corev1.Service, name corev1.ResourceName) int {
	balanced := service.Spec.Type == corev1.ServiceTypeLoadBalancer
	switch {
	case name == corev1.ResourceServices, name == corev1.ResourceServicesLoadBalancers && balanced:
		return 1
	case name == corev1.ResourceServicesNodePorts && (balanced || service.Spec.Type == corev1.ServiceTypeNodePort):
		return len(slices.DeleteFunc(slices.Clone(service.Spec.Ports), func(port corev1.ServicePort) bool { return port.NodePort == 0 }))
	}
	return 0
}

func claimUse(claim *corev1.PersistentVolumeClaim, name corev1.ResourceName) resource.Quantity {
	if class, rest, found := strings.Cut(string(name), storageClassInfix); found {
		if claim.Spec.StorageClassName == nil || *claim.Spec.StorageClassName != class {
			return resource.Quantity{}
		}
		name = corev1.ResourceName(rest)
	}
	if name != corev1.ResourceRequestsStorage {
		return units(1)
	}
	size := larger(claim.Spec.Resources.Requests[corev1.ResourceStorage], claim.Status.AllocatedResources[corev1.ResourceStorage]).DeepCopy()
	size.RoundUp(0)
	return size
}

// holds reports whether an object is in the scope.
func (s Scope) holds(object runtime.Object) bool {
	expressions := slices.Clone(s.Expressions)
	for _, name := range s.Names {
		expressions = append(expressions, corev1.ScopedResourceSelectorRequirement{ScopeName: name, Operator: corev1.ScopeSelectorOpExists})
	}
	return !slices.ContainsFunc(expressions, func(e corev1.ScopedResourceSelectorRequirement) bool {
		value, has := scopeValue(object, e.ScopeName)
		if len(e.Values) > 0 {
			has = has && slices.Contains(e.Values, value)
		}
		return has != (e.Operator == corev1.ScopeSelectorOpExists || e.Operator == corev1.ScopeSelectorOpIn)
	})
}

// scopeValue reports whether an object has the property that a scope names, and its value if it is a class.
func scopeValue(object runtime.Object, scope corev1.ResourceQuotaScope) (value string, has bool) {
	if claim, ok := object.(*corev1.PersistentVolumeClaim); ok && scope == corev1.ResourceQuotaScopeVolumeAttributesClass {
		value = ptr.Deref(claim.Spec.VolumeAttributesClassName, "")
		return value, value != ""
	}
	pod, ok := object.(*corev1.Pod)
	if !ok {
		return "", false
	}
	switch scope {
	case corev1.ResourceQuotaScopeTerminating, corev1.ResourceQuotaScopeNotTerminating:
		return "", (pod.Spec.ActiveDeadlineSeconds != nil) == (scope == corev1.ResourceQuotaScopeTerminating)
	case corev1.ResourceQuotaScopeBestEffort, corev1.ResourceQuotaScopeNotBestEffort:
		return "", (pod.Status.QOSClass == corev1.PodQOSBestEffort) == (scope == corev1.ResourceQuotaScopeBestEffort)
	case corev1.ResourceQuotaScopePriorityClass:
		return pod.Spec.PriorityClassName, pod.Spec.PriorityClassName != ""
	default:
		return "", false
	}
}
