package tree

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Conditions turns problems into conditions. A condition that was already there keeps its transition time.
func Conditions(problems []Problem, previous []metav1.Condition, generation int64, now time.Time) []metav1.Condition {
	var conditions []metav1.Condition
	for _, problem := range problems {
		condition := metav1.Condition{
			Type: problem.Type, Status: metav1.ConditionTrue, Reason: problem.Reason, Message: Clip(problem.Message),
			ObservedGeneration: generation, LastTransitionTime: metav1.NewTime(now).Rfc3339Copy(),
		}
		alike := func(c metav1.Condition) bool {
			return c.Type == condition.Type && c.Reason == condition.Reason && c.Status == condition.Status
		}
		i := slices.IndexFunc(previous, func(c metav1.Condition) bool { return alike(c) && c.Message == condition.Message })
		if i < 0 {
			i = slices.IndexFunc(previous, alike)
		}
		// HNC set the time of some conditions to the Unix epoch. Replace it with a real one.
		if i >= 0 && previous[i].LastTransitionTime.Unix() > 0 {
			condition.LastTransitionTime = previous[i].LastTransitionTime
		}
		conditions = append(conditions, condition)
	}
	return conditions
}

// Clip shortens a message that quotes another program's error, so that a status is never too large to store.
func Clip(message string) string {
	const limit = 4096
	if len(message) <= limit {
		return message
	}
	return strings.ToValidUTF8(message[:limit], "") + "..."
}

// Abridge joins the first few items and counts the rest, so that a message stays readable.
func Abridge(items []string, shown int, separator string) string {
	if len(items) <= shown {
		return strings.Join(items, separator)
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], separator), len(items)-shown)
}
