package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const refuseCopies = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: refuse-copies}
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [rbac.authorization.k8s.io], apiVersions: [v1], resources: [rolebindings], operations: [CREATE]}
  validations:
  - expression: "!object.metadata.name.startsWith('refused') || request.namespace == 'noisy'"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: refuse-copies}
spec: {policyName: refuse-copies, validationActions: [Deny]}
`

// fairness shows how much a noisy tenant delays a quiet one's onboarding.
func fairness(l *lab) error {
	const factor = 3
	if result := l.Admin.Run(l.ctx, refuseCopies, "kubectl", "apply", "-f", "-"); result.Err != nil {
		return result.Err
	}
	if err := l.widen("noisy", 0, l.small); err != nil {
		return err
	}
	if err := l.root("quiet"); err != nil {
		return err
	}
	onboarding := func(when string) (float64, error) {
		return median(func(i int) error { return l.onboard("quiet", fmt.Sprint("quiet-", when, "-", i)) })
	}
	idle, err := onboarding("idle")
	if err != nil {
		return err
	}

	ctx, stop := context.WithCancel(l.ctx)
	var rewrites errgroup.Group
	rewrites.Go(func() error { return l.rewrite(ctx) })
	busy, err := onboarding("rewrites")
	stop()
	if err := cmp.Or(err, rewrites.Wait()); err != nil {
		return err
	}
	l.compare("ms to onboard, beside 50 rewrites a second", idle, busy, factor)

	if err := l.breakCopies(); err != nil {
		return err
	}
	if busy, err = onboarding("failures"); err != nil {
		return err
	}
	l.compare("ms to onboard, beside copies that all fail", idle, busy, factor)
	return nil
}

// rewrite changes the noisy tenant's source 50 times a second, however long each request takes.
func (l *lab) rewrite(ctx context.Context) error {
	pace := time.NewTicker(time.Second / 50)
	defer pace.Stop()
	var writes errgroup.Group
	for i := 0; ctx.Err() == nil; i++ {
		<-pace.C
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"round":"%d"}}}`, i)
		writes.Go(func() error {
			return l.Admin.Patch(l.ctx, binding("noisy", "team"), client.RawPatch(types.MergePatchType, patch))
		})
	}
	return writes.Wait()
}

// breakCopies gives the noisy tenant ten sources whose copies are refused, and returns once they have begun to be.
func (l *lab) breakCopies() error {
	if err := each(0, 10, func(i int) error { return l.Admin.Create(l.ctx, binding("noisy", fmt.Sprint("refused-", i))) }); err != nil {
		return err
	}
	leader, err := l.Leader(l.ctx)
	if err != nil {
		return err
	}
	return wait.PollUntilContextCancel(l.ctx, 100*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		metrics, err := leader.Metrics(ctx)
		failed, _ := metrics.Sum("hnc_failed_copies")
		return failed > 0, err
	})
}
