package delete

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/admission"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/preview"
	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// preview prints one report for all the deletions. Its verdict is the first refusal, if there is one.
func (c *deleteCommand) preview(ctx context.Context, deletions []*deletion) error {
	var answer error
	var undecided []*deletion
	for _, d := range deletions {
		// A dry run does not store allowCascadingDeletion, so the server refuses a deletion that depends on it.
		if d.enabledCascade && (apierrors.HasStatusCause(d.answer, api.RefusalCascadeNotAllowed) || cmdutil.IsUncodedDenial(d.answer)) {
			undecided = append(undecided, d)
		} else {
			answer = cmp.Or(answer, d.answer)
		}
	}
	var snap *snapshot.Snapshot
	if answer == nil && len(undecided) > 0 {
		answer = preview.UndecidedError{
			Reason: fmt.Sprintf("it admits allowing cascading deletion on %s, and can judge the deletion only after that", strings.Join(names(undecided), ", ")),
			Predict: func() error {
				return cmp.Or(cmdutil.Map(undecided, func(d *deletion) error { return c.predict(ctx, snap, d) })...)
			},
		}
	}
	return c.dry.RunSubtrees(ctx, c.Session, answer, names(deletions), "", func(read *snapshot.Snapshot) preview.Change {
		snap = read
		var change preview.Change
		for _, d := range slices.DeleteFunc(slices.Clone(deletions), func(d *deletion) bool { return !d.deletesIn(snap) }) {
			cascade := policy.Deletion(snap, d.anchor.Name)
			change.Deleted, change.Orphaned = append(change.Deleted, cascade.Deleted...), append(change.Orphaned, cascade.Orphaned...)
		}
		change.Graph = tree.With(snap, cmdutil.Map(change.Deleted, func(name string) tree.Node { return tree.Node{Name: name} })...)
		return change
	})
}

// deletesIn reports whether the snapshot has a namespace that would go with the anchor.
func (d *deletion) deletesIn(snap *snapshot.Snapshot) bool {
	return snap.Node(d.anchor.Name).SubnamespaceOf() == d.anchor.Namespace && !policy.Retains(d.anchor)
}

// predict returns the refusal that a deletion is sure to meet even when cascading deletion is allowed, if any.
func (c *deleteCommand) predict(ctx context.Context, snap *snapshot.Snapshot, d *deletion) error {
	var blockers, orphans []string
	if d.deletesIn(snap) {
		blockers = policy.AnchorDeletionBlockers(snap, d.anchor.Name)
		// A subnamespace whose anchor the user may not read only looks like an orphan.
		orphans = slices.DeleteFunc(policy.Deletion(snap, d.anchor.Name).Orphaned, func(name string) bool {
			return snap.Forbidden.Has(api.ResourceAnchors, snap.Node(name).SubnamespaceOf())
		})
	}
	// A manager that sends no reason codes is taken to mean the lack of allowCascadingDeletion only if there are children.
	if !apierrors.HasStatusCause(d.answer, api.RefusalCascadeNotAllowed) && len(blockers) == 0 {
		return d.answer
	}
	_, err := admission.Verdict{admission.Orphaning(d.anchor.Name, orphans)}.Resolve(func(reads admission.Reads) (admission.Facts, error) {
		held, err := c.CanI(ctx, reads.Rights[0])
		return admission.Facts{Rights: []bool{held}}, err
	})
	return cmdutil.AnchorFailure("delete", err)
}
