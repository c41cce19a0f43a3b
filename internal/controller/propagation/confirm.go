package propagation

import (
	"context"
	"time"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/work"
)

// destructive reports whether a step loses something that a stale cache could not give back.
func destructive(step propagate.Step) bool {
	switch step.Action {
	case propagate.Delete, propagate.Overwrite:
		return true
	case propagate.Update, propagate.Shrink:
		return step.Have.Origin != step.Want.Origin
	case propagate.Create, propagate.Collide:
	}
	return false
}

// confirm reads live what each destructive step rests on, and plans again. Only such steps as were
// planned both times are taken.
func (p *pass) confirm(ctx context.Context) error {
	for _, step := range p.steps {
		if !destructive(step) || p.backingOff(step) || p.turn.Lane == work.Revoke && step.Phase != propagate.PhaseRevoke {
			continue
		}
		if err := p.confirmStep(ctx, step); err != nil {
			p.fail(step, err)
			continue
		}
		put(&p.confirmed, step.Have, true)
	}
	if p.turn.Lane != work.Revoke && p.metadataLosesKeys() {
		if err := p.confirmLineage(ctx); err != nil {
			return err
		}
	}
	if (len(p.confirmed) > 0 || p.lineageConfirmed) && !p.plan() {
		return work.ErrStale
	}
	return nil
}

func (p *pass) backingOff(step propagate.Step) bool {
	f := p.memory.failures[targetOf(step)]
	return f != nil && f.want == digestOf(step) && time.Now().Before(f.retryAt)
}

func (p *pass) confirmStep(ctx context.Context, step propagate.Step) error {
	objects := p.objectsOf(step)
	origin := step.Have.Origin
	if step.Action == propagate.Overwrite {
		origin = step.Want.Origin
	}
	if origin.Mark == propagate.MarkCopy {
		if err := p.sources.check(ctx, objects.Objects, origin.Name, step.Name); err != nil {
			return err
		}
		// The common case, and the urgent one: an ancestor has withdrawn the source.
		if step.Action == propagate.Delete && p.to.Distance(origin.Name) > 0 && objects.Get(origin.Name, step.Name) == nil {
			return nil
		}
	}
	for _, supplier := range p.suppliers {
		if supplier.Mark() == step.Have.Origin.Mark {
			return p.confirmSupplied(ctx, supplier, step)
		}
	}
	return p.confirmLineage(ctx)
}

func (p *pass) confirmSupplied(ctx context.Context, supplier Supplier, step propagate.Step) error {
	if step.Action == propagate.Delete {
		if withdrawn, err := supplier.Withdrawn(ctx, step.Have); withdrawn || err != nil {
			return err
		}
	}
	if err := p.confirmLineage(ctx); err != nil {
		return err
	}
	return supplier.Confirm(ctx, p.live, step.Have)
}

func (p *pass) confirmLineage(ctx context.Context) error {
	if p.lineageConfirmed {
		return nil
	}
	var err error
	if p.live, err = p.View.RefreshForRemoval(ctx, p.turn.Key); err != nil {
		return err
	}
	if err := p.View.Configurations.Refresh(ctx, "", api.ConfigurationName); err != nil {
		return err
	}
	if !p.kinds.MadeFrom(p.View.Configuration()) {
		return work.ErrStale
	}
	p.lineageConfirmed = true
	return nil
}
