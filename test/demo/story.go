package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/espalier-k8s/espalier/test/cluster"
)

type actor string

const (
	operator actor = "operator"
	alice    actor = "alice"
	bob      actor = "bob"
)

// step is one command of the story.
type step struct {
	// caption introduces the step, and those after it that have none.
	caption string
	who     actor
	command string
	// shows must be in the output.
	shows   string
	refused bool
	// rehearsal is run unseen until it ends as the step should. It stands in for the second that a person
	// takes to type, in which the change before takes effect.
	rehearsal string
}

func story() []step {
	return slices.Concat(selfService(), sharedBudget(), expiringPreview())
}

func selfService() []step {
	const (
		list    = "kubectl hns list"
		badName = "kubectl hns create payments -n shop"
	)
	return []step{
		{caption: "The operator gives Alice the namespace shop, a budget of two pods, and a rule for names.",
			who: operator, command: "kubectl create namespace shop"},
		{who: operator, command: "kubectl create rolebinding alice -n shop --clusterrole=admin --user=alice"},
		{who: operator, command: "kubectl apply -f test/demo/budget.yaml"},
		{who: operator, command: `kubectl patch hncconfiguration config --type=merge -p '{"spec":{"subnamespaces":{"namePattern":"$(ROOT)-.*"}}}'`},

		{caption: "Alice has no cluster-wide rights, so Kubernetes does not even let her list namespaces.",
			who: alice, command: "kubectl get namespaces", refused: true, shows: "forbidden"},

		{caption: "A name that breaks the rule is refused. The message says where the rule is set, and what would pass.",
			who: alice, command: badName, rehearsal: badName + " --dry-run", refused: true, shows: `must match "shop-.*"`},

		{caption: "She makes two namespaces below her own, and is their admin. One is a preview that expires after a day.",
			who: alice, command: "kubectl hns create shop-prod -n shop --wait"},
		{who: alice, command: "kubectl hns create shop-pr-42 -n shop --ttl 24h --wait"},

		{caption: "She can list the namespaces that are hers.",
			who: alice, command: list, rehearsal: list, shows: "in 23h"},
	}
}

// runPod returns a step in which Alice starts a pod, once a dry run shows that it is admitted.
func runPod(caption, name, namespace string) step {
	command := fmt.Sprintf("kubectl run %s -n %s --image=registry.example.com/%[1]s", name, namespace)
	return step{caption: caption, who: alice, command: command, rehearsal: command + " --dry-run=server", shows: "created"}
}

func sharedBudget() []step {
	const usage = "kubectl hns hrq -n shop"
	return []step{
		runPod("All her namespaces share the budget. After one pod in each, a third is refused.", "web", "shop-prod"),
		runPod("", "web", "shop-pr-42"),
		{who: alice, command: usage, rehearsal: usage, shows: "pods: 2/2"},
		{who: alice, command: "kubectl run worker -n shop-prod --image=registry.example.com/worker", refused: true, shows: "exceeded hierarchical quota"},
	}
}

func expiringPreview() []step {
	const bobLooks = "kubectl auth can-i list pods -n shop-prod"
	return []step{
		{caption: "Nobody has to clean up the preview. To show that now, Alice shortens its lifetime to ten seconds.",
			who: alice, command: "kubectl hns set shop-pr-42 --ttl 10s"},

		{caption: "Meanwhile she lets Bob view shop. Access that she grants there holds in every namespace below it.",
			who: alice, command: "kubectl create rolebinding bob -n shop --clusterrole=view --user=bob"},
		{who: bob, command: bobLooks, rehearsal: bobLooks, shows: "yes"},

		{caption: "The preview expires, and its share of the budget is free again.",
			who: alice, command: "kubectl wait --for=delete subns/shop-pr-42 -n shop --timeout=2m"},
		{who: alice, command: "kubectl hns tree shop", shows: "shop\n└── [s] shop-prod\n"},
		runPod("", "worker", "shop-prod"),
	}
}

// play shows each command of the story with its real output, and stops at the first that goes otherwise.
func play(ctx context.Context, c *cluster.Cluster, out io.Writer) error {
	users := map[actor]*cluster.User{operator: c.Admin}
	for _, who := range []actor{alice, bob} {
		var err error
		if users[who], err = c.NewUser(string(who)); err != nil {
			return err
		}
	}
	for _, s := range story() {
		if s.caption != "" {
			fmt.Fprintf(out, "\n# %s\n", s.caption)
		}
		fmt.Fprintf(out, "%s$ %s\n", s.who, s.command)
		s.rehearse(ctx, users[s.who])
		output, err := s.run(ctx, users[s.who], s.command)
		if output != "" {
			fmt.Fprintln(out, output)
		}
		if err != nil {
			return err
		}
	}
	fmt.Fprintln(out, "\nTo try it yourself, run make cluster, and follow docs/tutorial.md.")
	return nil
}

func (s step) rehearse(ctx context.Context, user *cluster.User) {
	if s.rehearsal == "" {
		return
	}
	// If it never succeeds, the step itself shows what went wrong.
	_ = wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		_, err := s.run(ctx, user, s.rehearsal)
		return err == nil, nil
	})
}

func (s step) run(ctx context.Context, user *cluster.User, command string) (string, error) {
	result := user.Run(ctx, "", "sh", "-c", "exec "+command+" 2>&1")
	output := strings.TrimRight(result.Stdout, "\n")
	switch {
	case !s.refused && result.Err != nil:
		return output, result.Err
	case s.refused && result.ExitCode != 1:
		return output, fmt.Errorf("that should have been refused, but its exit code is %d", result.ExitCode)
	case !strings.Contains(output, s.shows):
		return output, fmt.Errorf("that should have shown %q", s.shows)
	}
	return output, nil
}
