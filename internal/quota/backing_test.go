package quota_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/espalier-k8s/espalier/internal/quota"
)

func TestAccessWaitsFromWhenTheLimitsWereFirstSeenEnforced(t *testing.T) {
	pods := func(count string) corev1.ResourceList {
		return corev1.ResourceList{corev1.ResourcePods: resource.MustParse(count)}
	}
	now, previous := time.Unix(1, 0), &quota.Backing{}
	for _, version := range []struct {
		name                 string
		after                time.Duration
		spec, enforced, used string
		want                 time.Duration
	}{
		{"created", 0, "5", "0", "0", 200 * time.Millisecond},
		{"enforced", time.Minute, "5", "5", "0", 200 * time.Millisecond},
		{"charged", 150 * time.Millisecond, "5", "5", "1", 50 * time.Millisecond},
		{"charged later", time.Minute, "5", "5", "2", 0},
		{"lowered", time.Minute, "3", "3", "2", 200 * time.Millisecond},
	} {
		now = now.Add(version.after)
		backing := quota.NewBacking(&corev1.ResourceQuota{
			Spec:   corev1.ResourceQuotaSpec{Hard: pods(version.spec)},
			Status: corev1.ResourceQuotaStatus{Hard: pods(version.enforced), Used: pods(version.used)},
		})
		backing.SeenAt = now
		backing.KeepSeenAt(previous)
		if previous = backing; backing.RemainingWait(now) != version.want {
			t.Errorf("%s: %v remain, want %v", version.name, backing.RemainingWait(now), version.want)
		}
	}
}
