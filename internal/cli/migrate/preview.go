package migrate

import (
	"context"
	"fmt"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/installation"
	"github.com/espalier-k8s/espalier/internal/cli/preview"
	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// previewObjects notes what the manager would write when it first starts.
func (p *planner) previewObjects(ctx context.Context) error {
	config, catalog, err := p.session.ReadKinds(ctx)
	if snapshot.IgnoreAbsent(err) != nil {
		return err
	}
	snap, err := snapshot.New(p.Client, config, p.settings, catalog)
	if err != nil {
		return fmt.Errorf(badFlag, err)
	}
	if err := snap.IncludeAll(ctx); err != nil {
		return err
	}
	lineages := snap.Lineages()
	p.previewNamespaces(lineages)

	rules, rejections := propagate.Resolve(config.Spec.Resources, catalog)
	for _, rejection := range rejections {
		p.noteDifference("The HNCConfiguration's spec.resources[%d] is skipped: %s.", rejection.Index, rejection.Message)
	}
	for _, rule := range rules {
		if rule.Spec.Mode == api.Ignore {
			continue
		}
		if !installation.GrantedByChart(rule.Kind) {
			p.Grants = append(p.Grants, grant{Resource: rule.Kind.String(), Command: rule.Kind.GrantCommand()})
		}
		if err := snap.ReadKind(ctx, rule.Kind); err != nil {
			return fmt.Errorf("cannot list %s: %w", rule.Kind, err)
		}
		p.previewCopies(lineages, rule, snap.Objects(rule.Kind))
	}
	return nil
}

func (p *planner) previewCopies(lineages []tree.Lineage, rule propagate.Rule, objects propagate.Objects) {
	affected := map[propagate.Action][]string{}
	for _, lineage := range lineages {
		for _, step := range propagate.Plan(propagate.To(lineage), rule, objects) {
			affected[step.Action] = append(affected[step.Action], lineage.Self().Name+"/"+step.Name)
		}
	}
	kind := rule.Kind.String()
	p.noteAffected("Copies that will be deleted, since no source reaches them or their parent is missing: "+kind, affected[propagate.Delete])
	p.noteAffected("Objects that an ancestor's will overwrite: "+kind, affected[propagate.Overwrite])
	p.noteAffected("Objects that are in the way of an ancestor's, and are kept, with the condition PropagationFailed: "+kind, affected[propagate.Collide])
	p.noteAffected("Copies that will be rewritten in place, mostly to drop the marks of kubectl, Helm, Argo CD or Flux: "+kind, affected[propagate.Update])
	p.noteAffected("Copies that will be created: "+kind, affected[propagate.Create])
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
		labels := preview.CompareMetadata(self.Name, self.Namespace.Labels, wanted.Labels)
		for _, change := range append(labels, preview.CompareMetadata(self.Name, self.Namespace.Annotations, wanted.Annotations)...) {
			relabelled = append(relabelled, change.Key+" on "+self.Name)
		}
	}
	p.noteAffected("Halted namespaces, which take no new subnamespace and which only an operator may give another parent:", halted)
	p.noteAffected("Labels and annotations of namespaces that will change:", relabelled)
	p.noteAffected("Namespaces that will get the condition BadConfiguration, since an ancestor overrides a value that they declare:", overridden)
	if len(p.Values.ManagedNamespaceLabels) > 0 {
		p.noteDifference("A direct edit to a managed label of a namespace is now refused, where HNC admitted and then reverted it.")
	}
}
