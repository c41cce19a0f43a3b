package model

import "fmt"

// Usage is an amount of the two resources that the soak's quotas limit.
type Usage struct{ Pods, MilliCPU int64 }

// Plus adds two amounts.
func (u Usage) Plus(v Usage) Usage { return Usage{u.Pods + v.Pods, u.MilliCPU + v.MilliCPU} }

// Minus is u less v.
func (u Usage) Minus(v Usage) Usage { return Usage{u.Pods - v.Pods, u.MilliCPU - v.MilliCPU} }

// Max is the greater amount of each resource.
func (u Usage) Max(v Usage) Usage { return Usage{max(u.Pods, v.Pods), max(u.MilliCPU, v.MilliCPU)} }

// Min is the lesser amount of each resource.
func (u Usage) Min(v Usage) Usage { return u.Plus(v).Minus(u.Max(v)) }

// Exceeds reports whether u is greater in either resource.
func (u Usage) Exceeds(limit Usage) bool { return u.Max(limit) != limit }

func (u Usage) String() string { return fmt.Sprintf("%d pods and %dm CPU", u.Pods, u.MilliCPU) }

// Used is what the pods in these namespaces ask for.
func (w *World) Used(namespaces ...string) Usage {
	var sum Usage
	for _, namespace := range namespaces {
		for pod, usage := range w.Pods {
			if pod.Namespace == namespace {
				sum = sum.Plus(usage)
			}
		}
	}
	return sum
}

// Limit is the tightest of the quotas at and above a namespace.
func (w *World) Limit(name string) (limit Usage, limited bool) {
	for quota, hard := range w.Quotas {
		if !w.Within(name, quota.Namespace) {
			continue
		}
		if limited {
			hard = hard.Min(limit)
		}
		limit, limited = hard, true
	}
	return limit, limited
}
