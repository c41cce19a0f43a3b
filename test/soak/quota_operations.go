package soak

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/soak/model"
)

const (
	maxQuotas = 6
	maxPods   = 60
	racers    = 5
)

// setQuota picks a limit near the present usage, so that it is soon reached, or is exceeded from the start.
func (r *run) setQuota() []request {
	name, found := r.namespace(func(name string) bool { return len(r.world.Children(name)) > 0 })
	ref := model.Ref{Resource: model.Quotas, Namespace: name, Name: oneOf(r, "budget", "budget", "cap")}
	if !found || len(r.world.Quotas) >= maxQuotas {
		if ref, found = pick(r, model.Sorted(r.world.Quotas)); !found {
			return nil
		}
	}
	pods := min(max(r.world.Used(r.world.Subtree(ref.Namespace)...).Pods+r.dice.Int64N(6)-1, 2), 12)
	return []request{putQuota(ref, model.Usage{Pods: pods, MilliCPU: pods * oneOf[int64](r, 150, 200, 300)})}
}

func putQuota(ref model.Ref, hard model.Usage) request {
	return request{
		user: operator, ref: ref, detail: hard.String(),
		write: edit(func(quota *api.HierarchicalResourceQuota) {
			quota.Spec.Hard = api.Quantities{
				corev1.ResourcePods: api.Quantity(fmt.Sprint(hard.Pods)), corev1.ResourceRequestsCPU: api.Quantity(fmt.Sprint(hard.MilliCPU, "m")),
			}
		}),
		effect: func(w *model.World) { w.Quotas[ref] = hard },
	}
}

func (r *run) deleteQuota() []request {
	if ref, found := pick(r, model.Sorted(r.world.Quotas)); found {
		return []request{{user: operator, ref: ref, effect: func(w *model.World) { delete(w.Quotas, ref) }}}
	}
	return nil
}

// racePods reaches for one quota from several namespaces at once. Only tenants do, since an operator's
// rights in a new namespace do not wait for its limit.
func (r *run) racePods() []request {
	quota, found := pick(r, model.Sorted(r.world.Quotas))
	if !found || len(r.world.Pods) >= maxPods || len(r.adminsOf(quota.Namespace)) == 0 {
		return nil
	}
	var requests []request
	for i := range racers {
		name, _ := r.namespace(func(name string) bool { return r.world.Within(name, quota.Namespace) })
		ref := model.Ref{Resource: model.Pods, Namespace: name, Name: fmt.Sprint("pod-", r.sent+i+1)}
		usage := model.Usage{Pods: 1, MilliCPU: oneOf[int64](r, 100, 200, 300)}
		requests = append(requests, request{
			user: r.actor(name), ref: ref, detail: usage.String(), create: true,
			write: edit(func(pod *corev1.Pod) {
				pod.Spec.Containers = []corev1.Container{{Name: "main", Image: "never-run", Resources: corev1.ResourceRequirements{
					Requests: corev1.ResourceList{corev1.ResourceCPU: *resource.NewMilliQuantity(usage.MilliCPU, resource.DecimalSI)},
				}}}
			}),
			effect: func(w *model.World) { w.Pods[ref] = usage },
		})
	}
	return requests
}

func (r *run) deletePod() []request {
	if ref, found := pick(r, model.Sorted(r.world.Pods)); found {
		return []request{{user: r.actor(ref.Namespace), ref: ref, effect: func(w *model.World) { delete(w.Pods, ref) }}}
	}
	return nil
}
