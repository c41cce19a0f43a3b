package rollout_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/rollout"
	"github.com/espalier-k8s/espalier/test/treetest"
)

// effect is what a step does, as the tests know it without asking the code under test.
type effect struct{ revokes, policy, restricts, grants bool }

// sample returns a step of the named shape. Anything after a dash only makes its name unique.
func sample(name string) (propagate.Step, effect) {
	step := func(action propagate.Action, kind propagate.Kind, have, want []propagate.Grant) propagate.Step {
		s := propagate.Step{Action: action, Kind: kind, Name: name}
		if action != propagate.Create {
			s.Have = &propagate.Object{Identity: propagate.Identity{Name: name}, Grants: propagate.NewGrants(have...)}
		}
		if action != propagate.Delete {
			s.Want = &propagate.Want{Name: name, Grants: propagate.NewGrants(want...)}
		}
		return s
	}
	netpols := propagate.Kind{Group: "networking.k8s.io", Version: "v1", Resource: "networkpolicies", Name: "NetworkPolicy"}
	ann, bob, both := []propagate.Grant{1}, []propagate.Grant{2}, []propagate.Grant{1, 2}
	switch shape, _, _ := strings.Cut(name, "-"); shape {
	case "unbind":
		return step(propagate.Delete, propagate.RoleBindings(), ann, nil), effect{revokes: true}
	case "dropRole":
		return step(propagate.Delete, propagate.Roles(), ann, nil), effect{revokes: true}
	case "dropSubject":
		return step(propagate.Update, propagate.RoleBindings(), both, ann), effect{revokes: true}
	case "swap":
		return step(propagate.Update, propagate.RoleBindings(), ann, bob), effect{revokes: true, grants: true}
	case "editRule":
		return step(propagate.Update, propagate.Roles(), ann, bob), effect{revokes: true, grants: true}
	case "overwrite":
		return step(propagate.Overwrite, propagate.Roles(), ann, bob), effect{revokes: true, grants: true}
	case "labels":
		return propagate.Step{Action: rollout.Relabel}, effect{policy: true}
	case "quota":
		return step(propagate.Create, propagate.ResourceQuotas(), nil, nil), effect{policy: true, restricts: true}
	case "netpol":
		return step(propagate.Create, netpols, nil, nil), effect{policy: true, restricts: true}
	case "data":
		return step(propagate.Create, propagate.ConfigMaps(), nil, nil), effect{policy: true}
	case "dropData":
		return step(propagate.Delete, propagate.ConfigMaps(), nil, nil), effect{policy: true}
	case "collision":
		return step(propagate.Collide, propagate.ConfigMaps(), nil, nil), effect{}
	case "addRule":
		return step(propagate.Update, propagate.Roles(), ann, both), effect{grants: true}
	case "role":
		return step(propagate.Create, propagate.Roles(), nil, ann), effect{grants: true}
	case "bind":
		return step(propagate.Create, propagate.RoleBindings(), nil, ann), effect{grants: true}
	}
	panic("no such shape: " + name)
}

func label(step propagate.Step) string {
	switch step.Action {
	case rollout.Relabel:
		return "labels"
	case rollout.Shrink:
		return "shrink " + step.Name
	default:
		return step.Name
	}
}

// namespace plays the controller's part: it takes the steps that Decide returns, in turns.
type namespace struct {
	plan    rollout.Plan
	history rollout.History
	now     time.Time
}

func newNamespace(names []string) *namespace {
	n := &namespace{history: rollout.History{}, now: time.Unix(1, 0)}
	for _, name := range names {
		step, _ := sample(name)
		n.plan.Steps = append(n.plan.Steps, step)
	}
	return n
}

// turn returns the batches that it wrote, and the last decision.
func (n *namespace) turn(write func(propagate.Step) rollout.Result) (batches []string, last rollout.Decision) {
	done := map[string]bool{}
	for {
		if last = rollout.Decide(n.plan, n.history, n.now); len(last.Steps) == 0 {
			break
		}
		var batch []string
		for _, step := range last.Steps {
			result := write(step)
			n.history.Add(step, result, n.now)
			batch, done[label(step)] = append(batch, label(step)), result.Outcome == rollout.Done
		}
		batches = append(batches, strings.Join(batch, "+"))
	}
	n.history.Prune(n.plan.Steps)
	n.plan.Steps = slices.DeleteFunc(n.plan.Steps, func(step propagate.Step) bool { return done[label(step)] })
	return batches, last
}

func result(outcome rollout.Outcome) rollout.Result {
	if outcome == rollout.Done {
		return rollout.Result{}
	}
	return rollout.Result{Outcome: outcome, Err: errors.New("no")}
}

func TestTheOrderOfOneTurn(t *testing.T) {
	type results = map[string]rollout.Result
	refused, failed := result(rollout.Refused), result(rollout.Failed)
	for _, tc := range []struct {
		name, steps string
		waits       []string
		known       []rollout.Failure
		inUse       bool
		results     results
		want        string
		// failures is how many the report holds, or -1 if there must be no report.
		failures int
	}{
		{name: "nothing to do"},
		{
			name: "revoke, place policy, grant", steps: "bind role addRule netpol data quota dropData labels dropSubject unbind dropRole",
			want: "unbind+dropRole, dropSubject, labels, dropData, quota, netpol+data, addRule, bind+role",
		},
		{name: "a swap alone is one write", steps: "swap", want: "swap"},
		{name: "a deletion does not wait for edits", steps: "swap editRule unbind", want: "unbind, shrink swap+shrink editRule, editRule, swap"},
		{name: "a swap does not wait for bulk work", steps: "data swap editRule", want: "shrink swap+shrink editRule, data, editRule, swap"},
		{name: "a refused swap still revokes", steps: "swap", results: results{"swap": refused}, want: "swap, shrink swap", failures: 1},
		{name: "a tenant cannot race her own removal", steps: "dropSubject", results: results{"dropSubject": result(rollout.Stale)}, want: "dropSubject, shrink dropSubject", failures: -1},
		{name: "an overwrite revokes without waiting", steps: "overwrite", waits: []string{"a quota"}, want: "shrink overwrite"},
		{name: "a wait holds only what grants", steps: "swap data bind", waits: []string{"a quota"}, want: "shrink swap, data"},
		{name: "a failed revocation holds everything", steps: "unbind data bind", results: results{"unbind": failed}, want: "unbind", failures: -1},
		{name: "so does a refused one, at first", steps: "unbind data bind", results: results{"unbind": refused}, want: "unbind", failures: -1},
		{name: "a failed copy holds the grants", steps: "data data-2 bind", results: results{"data": failed}, want: "data+data-2", failures: -1},
		{name: "so does a lost race", steps: "labels data bind", results: results{"labels": result(rollout.Stale)}, want: "labels, data", failures: -1},
		{name: "refused data does not", steps: "data bind", results: results{"data": refused}, want: "data, bind", failures: 1},
		{name: "unless a quota refused it", steps: "data bind", results: results{"data": {Outcome: rollout.Refused, ByQuota: true}}, want: "data", failures: 1},
		{name: "a tenant who is inside cannot keep Roles out with a quota", steps: "data role bind", inUse: true,
			results: results{"data": {Outcome: rollout.Refused, ByQuota: true}}, want: "data, role+bind", failures: 1},
		{name: "a refused NetworkPolicy holds them even then", steps: "netpol bind", inUse: true, results: results{"netpol": refused}, want: "netpol", failures: 1},
		{name: "a refused NetworkPolicy does", steps: "netpol bind", results: results{"netpol": refused}, want: "netpol", failures: 1},
		{name: "a collision is only reported", steps: "collision bind", want: "bind", failures: 1},
		{name: "policy that cannot be listed holds the grants", steps: "swap", known: []rollout.Failure{{BlocksGrants: true}}, want: "shrink swap", failures: 1},
	} {
		t.Run(tc.name, func(t *testing.T) {
			n := newNamespace(strings.Fields(tc.steps))
			n.plan.Waits, n.plan.Failures, n.plan.InUse = tc.waits, tc.known, tc.inUse
			batches, last := n.turn(func(step propagate.Step) rollout.Result { return tc.results[label(step)] })
			if diff := cmp.Diff(tc.want, strings.Join(batches, ", ")); diff != "" {
				t.Error(diff)
			}
			failures := -1
			if last.Report != nil {
				failures = len(last.Report.Failures)
			}
			if failures != tc.failures {
				t.Errorf("the report is %+v, want %d failures", last.Report, tc.failures)
			}
		})
	}
}

func TestEveryPersistentFailureIsReportedWithinSeconds(t *testing.T) {
	for _, tc := range []struct {
		step    string
		outcome rollout.Outcome
		after   time.Duration
		granted bool
	}{
		{"data", rollout.Refused, 0, true},
		{"data", rollout.Failed, 3750 * time.Millisecond, true},
		{"unbind", rollout.Refused, 3750 * time.Millisecond, true},
		{"netpol", rollout.Failed, 3750 * time.Millisecond, false},
		{"data", rollout.Stale, 6060 * time.Millisecond, false},
	} {
		n, granted := newNamespace([]string{tc.step, "bind"}), false
		start, last := n.now, rollout.Decision{RetryAt: n.now}
		for last.Report == nil && n.now.Sub(start) < time.Minute {
			n.now = last.RetryAt
			_, last = n.turn(func(step propagate.Step) rollout.Result {
				if step.Name == "bind" {
					granted = true
					return result(rollout.Done)
				}
				return result(tc.outcome)
			})
		}
		if took := n.now.Sub(start); took != tc.after || granted != tc.granted || !strings.HasSuffix(last.Report.Problems()[0].Message, ": no") {
			t.Errorf("%+v: reported %+v after %v, and granted is %t", tc, last.Report, took, granted)
		}
	}
}

func TestAnOutageNeitherStartsNorEndsAPersistentFailure(t *testing.T) {
	n := newNamespace([]string{"data", "bind"})
	outage := rollout.Result{Outcome: rollout.Failed, Err: errors.New("connection refused"), InOutage: true}
	attempt := func(r rollout.Result) rollout.Decision {
		_, decision := n.turn(func(step propagate.Step) rollout.Result {
			if step.Name == "bind" {
				return result(rollout.Done)
			}
			return r
		})
		n.now = decision.RetryAt
		return decision
	}
	start := n.now
	for i := range 10 {
		if decision := attempt(outage); decision.Report != nil || decision.Phase != rollout.Policy {
			t.Fatalf("after attempt %d in an outage: %+v", i+1, decision)
		}
	}
	if took := n.now.Sub(start); took != 55750*time.Millisecond {
		t.Errorf("the pauses added up to %v", took)
	}
	reported := attempt(result(rollout.Refused)).Report
	if later := attempt(outage).Report; reported == nil || later == nil || !slices.Equal(later.Failures, reported.Failures) {
		t.Errorf("an outage turned the report %+v into %+v", reported, later)
	}
}

// auditor follows the writes of one namespace, and knows from them alone what may be written next.
type auditor struct {
	names []string
	// revoked and done hold the steps whose revoking half, or whole write, has succeeded.
	revoked, done map[string]bool
	// failures lists the unsuccessful results of each write, by its label.
	failures map[string][]rollout.Result
}

// givenUp reports whether a write has failed so that later phases may go on, and whether that includes the grants.
func (a *auditor) givenUp(label string, e effect) (later, grants bool) {
	results := a.failures[label]
	if len(results) == 0 {
		return false, false
	}
	last := results[len(results)-1]
	later = len(results) >= 5 || last.Outcome == rollout.Refused && !e.revokes
	return later, later && !e.restricts && !last.ByQuota && last.Outcome != rollout.Stale
}

// blocker names a step that a write with this effect must still wait for, or returns "".
func (a *auditor) blocker(name string, write effect) string {
	for _, other := range a.names {
		_, e := sample(other)
		awaited := other
		if e.revokes && e.grants {
			awaited = "shrink " + other
		}
		unfinished := e.revokes && !a.revoked[other] || e.policy && write.grants && !a.done[other]
		later, grants := a.givenUp(awaited, e)
		if other != name && unfinished && (write.policy && !later || write.grants && !grants) {
			return other
		}
	}
	return ""
}

func (a *auditor) observe(t *rapid.T, step propagate.Step, r rollout.Result, waiting bool) {
	name := strings.TrimPrefix(label(step), "shrink ")
	if _, e := sample(name); step.Action != rollout.Shrink {
		if blocker := a.blocker(name, e); blocker != "" || e.grants && waiting {
			t.Fatalf("%s was written too early: it waits for %q, and the plan's wait is %t", name, blocker, waiting)
		}
		a.done[name] = r.Outcome == rollout.Done
	}
	if r.Outcome == rollout.Done {
		a.revoked[name] = true
	} else {
		a.failures[label(step)] = append(a.failures[label(step)], r)
	}
}

func TestNoGrantPrecedesThePolicyOrTheRevocationThatItWaitsFor(t *testing.T) {
	shapes := rapid.SampledFrom(strings.Fields("unbind dropRole dropSubject swap editRule overwrite quota netpol data dropData collision addRule role bind"))
	outcomes := rapid.SampledFrom([]rollout.Outcome{rollout.Done, rollout.Stale, rollout.Refused, rollout.Refused, rollout.Failed, rollout.Failed})
	treetest.Check(t, func(t *rapid.T) {
		a := &auditor{revoked: map[string]bool{}, done: map[string]bool{}, failures: map[string][]rollout.Result{}}
		for i, shape := range rapid.SliceOfN(shapes, 1, 6).Draw(t, "steps") {
			a.names = append(a.names, fmt.Sprintf("%s-%d", shape, i))
		}
		if rapid.Bool().Draw(t, "relabel") {
			a.names = append(a.names, "labels")
		}
		n := newNamespace(a.names)
		for range rapid.IntRange(1, 30).Draw(t, "turns") {
			n.now = n.now.Add(rapid.SampledFrom([]time.Duration{0, 20 * time.Millisecond, time.Second, time.Minute}).Draw(t, "pause"))
			if n.plan.Waits = nil; rapid.IntRange(0, 4).Draw(t, "wait") == 4 {
				n.plan.Waits = []string{"a quota"}
			}
			if rapid.IntRange(0, 15).Draw(t, "failover") == 15 {
				n.history = rollout.History{}
			}
			_, last := n.turn(func(step propagate.Step) rollout.Result {
				r := result(outcomes.Draw(t, "outcome"))
				r.ByQuota = r.Outcome == rollout.Refused && rapid.IntRange(0, 3).Draw(t, "by quota") == 3
				a.observe(t, step, r, len(n.plan.Waits) > 0)
				return r
			})
			ready := last.Report != nil && last.Report.Waiting == "" && len(last.Report.Failures) == 0
			if ready && len(n.plan.Steps)+len(n.plan.Waits) > 0 || last.Report == nil && last.RetryAt.IsZero() {
				t.Fatalf("with %d steps left, the turn ended with %+v", len(n.plan.Steps), last)
			}
		}
		// Once writes succeed, one turn finishes all but the collisions.
		n.now, n.plan.Waits = n.now.Add(time.Minute), nil
		n.turn(func(propagate.Step) rollout.Result { return result(rollout.Done) })
		if slices.ContainsFunc(n.plan.Steps, func(step propagate.Step) bool { return step.Action != propagate.Collide }) {
			t.Fatalf("%v are left", n.plan.Steps)
		}
	})
}

func TestAShrinkThatRemovesNothingIsNotRepeated(t *testing.T) {
	n := newNamespace([]string{"editRule"})
	n.plan.Waits = []string{"a quota"}
	for _, want := range [][]string{{"shrink editRule"}, nil} {
		if batches, _ := n.turn(func(propagate.Step) rollout.Result { return result(rollout.Done) }); !slices.Equal(batches, want) {
			t.Fatalf("got %v, want %v", batches, want)
		}
	}
	n.plan.Steps[0].Have.Digest[0]++
	if steps := rollout.Decide(n.plan, n.history, n.now).Steps; len(steps) != 1 {
		t.Errorf("after the Role has changed, got %v", steps)
	}
}

func TestAFailureIsNewsOnlyOnce(t *testing.T) {
	step, _ := sample("data")
	history, now := rollout.History{}, time.Unix(1, 0)
	for i, attempt := range []struct {
		code int32
		news bool
	}{{403, true}, {403, false}, {422, true}} {
		if news := history.Add(step, rollout.Result{Outcome: rollout.Refused, Code: attempt.code, Err: fmt.Errorf("request %d", i)}, now); news != attempt.news {
			t.Errorf("attempt %d: news is %t", i, news)
		}
	}
	if history.Prune(nil); len(history) > 0 {
		t.Errorf("%v outlives its step", history)
	}
}

func TestWhichRunningWritesHoldUpAPlan(t *testing.T) {
	planOf := func(names string) rollout.Plan { return newNamespace(strings.Fields(names)).plan }
	for _, test := range []struct {
		name, earlier, done, running, planned string
		waits                                 []string
		want                                  bool
	}{
		{name: "nothing has changed", earlier: "data bind", running: "data", planned: "data bind"},
		{name: "an earlier step is done", earlier: "labels data", done: "labels", running: "data", planned: "data"},
		{name: "it is the only revocation", earlier: "unbind", running: "unbind", planned: "unbind"},
		{name: "a binding to delete", earlier: "data", running: "data", planned: "data unbind", want: true},
		{name: "a subject to swap", earlier: "data", running: "data", planned: "data swap", want: true},
		{name: "other things to take away", earlier: "data", running: "data", planned: "labels data dropData", want: true},
		{name: "the running grant is no longer wanted", earlier: "bind", running: "bind", want: true},
		{name: "a later grant is no longer wanted", earlier: "labels role", running: "labels", planned: "labels", want: true},
		{name: "policy must now come first", earlier: "bind", running: "bind", planned: "netpol bind", want: true},
		{name: "grants must now wait", earlier: "bind", running: "bind", planned: "bind", waits: []string{"a quota"}, want: true},
		{name: "a revocation behind another", earlier: "unbind-1 unbind-2", running: "unbind-1", planned: "unbind-1 unbind-2", want: true},
	} {
		history, planned := rollout.History{}, planOf(test.planned)
		for _, step := range planOf(test.done).Steps {
			history.Add(step, rollout.Result{Outcome: rollout.Done}, time.Unix(1, 0))
		}
		planned.Waits = test.waits
		if got := planned.HeldUpBy(planOf(test.earlier).Remaining(history), planOf(test.running).Steps); got != test.want {
			t.Errorf("%s: got %t", test.name, got)
		}
	}
}
