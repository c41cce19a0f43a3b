package upkeep

import (
	"context"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// previewObjects asks the manager's own planner what it would write first.
func (p *planner) previewObjects(ctx context.Context) error {
	settings, err := policy.Compile(p.settings)
	if err != nil {
		return fmt.Errorf("a flag of HNC's would stop Espalier from starting: %w", err)
	}
	copier, err := propagate.NewCopier(p.settings)
	if err != nil {
		return fmt.Errorf("a flag of HNC's would stop Espalier from starting: %w", err)
	}
	lineages := p.hierarchy.lineages(settings)
	p.previewNamespaces(lineages)

	rules, rejections, err := p.rules(ctx)
	if err != nil {
		return err
	}
	for _, rejection := range rejections {
		p.differ("The HNCConfiguration's spec.resources[%d] is skipped: %s.", rejection.Index, rejection.Message)
	}
	for _, rule := range rules {
		if rule.Spec.Mode == api.Ignore {
			continue
		}
		if !grantedByChart(rule.Kind) {
			p.Grants = append(p.Grants, Grant{Resource: rule.Kind.String(), Command: rule.Kind.GrantCommand()})
		}
		objects, err := p.summarize(ctx, copier, rule.Kind)
		if err != nil {
			return fmt.Errorf("cannot list %s: %w", rule.Kind, err)
		}
		p.previewCopies(lineages, rule, objects)
	}
	return nil
}

func (c *Cluster) summarize(ctx context.Context, copier propagate.Copier, kind propagate.Kind) (propagate.Objects, error) {
	objects := propagate.Objects{}
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		page := &unstructured.UnstructuredList{}
		page.SetGroupVersionKind(kind.GroupVersionKind())
		return page, c.client.List(ctx, page, client.Limit(options.Limit), client.Continue(options.Continue))
	})
	return objects, pages.EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		if body, ok := item.(*unstructured.Unstructured); ok {
			objects.Add(copier.Summarize(kind, body))
		}
		return nil
	})
}

func (p *planner) previewCopies(lineages []tree.Lineage, rule propagate.Rule, objects propagate.Objects) {
	affected := map[propagate.Action][]string{}
	for _, lineage := range lineages {
		for _, step := range propagate.Plan(propagate.To(lineage), rule, objects) {
			affected[step.Action] = append(affected[step.Action], lineage.Self().Name+"/"+step.Name)
		}
	}
	for _, outcome := range []struct {
		action propagate.Action
		text   string
	}{
		{propagate.Delete, "Copies that will be deleted, since no source reaches them or their parent is missing"},
		{propagate.Overwrite, "Objects that an ancestor's will overwrite"},
		{propagate.Collide, "Objects that are in the way of an ancestor's, and are kept, with the condition PropagationFailed"},
		{propagate.Update, "Copies that will be rewritten in place, mostly to drop the marks of kubectl, Helm, Argo CD or Flux"},
		{propagate.Create, "Copies that will be created"},
	} {
		if names := affected[outcome.action]; len(names) > 0 {
			p.differ("%s: %s %s.", outcome.text, rule.Kind, some(names))
		}
	}
}

func (p *planner) previewNamespaces(lineages []tree.Lineage) {
	var halted, relabelled, overridden []string
	for _, lineage := range lineages {
		self, wanted := lineage.Self(), lineage.Metadata()
		if lineage.Halted() {
			halted = append(halted, self.Name)
		}
		if len(lineage.Overrides()) > 0 {
			overridden = append(overridden, self.Name)
		}
		keys := slices.Concat(changedKeys(self.Namespace.Labels, wanted.Labels), changedKeys(self.Namespace.Annotations, wanted.Annotations))
		for _, key := range slices.DeleteFunc(keys, tree.OwnKey) {
			relabelled = append(relabelled, fmt.Sprintf("%s on %s", key, self.Name))
		}
	}
	for _, outcome := range []struct {
		names []string
		text  string
	}{
		{halted, "Halted namespaces, which take no new subnamespace and which only an operator may give another parent"},
		{relabelled, "Labels and annotations of namespaces that will change"},
		{overridden, "Namespaces that will get the condition BadConfiguration, since an ancestor overrides a value that they declare"},
	} {
		if len(outcome.names) > 0 {
			p.differ("%s: %s.", outcome.text, some(outcome.names))
		}
	}
	if len(p.Values.ManagedNamespaceLabels) > 0 {
		p.differ("A direct edit to a managed label of a namespace is now refused, where HNC admitted and then reverted it.")
	}
}

func changedKeys(before, after labels.Set) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(labels.Merge(before, after))), func(key string) bool {
		return before.Has(key) == after.Has(key) && before[key] == after[key]
	})
}
