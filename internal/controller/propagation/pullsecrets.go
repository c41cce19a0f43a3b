package propagation

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/rollout"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// defaultAccountGrace is how long access to a new namespace waits for Kubernetes to make its default ServiceAccount.
const defaultAccountGrace = 10 * time.Second

// planPullSecrets adds a step for each ServiceAccount whose entries do not match the namespace's pull secrets.
func (t *turn) planPullSecrets() {
	to := t.plan.namespace
	if !to.Managed || !to.Self().Active() {
		return
	}
	listed, loading := t.pullSecrets.State()
	if loading {
		t.plan.Pending = append(t.plan.Pending, "the pull secrets to be listed")
	}
	chosen, leftOut := propagate.ChoosePullSecrets(to.Lineage, t.pullSecrets.In(t.Key))
	if t.plan.pullSecrets = chosen; len(leftOut) > 0 {
		t.plan.tooManyPullSecrets = fmt.Sprintf("ServiceAccounts get at most %d pull secrets, and so not %s; take the annotation %s off some",
			api.MaxPullSecrets, tree.Abridge(leftOut, 3, ", "), api.AnnotationImagePullSecret)
	}
	accounts, watched := t.kinds.Find(propagate.ServiceAccounts().GroupResource())
	_, unavailable := t.kinds.Unavailable[propagate.ServiceAccounts().GroupKind()]
	switch origin := (propagate.Origin{Mark: propagate.MarkPullSecret}); {
	case listed && watched && accounts.Synced():
		want := &propagate.Want{Origin: origin}
		digest := sha256.Sum256(fmt.Append(nil, chosen))
		copy(want.Digest[:], digest[:])
		t.planAccounts(slices.Collect(accounts.In(t.Key)), want)
	case len(chosen) == 0:
	case unavailable || watched && accounts.Err() != nil || !listed && !loading:
		t.plan.Failures = append(t.plan.Failures, rollout.Failure{
			Reason: api.ReasonKindUnavailable, Origin: origin,
			Message: "Could not give the ServiceAccounts their pull secrets, because the manager cannot list one of the two kinds; an operator can run kubectl hns doctor",
		})
	default:
		t.plan.Pending = append(t.plan.Pending, "the ServiceAccounts to be listed")
	}
}

func (t *turn) planAccounts(accounts []*propagate.Object, want *propagate.Want) {
	slices.SortFunc(accounts, func(a, b *propagate.Object) int { return cmp.Compare(a.Name, b.Name) })
	hasDefault := false
	for _, account := range accounts {
		hasDefault = hasDefault || account.Name == "default"
		if !account.Terminating && !account.Entries().Current(t.plan.pullSecrets) {
			t.plan.Steps = append(t.plan.Steps, propagate.Step{Action: rollout.SetPullSecrets, Kind: propagate.ServiceAccounts(), Name: account.Name, Want: want, Have: account})
		}
	}
	if hasDefault || len(t.plan.pullSecrets) == 0 {
		return
	}
	// The webhook is not called for this account, so that a cluster without pull secrets pays nothing for a new namespace.
	const what = `Kubernetes to make the ServiceAccount "default", which needs the pull secrets`
	if remaining := t.plan.namespace.Self().Namespace.CreationTimestamp.Add(defaultAccountGrace).Sub(t.now); remaining > 0 && !t.plan.InUse {
		t.waitFor(what, remaining)
	} else {
		t.plan.Pending = append(t.plan.Pending, what)
	}
}

// changesAccounts reports whether a write may call for steps that planPullSecrets could not foresee.
func (t *turn) changesAccounts(step propagate.Step) bool {
	if step.Kind == propagate.Secrets() {
		written := t.objectsOf(step).Get(t.Key, step.Name)
		return written != nil && written.PullSecret
	}
	return step.Kind == propagate.ServiceAccounts() && step.Action != rollout.SetPullSecrets && len(t.plan.pullSecrets) > 0
}

// refreshPullSecrets lists the namespace's pull secrets live, once in a turn. The webhook may have seen one before the cache did.
func (t *turn) refreshPullSecrets(ctx context.Context) error {
	err := t.pullSecrets.Refresh(ctx, t.Key)
	t.checks.pullSecrets = err == nil
	return err
}
