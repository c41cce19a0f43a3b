package preview

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/espalier-k8s/espalier/internal/addon"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/internal/quota"
)

// Flags holds --dry-run and the -o that goes with it.
type Flags struct {
	Enabled bool
	as      cmdutil.Format
}

// AddFlags adds the flags to a command.
func (d *Flags) AddFlags(cmd *cobra.Command) {
	cmdutil.AddDryRunFlag(cmd, &d.Enabled, "Change nothing: show what would happen, and ask the server whether it would be admitted")
	d.as.AddFlag(cmd)
	cmdutil.AddFlagCheck(cmd, func() error {
		if d.as != "" && !d.Enabled {
			return cmdutil.Usagef("-o formats a preview, so it needs --dry-run")
		}
		return nil
	})
}

// UndecidedError stands for the server's answer when it cannot judge a write until an earlier one has been stored.
type UndecidedError struct {
	Reason string
	// Predict is called after the effects are computed. It returns the refusal that they make certain, if any.
	Predict func() error
}

func (e UndecidedError) Error() string { return e.Reason }

// RunSubtree is Run for a change to one namespace that can affect its descendants. newParent may be empty.
func (d Flags) RunSubtree(ctx context.Context, s *cmdutil.Session, answer error, name, newParent string, propose func(*snapshot.Snapshot) Change) error {
	return d.RunSubtrees(ctx, s, answer, []string{name}, newParent, propose)
}

// RunSubtrees is RunSubtree for several namespaces.
func (d Flags) RunSubtrees(ctx context.Context, s *cmdutil.Session, answer error, names []string, newParent string, propose func(*snapshot.Snapshot) Change) error {
	refused := answer != nil
	return d.Run(ctx, s, answer, func(snap *snapshot.Snapshot) (Change, error) {
		members, err := snap.IncludeSubtrees(ctx, names...)
		for _, name := range names {
			err = errors.Join(err, snap.IncludeLineage(ctx, name))
		}
		if err != nil {
			return Change{}, err
		}
		if newParent != "" {
			if err := snap.IncludeLineage(ctx, newParent); err != nil {
				return Change{}, err
			}
			// The server never admits a move into a cycle or under an unmanaged parent, so do not show the halt that would follow.
			if slices.Contains(members, newParent) || !snap.Settings.Manages(snap.Node(newParent)) && !snap.Hidden(newParent) && refused {
				return Change{Graph: snap}, nil
			}
		}
		if err := snap.ReadAddons(ctx); err != nil {
			return Change{}, err
		}
		change := propose(snap)
		change.Namespaces, change.Rules = members, snap.ActiveRules()
		return change, nil
	})
}

// Run prints what the proposed change would do. answer is the server's answer to the dry run: a refusal is also returned.
func (d Flags) Run(ctx context.Context, s *cmdutil.Session, answer error, propose func(*snapshot.Snapshot) (Change, error)) error {
	undecided, isUndecided := errors.AsType[UndecidedError](answer)
	if isUndecided {
		answer = nil
	} else if _, refused := errors.AsType[*apierrors.StatusError](answer); answer != nil && !refused {
		return answer
	}
	result := Result{Verdict: Admitted}
	if err := findEffects(ctx, s, &result, propose); err != nil {
		return errors.Join(err, answer)
	}
	if isUndecided {
		result.Verdict, result.Reason, answer = Undecided, undecided.Reason, undecided.Predict()
	}
	if status, refused := errors.AsType[*apierrors.StatusError](answer); refused {
		result.Verdict, result.Reason = Refused, status.Error()
	}
	return errors.Join(s.Print(d.as, result), answer)
}

func findEffects(ctx context.Context, s *cmdutil.Session, result *Result, propose func(*snapshot.Snapshot) (Change, error)) error {
	defer s.Progress("Working out the effects")()
	snap, err := s.Snapshot(ctx)
	if err != nil {
		return err
	}
	change, err := propose(snap)
	if err != nil {
		return err
	}
	if err := snap.ReadObjects(ctx, change.Rules); err != nil {
		return err
	}
	if result.Effects, err = Compute(snap, change); err != nil {
		return err
	}
	quotas, err := quotaLines(ctx, s.Client, snap, change)
	result.Sections.Add("Quotas", quotas)
	result.Sections.Add("Add-ons", append(change.addonNotes, addonLines(snap, change)...))
	result.Unreadable = s.WarnForbidden(snap.Forbidden)
	return err
}

// quotaLines names the quotas that a moved subtree leaves and joins, and those whose limit it would exceed.
func quotaLines(ctx context.Context, reader client.Reader, snap *snapshot.Snapshot, change Change) ([]string, error) {
	i := slices.IndexFunc(change.Namespaces, func(name string) bool {
		moved := change.Graph.Node(name)
		return moved.Exists() && moved.Parent() != snap.Node(name).Parent()
	})
	if i < 0 {
		return nil, nil
	}
	top := change.Namespaces[i]
	before, after := append(quota.Path(snap.Settings.Trace(snap, top)), top), append(quota.Path(snap.Settings.Trace(change.Graph, top)), top)
	left, joined := without(before, after), without(after, before)
	usage, err := snapshot.ReadUsage(ctx, reader, snap.Forbidden, change.Namespaces, joined)
	if err != nil {
		return nil, err
	}
	return slices.Concat(
		cmdutil.Map(quota.InNamespaces(usage, left), func(q *quota.Quota) string { return fmt.Sprintf("%s leaves hierarchical quota %s", top, q) }),
		cmdutil.Map(quota.InNamespaces(usage, joined), func(q *quota.Quota) string { return fmt.Sprintf("%s comes under hierarchical quota %s", top, q) }),
		quota.MoveWarnings(usage, append([]string{top}, without(change.Namespaces, []string{top})...), before, after),
	), nil
}

func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), sets.New(others...).Has)
}

// addonLines names the add-ons that gain or lose their home. That affects their targets, also outside the changed subtree.
func addonLines(snap *snapshot.Snapshot, change Change) []string {
	set, _ := snap.Settings.LabelSource.(addon.Set)
	var lines []string
	for _, a := range set.All() {
		switch before, after := a.HomeProblem(snap), a.HomeProblem(change.Graph); {
		case !a.On() || (before == nil) == (after == nil):
		case after != nil:
			lines = append(lines, fmt.Sprintf("%s loses its rights in every target, with its home %s", a.Name, a.HomeName()))
		default:
			lines = append(lines, fmt.Sprintf("%s gets its rights in every target, with its home %s", a.Name, a.HomeName()))
		}
	}
	return lines
}
