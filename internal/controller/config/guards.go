package config

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/kinds"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

const (
	sourcesWebhook = "objects.hnc.x-k8s.io"
	copiesBinding  = "hnc-copies"
	addonsBinding  = "hnc-addon-objects"
)

type resourceSet = sets.Set[schema.GroupResource]

// updateGuards makes the admission policies and the webhook on sources match exactly the kinds in use. It never creates one,
// because deleting it is how an operator turns it off in an emergency.
func (c *Controller) updateGuards(ctx context.Context, set *kinds.Set) error {
	propagating, placed, scalable := resourceSet{}, resourceSet{}, resourceSet{}
	for _, watched := range set.Watched {
		if watched.Guards(propagate.MarkCopy) {
			propagating.Insert(watched.Kind.GroupResource())
		}
		if watched.Guards(propagate.MarkAddon) {
			placed.Insert(watched.Kind.GroupResource())
		}
		if watched.Kind.MayScale() && (watched.Guards(propagate.MarkCopy) || watched.Guards(propagate.MarkAddon)) {
			scalable.Insert(watched.Kind.GroupResource())
		}
	}
	// If a failed request may be hiding a configured kind, keep guarding it, unless we know that it no longer propagates.
	hidden := func(resource schema.GroupResource) bool {
		return set.Uncertain && !slices.ContainsFunc(set.Rules, func(r propagate.Rule) bool {
			return r.Kind.GroupResource() == resource && !r.Spec.Mode.Propagates()
		}) && mayBeListed(set, resource)
	}
	// The policy on add-ons' Roles skips RoleBindings that are marked as copies, so tenants must never be able to set that mark.
	alwaysOnCreation := sets.New(propagate.RoleBindings().GroupResource())
	uncertain := func(schema.GroupResource) bool { return set.Uncertain }
	return errors.Join(
		c.updateBinding(ctx, copiesBinding+"-edits", propagating, alwaysOnCreation, hidden),
		c.updateBinding(ctx, copiesBinding, propagating, nil, hidden),
		c.updateBinding(ctx, addonsBinding, placed, nil, uncertain),
		c.updateBinding(ctx, addonsBinding+"-edits", placed, nil, uncertain),
		c.updateWebhook(ctx, propagating, scalable),
	)
}

// mayBeListed reports whether an entry of the spec could mean the resource, plural or singular.
func mayBeListed(set *kinds.Set, resource schema.GroupResource) bool {
	return slices.ContainsFunc(set.Configuration.Spec.Resources, func(entry api.ResourceSpec) bool {
		stem := strings.TrimSuffix(strings.ToLower(entry.Resource), "y")
		return (entry.Group == "" || entry.Group == resource.Group) && strings.HasPrefix(resource.Resource, stem)
	})
}

func (c *Controller) updateBinding(ctx context.Context, name string, resources, onCreation resourceSet, keep func(schema.GroupResource) bool) error {
	stored := &admissionv1.ValidatingAdmissionPolicyBinding{}
	if err := c.Write.Client.Get(ctx, client.ObjectKey{Name: name}, stored); err != nil {
		return client.IgnoreNotFound(err)
	}
	var current []admissionv1.NamedRuleWithOperations
	if stored.Spec.MatchResources != nil {
		current = stored.Spec.MatchResources.ResourceRules
	}
	resources = resources.Clone()
	for _, rule := range current {
		for _, pattern := range rule.Resources {
			if resource := (schema.GroupResource{Group: rule.APIGroups[0], Resource: strings.TrimSuffix(pattern, "/*")}); keep(resource) {
				resources.Insert(resource)
			}
		}
	}
	// A binding with no rules would match every kind.
	nothing := schema.GroupResource{Group: api.Group, Resource: "none"}
	if resources.Delete(nothing).Len() == 0 {
		resources.Insert(nothing)
	}
	var wanted []admissionv1.NamedRuleWithOperations
	// Match subresources too, because a write to /status can change an object's labels.
	whole := rulesFor(resources, "/*", admissionv1.Create, admissionv1.Update, admissionv1.Delete)
	for _, rule := range append(whole, rulesFor(onCreation.Difference(resources), "", admissionv1.Create)...) {
		wanted = append(wanted, admissionv1.NamedRuleWithOperations{RuleWithOperations: rule})
	}
	if equality.Semantic.DeepEqual(wanted, current) {
		return nil
	}
	next := stored.DeepCopy()
	next.Spec.MatchResources = &admissionv1.MatchResources{ResourceRules: wanted}
	return c.Write.Client.Patch(ctx, next, client.MergeFrom(stored))
}

func (c *Controller) updateWebhook(ctx context.Context, resources, scalable resourceSet) error {
	stored := &admissionv1.ValidatingWebhookConfiguration{}
	if err := c.Write.Client.Get(ctx, client.ObjectKey{Name: api.ValidatingWebhooksName}, stored); err != nil {
		return client.IgnoreNotFound(err)
	}
	i := slices.IndexFunc(stored.Webhooks, func(w admissionv1.ValidatingWebhook) bool { return w.Name == sourcesWebhook })
	wanted := append(rulesFor(resources, "", admissionv1.Create, admissionv1.Update), rulesFor(scalable, "/scale", admissionv1.Update)...)
	if i < 0 || equality.Semantic.DeepEqual(wanted, stored.Webhooks[i].Rules) {
		return nil
	}
	next := stored.DeepCopy()
	next.Webhooks[i].Rules = wanted
	return c.Write.Client.Patch(ctx, next, client.StrategicMergeFrom(stored, client.MergeFromWithOptimisticLock{}))
}

// rulesFor gives one rule for each API group.
func rulesFor(resources resourceSet, suffix string, operations ...admissionv1.OperationType) []admissionv1.RuleWithOperations {
	byGroup := map[string][]string{}
	for resource := range resources {
		byGroup[resource.Group] = append(byGroup[resource.Group], resource.Resource+suffix)
	}
	var rules []admissionv1.RuleWithOperations
	for _, group := range slices.Sorted(maps.Keys(byGroup)) {
		slices.Sort(byGroup[group])
		rules = append(rules, admissionv1.RuleWithOperations{Operations: operations, Rule: admissionv1.Rule{
			APIGroups: []string{group}, APIVersions: []string{"*"}, Resources: byGroup[group], Scope: new(admissionv1.NamespacedScope),
		}})
	}
	return rules
}
