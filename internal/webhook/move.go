package webhook

import (
	"cmp"
	"context"
	"slices"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/tree"
	"github.com/espalier-k8s/espalier/internal/view"
)

// move is a change of parent, by whichever means it is asked for.
type move struct {
	// to is the namespace's node as it would be afterwards.
	to tree.Node
	// restoring is set on the creation of a namespace or of its configuration, which an operator may do in any order.
	restoring bool
	// also are consents beyond those of the two parents.
	also []policy.Consent
}

// checkMove judges a move. The caller has refreshed the namespace itself.
func (a *Admission) checkMove(ctx context.Context, r *request, m move) error {
	name := m.to.Name
	parent, err := a.checkNewParent(ctx, r, m)
	if err != nil {
		return err
	}
	before := a.view.Trace(name)
	if before.Halted() {
		if err := a.requireOperator(ctx, r, "%q is halted (%s), so nobody in its tree can agree to a change of its parent",
			name, before.Halt().Message); err != nil {
			return err
		}
	}
	for _, consent := range append(policy.Consents(before, parent), m.also...) {
		if err := a.require(ctx, r, adminRight(consent.Namespace),
			"user %q is not authorized to modify the subtree of %s, which for %q is %s; the change must be made by someone who may update %s there too",
			r.UserInfo.Username, consent.Namespace, name, consent.Side, api.ResourceHierarchies); err != nil {
			return err
		}
	}
	if parent == nil {
		return nil
	}

	if before.Self().Exists() && before.Self().Parent() == "" {
		for _, check := range a.graftChecks {
			if err := check(ctx, r, name); err != nil {
				return err
			}
		}
	}
	if before.Self().Exists() {
		if _, err := a.view.RefreshBelow(ctx, name); err != nil {
			return err
		}
	}
	after := tree.With(a.view, m.to)
	if err := a.checkPlacement(ctx, after, name); err != nil {
		// A rule never deletes what exists, so it must not keep that from being restored either.
		if before.Self().Exists() || a.requireOperator(ctx, r, "") != nil {
			return err
		}
		r.warn("%v", err)
	}
	if err := a.checkSubtreeCollisions(ctx, after, name); err != nil {
		return err
	}
	r.warnings = append(r.warnings, a.view.Settings().Trace(after, name).Overrides()...)
	for _, advisor := range a.advisors {
		r.warnings = append(r.warnings, advisor.AdviseMove(after, name)...)
	}
	return nil
}

// checkNewParent returns the new parent's lineage; nil if there is none, or if a restore has yet to bring it.
func (a *Admission) checkNewParent(ctx context.Context, r *request, m move) (*tree.Lineage, error) {
	name, parentName, settings := m.to.Name, m.to.Parent(), a.view.Settings()
	if parentName == "" {
		return nil, nil
	}
	if _, err := a.view.Refresh(ctx, parentName); err != nil {
		return nil, err
	}
	parent := a.view.Trace(parentName)
	if !settings.Scope.AdmitsName(parentName) || parent.Self().Exists() && !parent.Managed {
		return nil, forbidden("namespace %q is not managed by HNC, so it cannot be a parent; choose another", parentName)
	}
	if after := settings.Trace(tree.With(a.view, m.to), name); after.HaltedFor(api.ReasonInCycle) && after.Depth() == 0 {
		return nil, conflict("illegal parent: %q is %q itself or lies below it, which would make a cycle; choose a parent outside its subtree", parentName, name)
	}
	if !parent.Self().Active() {
		missing := forbidden("the parent %q does not exist, or is being deleted; create it first, or choose another", parentName)
		if !m.restoring || parent.Self().Exists() {
			return nil, missing
		}
		if operator, err := a.may(ctx, r, policy.OperatorRight()); !operator {
			return nil, cmp.Or(err, missing)
		}
		r.warn("the parent %q does not exist yet; %q is halted until it does", parentName, name)
		return nil, nil
	}
	if parent.Halted() {
		if err := a.requireOperator(ctx, r, "%q is halted (%s), and takes no new child", parentName, parent.Halt().Message); err != nil {
			return nil, err
		}
	}
	return &parent, nil
}

func (a *Admission) checkPlacement(ctx context.Context, after tree.Graph, name string) error {
	if err := a.view.Configurations.Refresh(ctx, "", api.ConfigurationName); err != nil {
		return err
	}
	return a.checkCachedPlacement(after, name)
}

func (a *Admission) checkCachedPlacement(after tree.Graph, name string) error {
	if err := policy.CheckPlacement(a.view.Settings(), after, name, a.view.SubnamespaceRules()); err != nil {
		return forbidden("%v", err)
	}
	return nil
}

// checkNewName judges the name of a namespace that is about to be made, by an anchor or directly.
func (a *Admission) checkNewName(ctx context.Context, r *request, name string) error {
	if external := view.Read(a.view, func(f *tree.Forest) string { return f.ExternalBelow(name) }); external != "" {
		return conflict("the name %q is taken by an ancestor of the external namespace %q; choose another", name, external)
	}
	if orphans := a.view.Children(name); len(orphans) > 0 {
		if err := a.requireOperator(ctx, r, "the orphans %s still name %q as their parent, and would come under whoever takes that name",
			some(orphans), name); err != nil {
			return err
		}
		r.warn("%q becomes the parent of %s", name, some(orphans))
	}
	return nil
}

// checkCascade lets only an operator make a deletion that leaves orphans.
func (a *Admission) checkCascade(ctx context.Context, r *request, name string) error {
	orphans := policy.Deletion(a.view, name).Orphaned
	if len(orphans) == 0 {
		return nil
	}
	if err := a.requireOperator(ctx, r, "deleting %q would orphan %s; move or delete those first", name, some(orphans)); err != nil {
		return err
	}
	r.warn("deleting %q orphans %s: they halt and lose their inherited RoleBindings, until an operator gives them another parent", name, some(orphans))
	return nil
}

// checkDeclarations judges a change to the managed labels or annotations of a namespace that stays where it is.
func (a *Admission) checkDeclarations(ctx context.Context, r *request, to tree.Node) error {
	after := tree.With(a.view, to)
	r.warnings = append(r.warnings, a.view.Settings().Trace(after, to.Name).Overrides()...)
	labelsBefore, _ := a.view.Node(to.Name).Declared()
	if labelsAfter, _ := to.Declared(); slices.Equal(labelsBefore, labelsAfter) {
		return nil
	}
	// Selectors go by labels.
	return a.checkSubtreeCollisions(ctx, after, to.Name)
}
