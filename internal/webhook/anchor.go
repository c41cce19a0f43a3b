package webhook

import (
	"cmp"
	"context"
	"strings"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// mutateAnchor gives an anchor its finalizer from the start, which saves a write.
func (a *Admission) mutateAnchor(_ context.Context, r *request, before, after *api.SubnamespaceAnchor) error {
	scope := a.view.Settings().Scope
	if after == nil || after.DeletionTimestamp != nil || !scope.AdmitsName(r.Namespace) || !scope.AdmitsName(after.Name) {
		return nil
	}
	// The API server warns whoever adds a finalizer with no slash in its name, and kubectl would print that
	// at every creation. There the controller adds it, before it makes the namespace.
	options, err := decode[metav1.CreateOptions](r.Options.Raw)
	if err != nil {
		return err
	}
	if before != nil || options == nil || !strings.HasPrefix(options.FieldManager, "kubectl") {
		controllerutil.AddFinalizer(after, api.FinalizerAnchor)
	}
	// Validation lets only an operator through with this annotation.
	if before == nil && !a.view.Node(after.Name).Exists() && len(a.view.Children(after.Name)) > 0 {
		metav1.SetMetaDataAnnotation(&after.ObjectMeta, api.AnnotationAdoptOrphans, "true")
	}
	return r.setMetadata(after)
}

func (a *Admission) validateAnchor(ctx context.Context, r *request, before, after *api.SubnamespaceAnchor) error {
	if after == nil {
		return a.validateAnchorDeletion(ctx, r, before)
	}
	after.Namespace = r.Namespace
	old := cmp.Or(before, &api.SubnamespaceAnchor{})
	problems := policy.CheckEntries(a.view.Settings(), entriesOf(old), entriesOf(after))
	if causes := validation.IsDNS1123Label(after.Name); before == nil && len(causes) > 0 {
		problems = append(problems, field.Invalid(field.NewPath("metadata", "name"), after.Name, "it must be a valid namespace name: "+strings.Join(causes, "; ")))
	}
	if err := invalid("SubnamespaceAnchor", after.Name, problems); err != nil {
		return err
	}
	var err error
	if before == nil {
		err = a.validateNewAnchor(ctx, r, after)
	} else {
		err = a.validateAnchorUpdate(ctx, r, before, after)
	}
	if err != nil {
		return err
	}
	if err := a.checkRetain(ctx, r, before, after); err != nil {
		return err
	}
	for _, key := range []string{api.AnnotationAdoptOrphans, api.AnnotationClaimLapsed} {
		if differs(old.Annotations, after.Annotations, key) {
			return a.requireOperator(ctx, r, "the annotation %s is not a tenant's to change", key)
		}
	}
	return nil
}

// checkRetain judges a deletionPolicy that becomes Retain. A move may carry it over from the anchor that it replaces.
func (a *Admission) checkRetain(ctx context.Context, r *request, before, after *api.SubnamespaceAnchor) error {
	if before == nil && after.Spec.Claim != nil {
		before = a.view.Node(after.Name).Anchor
	}
	if after.Spec.DeletionPolicy != api.DeletionPolicyRetain || before != nil && before.Spec.DeletionPolicy == api.DeletionPolicyRetain {
		return nil
	}
	return a.require(ctx, r, namespaceCreationRight(),
		"deletionPolicy: Retain can leave %q as a full namespace, so it needs the right to create namespaces; ask someone who has it", after.Name)
}

func entriesOf(anchor *api.SubnamespaceAnchor) policy.Entries {
	return policy.Entries{Labels: anchor.Spec.Labels, Annotations: anchor.Spec.Annotations}
}

func (a *Admission) validateNewAnchor(ctx context.Context, r *request, anchor *api.SubnamespaceAnchor) error {
	if anchor.Spec.Claim == nil {
		var reads errgroup.Group
		reads.Go(func() error { return a.view.RefreshNear(ctx, anchor.Namespace, anchor.Name) })
		reads.Go(func() error { return a.view.Configurations.Refresh(ctx, "", api.ConfigurationName) })
		if err := reads.Wait(); err != nil {
			return err
		}
		if a.judgeNewAnchor(ctx, r, anchor) == nil {
			return nil
		}
		r.warnings = nil
	}
	// Neither a move nor a refusal may rest on a cache.
	if _, err := a.view.Refresh(ctx, anchor.Namespace, anchor.Name); err != nil {
		return err
	}
	return a.judgeNewAnchor(ctx, r, anchor)
}

func (a *Admission) judgeNewAnchor(ctx context.Context, r *request, anchor *api.SubnamespaceAnchor) error {
	settings, parent, node := a.view.Settings(), a.view.Trace(anchor.Namespace), a.view.Node(anchor.Name)
	switch {
	case !parent.Managed:
		return forbidden("%q is an unmanaged namespace, so it cannot have subnamespaces; choose another parent", anchor.Namespace)
	case !settings.Scope.AdmitsName(anchor.Name):
		return forbidden("%q is the name of an unmanaged namespace; choose another", anchor.Name)
	case node.SubnamespaceOf() == anchor.Namespace:
		// A repair or a restore: nothing moves.
		return nil
	case anchor.Spec.Claim != nil:
		return a.validateClaim(ctx, r, anchor, node)
	case node.Exists():
		return conflict("%q is an existing namespace; choose another name, or take it over with kubectl hns adopt or kubectl hns move", anchor.Name)
	case parent.Halted():
		return forbidden("%q is halted (%s), and takes no new subnamespace; ask an operator to put that right", anchor.Namespace, parent.Halt().Message)
	}
	if err := a.checkNewName(ctx, r, anchor.Name); err != nil {
		return err
	}
	after := tree.With(a.view, node.Under(anchor))
	r.warnings = append(r.warnings, settings.Trace(after, anchor.Name).Overrides()...)
	return a.checkCachedPlacement(after, anchor.Name)
}

func (a *Admission) validateClaim(ctx context.Context, r *request, anchor *api.SubnamespaceAnchor, node tree.Node) error {
	if err := policy.CheckClaim(anchor, node); err != nil {
		return conflict("the claim does not match: %v", err)
	}
	if !a.view.Settings().Manages(node) {
		return forbidden("%q is an unmanaged namespace, so it cannot be claimed", anchor.Name)
	}
	if parent := a.view.Trace(anchor.Namespace); parent.Halted() {
		return forbidden("%q is halted (%s), and takes no new subnamespace; ask an operator to put that right", anchor.Namespace, parent.Halt().Message)
	}
	m := move{to: node.Under(anchor)}
	// Adoption gives the parent's admins the power to delete it.
	if node.SubnamespaceOf() == "" {
		m.also = []policy.Consent{{Namespace: node.Name, Side: policy.SideItself}}
	}
	return a.checkMove(ctx, r, m)
}

func (a *Admission) validateAnchorUpdate(ctx context.Context, r *request, before, after *api.SubnamespaceAnchor) error {
	unpinned := controllerutil.ContainsFinalizer(before, api.FinalizerAnchor) && !controllerutil.ContainsFinalizer(after, api.FinalizerAnchor)
	if !unpinned && entriesOf(before).Equal(entriesOf(after)) {
		return nil
	}
	if _, err := a.view.Refresh(ctx, after.Name); err != nil {
		return err
	}
	node := a.view.Node(after.Name)
	if node.SubnamespaceOf() != after.Namespace || !node.Active() || !a.view.Settings().Manages(node) {
		return nil
	}
	if unpinned {
		return a.requireOperator(ctx, r, "without the finalizer %s, the subnamespace would outlive its anchor", api.FinalizerAnchor)
	}
	return a.checkDeclarations(ctx, r, node.Under(after))
}

func (a *Admission) validateAnchorDeletion(ctx context.Context, r *request, anchor *api.SubnamespaceAnchor) error {
	// A deletion is judged once: here, or with that of the namespace that holds the anchor.
	if anchor.DeletionTimestamp != nil || anchor.Spec.DeletionPolicy == api.DeletionPolicyRetain {
		return nil
	}
	if _, err := a.view.Refresh(ctx, anchor.Name); err != nil {
		return err
	}
	node := a.view.Node(anchor.Name)
	if anchor.Spec.Claim != nil && policy.CheckClaim(anchor, node) == nil && node.SubnamespaceOf() != r.Namespace && a.view.Node(r.Namespace).Active() {
		return a.requireOperator(ctx, r, "the claim on %q is about to act, and deleting its anchor then would delete the namespace; "+
			"wait until it has moved, and move it back", anchor.Name)
	}
	if node.SubnamespaceOf() != r.Namespace || !node.Active() || !a.view.Settings().Manages(node) || !a.view.Node(r.Namespace).Active() {
		return nil
	}
	if _, err := a.view.RefreshBelow(ctx, anchor.Name); err != nil {
		return err
	}
	if children := policy.AnchorDeletionBlockers(a.view, anchor.Name); len(children) > 0 {
		return forbidden("the subnamespace %q is not a leaf (it holds %s), and allowCascadingDeletion is set neither on it nor above; "+
			"remove its children first, or run: kubectl hns set %[1]s --allowCascadingDeletion", anchor.Name, some(children))
	}
	return a.checkCascade(ctx, r, anchor.Name)
}
