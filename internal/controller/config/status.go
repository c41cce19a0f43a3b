package config

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/kinds"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/rollout"
	"github.com/espalier-k8s/espalier/internal/tree"
)

func (c *Controller) writeStatus(ctx context.Context, stored *api.HNCConfiguration, set *kinds.Set) error {
	problems := slices.Concat(set.Problems, c.namespaceProblems(), policy.PatternProblems(stored.Spec.Subnamespaces, "No subnamespace can be made"))
	if set.Loading() {
		return nil
	}
	next := stored.DeepCopy()
	next.Status = api.HNCConfigurationStatus{
		ObservedGeneration: stored.Generation,
		Settings:           c.Flags.DeepCopy(),
		Conditions:         tree.Conditions(problems, stored.Status.Conditions, stored.Generation, c.Clock.Now()),
	}
	if set == c.counted && c.Clock.Since(c.countedAt) < countsRest {
		next.Status.Resources = stored.Status.Resources
		return c.Write.Status(ctx, c.View.Configurations, stored, next)
	}
	for _, rule := range set.Rules {
		next.Status.Resources = append(next.Status.Resources, c.count(rule, set))
	}
	slices.SortFunc(next.Status.Resources, func(a, b api.ResourceStatus) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Resource, b.Resource))
	})
	changed := !equality.Semantic.DeepEqual(next.Status.Resources, stored.Status.Resources)
	err := c.Write.Status(ctx, c.View.Configurations, stored, next)
	if err == nil && changed {
		c.counted, c.countedAt = set, c.Clock.Now()
	}
	return err
}

func (c *Controller) count(rule propagate.Rule, set *kinds.Set) api.ResourceStatus {
	status := api.ResourceStatus{Group: rule.Kind.Group, Version: rule.Kind.Version, Resource: rule.Spec.Resource, Mode: rule.Spec.Mode}
	watched, found := set.Find(rule.Kind.GroupResource())
	if !found || !watched.Synced() || rule.Spec.Mode == api.Ignore {
		return status
	}
	var copies, sources int
	settings, managed := c.View.Settings(), map[string]bool{}
	for _, object := range watched.All() {
		if _, known := managed[object.Namespace]; !known {
			managed[object.Namespace] = settings.Manages(c.View.Node(object.Namespace))
		}
		switch {
		case !managed[object.Namespace]:
		case object.Source != nil:
			sources++
		case object.Origin.Mark == propagate.MarkCopy:
			copies++
		}
	}
	status.NumPropagatedObjects = &copies
	if rule.Spec.Mode.Propagates() {
		status.NumSourceObjects = &sources
	}
	return status
}

type conditionKey struct{ kind, reason string }

// namespaceProblems sums up the conditions of all namespaces, for the status and for the metric.
func (c *Controller) namespaceProblems() []tree.Problem {
	affected := map[conditionKey]int{}
	// Report every known type and reason, even as zero, and no others. That keeps the metric's labels bounded.
	for kind, reasons := range map[string][]string{
		api.ConditionActivitiesHalted: {
			api.ReasonDeletingCRD, api.ReasonIllegalParent, api.ReasonParentMissing, api.ReasonInCycle, api.ReasonAncestorHalted,
		},
		api.ConditionBadConfiguration: {
			api.ReasonAnchorMissing, api.ReasonIllegalManagedLabel, api.ReasonIllegalManagedAnnotation,
			api.ReasonOverriddenByAncestor, api.ReasonIllegalNamePattern, api.ReasonTooLarge,
		},
		api.ConditionPropagationFailed: rollout.FailureReasons(),
	} {
		for _, reason := range reasons {
			affected[conditionKey{kind, reason}] = 0
		}
	}
	for _, hierarchy := range c.View.Hierarchies.All() {
		for _, condition := range hierarchy.Status.Conditions {
			key := conditionKey{condition.Type, condition.Reason}
			if _, known := affected[key]; known {
				affected[key]++
			}
		}
	}
	var problems []tree.Problem
	for _, key := range slices.SortedFunc(maps.Keys(affected), func(a, b conditionKey) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.reason, b.reason))
	}) {
		c.conditions.WithLabelValues(key.kind, key.reason).Set(float64(affected[key]))
		// Give no names, because every signed-in user may read this status.
		count := fmt.Sprintf("%d namespaces are", affected[key])
		if affected[key] == 1 {
			count = "1 namespace is"
		}
		if affected[key] > 0 {
			problems = append(problems, tree.Problem{Type: api.ConditionNamespace, Reason: key.kind, Message: fmt.Sprintf("%s affected by %q; see kubectl hns doctor", count, key.reason)})
		}
	}
	return problems
}
