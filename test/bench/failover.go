package main

import (
	"cmp"
	"context"

	"github.com/espalier-k8s/espalier/test/e2e"
)

// disturbedFanOuts compares fan-outs in the team's tree with a quiet one of the same round.
func (l *lab) disturbedFanOuts() error {
	var afterFailover, requests []float64
	err := l.row("a fan-out beside a tenant who onboards without a pause, over a quiet one", 1.25, func(int) (float64, error) {
		busy, err := l.fanOut("team", teamSize, func(ctx context.Context) (err error) {
			for err == nil && ctx.Err() == nil {
				err = l.onboard("rest", e2e.Name("rest"))
			}
			return err
		})
		errSettle := l.settle()
		quiet, errQuiet := l.fanOut("team", teamSize, nil)
		if err := cmp.Or(err, errSettle, errQuiet, l.settle()); err != nil {
			return 0, err
		}
		sent, took, err := l.fanOutAfterFailover()
		afterFailover, requests = append(afterFailover, took/quiet), append(requests, sent)
		return busy / quiet, err
	})
	if err != nil {
		return err
	}
	l.judge("a fan-out just after a failover, over a quiet one", afterFailover, 1.25)
	// A read and a dry run for each of the first 32 turns, before any of them has learnt the defaults.
	l.judge("requests about an add-on's 1,100 objects in that failover", requests, 64)
	return l.revocationsAfterCrash()
}

// fanOutAfterFailover stops the leader, and begins a fan-out as soon as the other replica leads. It also returns the requests about NetworkPolicies.
func (l *lab) fanOutAfterFailover() (requests, took float64, err error) {
	leader, err := l.Leader(l.ctx)
	before, errBefore := l.policyRequests()
	if err := cmp.Or(err, errBefore); err != nil {
		return 0, 0, err
	}
	if err := cmp.Or(leader.Stop(l.ctx), l.awaitLeader()); err != nil {
		return 0, 0, err
	}
	took, err = l.fanOut("team", teamSize, nil)
	errSettle := l.settle()
	after, errAfter := l.policyRequests()
	return after - before, took, cmp.Or(err, errSettle, errAfter, l.Scale(l.ctx, 2))
}

func (l *lab) policyRequests() (float64, error) {
	metrics, err := l.APIServerMetrics(l.ctx)
	reads, _ := metrics.Sum("apiserver_request_total", "resource=networkpolicies", "verb=GET")
	writes, _ := metrics.Sum("apiserver_request_total", "resource=networkpolicies", "verb=PUT")
	return reads + writes, err
}

// revocationsAfterCrash kills the leader, and then leaves its successor two new sources to copy and one to take back.
func (l *lab) revocationsAfterCrash() error {
	grant := binding("team", e2e.Name("guest"))
	if _, err := l.timeUntil(placed(grant.Name), teamSize, func() error { return l.Admin.Create(l.ctx, grant) }); err != nil {
		return err
	}
	leader, err := l.Leader(l.ctx)
	if err != nil {
		return err
	}
	took, err := l.timeUntil(removed(grant.Name), teamSize, func() (err error) {
		leader.Kill()
		for _, source := range sources("org")[:2] {
			err = cmp.Or(err, l.Admin.Create(l.ctx, source))
		}
		return cmp.Or(err, l.Admin.Delete(l.ctx, grant))
	})
	l.limit("seconds from kill -9 of the leader until a revocation has reached 500 namespaces:", took/1000, 20)
	return cmp.Or(err, l.Scale(l.ctx, 2))
}
