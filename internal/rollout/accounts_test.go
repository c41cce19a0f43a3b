package rollout_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/rollout"
)

func TestPullSecretsComeBeforeTheFirstAccessAndHoldUpNoOther(t *testing.T) {
	for _, test := range []struct {
		name          string
		plan          rollout.Plan
		answer        rollout.Result
		want, waiting string
	}{
		{name: "a new namespace", want: "data account bind"},
		{name: "in use", plan: rollout.Plan{InUse: true}, want: "data bind account"},
		{name: "while grants wait", plan: rollout.Plan{InUse: true, Waits: []string{"a quota"}}, want: "data account", waiting: "a quota"},
		{name: "refused", answer: rollout.Result{Outcome: rollout.Refused, Err: errors.New("no"), ByQuota: true}, want: "data account bind"},
		{name: "an account is still to come", plan: rollout.Plan{Pending: []string{"default"}}, want: "data account bind", waiting: "default"},
	} {
		t.Run(test.name, func(t *testing.T) {
			n := newNamespace([]string{"bind", "data"})
			n.plan.InUse, n.plan.Waits, n.plan.Pending = test.plan.InUse, test.plan.Waits, test.plan.Pending
			n.plan.Steps = append(n.plan.Steps, propagate.Step{Action: rollout.SetPullSecrets, Kind: propagate.ServiceAccounts(), Name: "account"})
			batches, last := n.turn(func(step propagate.Step) rollout.Result {
				if step.Action == rollout.SetPullSecrets {
					return test.answer
				}
				return rollout.Result{}
			})
			if got := strings.Join(batches, " "); got != test.want || last.Report.Waiting != test.waiting || (len(last.Report.Failures) > 0) != (test.answer.Err != nil) {
				t.Errorf("wrote %q, and reported %+v", got, last.Report)
			}
		})
	}
}
