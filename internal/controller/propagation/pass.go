package propagation

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/controller"
	"github.com/espalier-k8s/espalier/internal/kinds"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/view"
	"github.com/espalier-k8s/espalier/internal/work"
)

// pass is one turn's work on one namespace.
type pass struct {
	*Controller

	turn   work.Turn
	memory *memory
	kinds  *kinds.Set

	to    *propagate.Destination
	steps []propagate.Step
	// supplied is what the steps were planned from.
	supplied []propagate.Supply
	waiting  string

	// confirmed holds the objects whose loss live reads have borne out.
	confirmed map[*propagate.Object]bool
	// lineageConfirmed says that the namespace's ancestry was read live in this turn.
	lineageConfirmed bool
	live             view.Live
	written          int
	// unfinished says that a step is neither done nor refused for good, so later phases must wait.
	unfinished bool
	// quotaRefused holds the grants back, because a tenant can bring a quota's refusal about.
	quotaRefused bool
	stale        bool
	failures     []controller.Failure
}

func (c *Controller) reconcile(ctx context.Context, turn work.Turn) error {
	p := &pass{Controller: c, turn: turn, memory: c.recall(turn.Key), kinds: c.Kinds.Current()}
	if !p.plan() {
		c.remember(turn.Key, &memory{})
		c.Reports.Set(turn.Key, controller.Report{})
		return nil
	}
	defer c.remember(turn.Key, p.memory)
	if err := p.confirm(ctx); err != nil {
		return err
	}
	p.forgetWhatIsDone()
	p.warnOfSources()

	p.run(ctx, propagate.PhaseRevoke)
	if turn.Lane == work.Revoke {
		// The rest waits its turn, so that the next namespace's revocations need not wait for it.
		c.queue.Add(work.Bulk, turn.Key)
		return nil
	}
	if !p.unfinished {
		p.writeMetadata(ctx)
		p.run(ctx, propagate.PhasePolicy)
	}
	waited := p.waiting != ""
	if p.written > 0 {
		// What the suppliers wait for may have just been made.
		p.supplies()
	}
	if left := p.memory.settling.left(time.Now(), waited, p.waiting != ""); left > 0 {
		p.unfinished = true
		c.queue.AddAfter(turn.Lane, turn.Key, left)
	}
	if p.unfinished || p.quotaRefused || p.waiting != "" {
		p.withholdGrants()
	}
	p.run(ctx, propagate.PhaseGrant)
	p.report()
	if p.stale {
		return work.ErrStale
	}
	return nil
}

// plan works out the steps from the view. It reports false if there is no such namespace.
func (p *pass) plan() bool {
	lineage := p.View.Trace(p.turn.Key)
	p.steps = nil
	if !lineage.Self().Exists() {
		return false
	}
	p.to = propagate.To(lineage)
	p.supplied = p.supplies()
	// Without its configuration, even Roles might be meant to stay where they are.
	if p.kinds.Configuration == nil {
		p.waiting = "the HNCConfiguration"
		return true
	}
	for _, watched := range p.kinds.Watched {
		if !watched.Synced() {
			continue
		}
		steps := propagate.Plan(p.to, watched.Rule, watched, suppliesFor(watched, p.supplied)...)
		steps = p.spareRestored(watched, steps)
		p.steps = append(p.steps, steps...)
	}
	if lineage.Self().Terminating() {
		// Kubernetes is emptying it, but a finalizer can hold that up for ever. Access must not outlast its source.
		p.steps = slices.DeleteFunc(p.steps, func(s propagate.Step) bool {
			return !s.Kind.GivesAccess() || !slices.Contains([]propagate.Action{propagate.Delete, propagate.Update, propagate.Shrink}, s.Action)
		})
	}
	// Quotas first, since they must be there before what they count.
	slices.SortStableFunc(p.steps, func(a, b propagate.Step) int { return rank(a) - rank(b) })
	return true
}

func rank(step propagate.Step) int {
	switch {
	case step.Kind == propagate.RoleBindings():
		return 0
	case step.Action == propagate.Delete:
		return 1
	case step.Kind == propagate.ResourceQuotas():
		return 2
	}
	return 3
}

// supplies asks the suppliers, and notes what the namespace is waiting for.
func (p *pass) supplies() []propagate.Supply {
	var (
		supplies []propagate.Supply
		waits    []string
	)
	for _, supplier := range p.suppliers {
		supply := supplier.Supply(p.to)
		supplies = append(supplies, supply)
		if supply.Wait != "" {
			waits = append(waits, supply.Wait)
		}
	}
	if p.to.Depth() > 0 && p.kinds.Loading() {
		waits = append(waits, "a kind that is still being listed")
	}
	if p.kinds.Configuration != nil {
		p.waiting = strings.Join(waits, ", and ")
	}
	return supplies
}

// suppliesFor leaves out the suppliers that place no such kind. Other controllers hand labels on,
// as from a Service to its EndpointSlices, and what they make is not ours to sweep.
func suppliesFor(watched kinds.Watched, supplies []propagate.Supply) []propagate.Supply {
	if len(watched.RequiredFor) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(supplies), func(s propagate.Supply) bool { return !slices.Contains(watched.RequiredFor, s.Mark) })
}

// spareRestored puts off deleting what a restore has brought back ahead of its source.
func (p *pass) spareRestored(watched kinds.Watched, steps []propagate.Step) []propagate.Step {
	maps.DeleteFunc(p.memory.adopted, func(t target, _ types.UID) bool {
		return t.kind == watched.Rule.Kind && watched.Get(p.turn.Key, t.name) == nil
	})
	doomed := map[string]bool{}
	steps = slices.DeleteFunc(steps, func(step propagate.Step) bool {
		if step.Action != propagate.Delete || step.Have.RestoredAt == 0 {
			return false
		}
		doomed[step.Name] = true
		adopted := p.memory.adopted[targetOf(step)] == step.Have.UID
		left := time.Until(time.Unix(max(step.Have.RestoredAt, p.lastRestored.Load()), 0).Add(p.restoreGrace))
		if adopted || left <= 0 {
			return false
		}
		p.queue.AddAfter(work.Bulk, p.turn.Key, left)
		return true
	})
	if p.to.Managed && !p.to.Halted() {
		for object := range watched.In(p.turn.Key) {
			if object.RestoredAt != 0 && !doomed[object.Name] && (object.Origin.Mark != propagate.MarkCopy || watched.Rule.Spec.Mode.Propagates()) {
				put(&p.memory.adopted, target{watched.Rule.Kind, object.Name}, object.UID)
			}
		}
	}
	return steps
}

// forgetWhatIsDone drops memories of steps that are no longer planned, and then the steps that need no write.
func (p *pass) forgetWhatIsDone() {
	if len(p.memory.failures)+len(p.memory.agreed) == 0 {
		return
	}
	planned := map[target]bool{{}: true}
	for _, step := range p.steps {
		planned[targetOf(step)] = true
	}
	maps.DeleteFunc(p.memory.failures, func(t target, _ *failure) bool { return !planned[t] })
	maps.DeleteFunc(p.memory.agreed, func(t target, _ agreement) bool { return !planned[t] })
	p.steps = slices.DeleteFunc(p.steps, func(step propagate.Step) bool {
		return step.Action == propagate.Update && step.Have.Origin == step.Want.Origin &&
			p.memory.agreed[targetOf(step)] == agreement{have: step.Have.Digest, want: step.Want.Digest}
	})
}

// withholdGrants keeps, of the grant phase, only what takes access away.
func (p *pass) withholdGrants() {
	var kept []propagate.Step
	for _, step := range p.steps {
		if step.Phase == propagate.PhaseGrant && step.Revokes() && step.Have.Origin == step.Want.Origin {
			step = step.Shrunk()
			step.Phase = propagate.PhaseGrant
			kept = append(kept, step)
		}
	}
	p.steps = kept
}

func (p *pass) report() {
	self := p.to.Self()
	if p.unfinished || !self.Active() || p.to.HaltedFor(api.ReasonDeletingCRD) {
		return
	}
	report := controller.Report{UID: self.Namespace.UID, Parent: self.Parent(), Waiting: p.waiting, Failures: p.failures}
	for _, supply := range p.supplied {
		for _, refusal := range supply.Refused {
			report.Failures = append(report.Failures, controller.Failure{Reason: api.ReasonWriteRefused, Origin: refusal.Origin, Message: refusal.Message})
		}
		if supply.Mark == propagate.MarkAddon {
			report.AddonRevision = supply.Revision
		}
	}
	slices.SortFunc(report.Failures, func(a, b controller.Failure) int { return strings.Compare(a.Message, b.Message) })
	p.Reports.Set(self.Name, report)
}
