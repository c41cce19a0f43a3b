package main

import (
	"context"
	"fmt"
	"io"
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
	const (
		readSecret = `kubectl get secret db -n cart-dev -o go-template='{{.data.password | base64decode}}'`
		editCopy   = `kubectl patch secret db -n cart-dev -p '{"stringData":{"password":"mine"}}'`
		bobLooks   = "kubectl auth can-i list pods -n cart-dev"
		aliceHolds = "kubectl auth can-i create subnamespaceanchors.hnc.x-k8s.io -n shop"
	)
	return []step{
		{caption: "The operator gives Alice one namespace, and has Secrets propagate as RBAC always does.",
			who: operator, command: "kubectl create namespace shop"},
		{who: operator, command: "kubectl create rolebinding alice -n shop --clusterrole=admin --user=alice"},
		{who: operator, command: "kubectl hns config set-resource secrets --mode Propagate"},

		{caption: "Alice has no cluster-wide rights.",
			who: alice, command: "kubectl create namespace cart", refused: true, shows: "forbidden"},
		{who: alice, command: aliceHolds, rehearsal: aliceHolds, shows: "yes"},

		{caption: "She can still make namespaces below her own, and is their admin as soon as they are ready.",
			who: alice, command: "kubectl hns create cart -n shop"},
		{who: alice, command: "kubectl hns create search -n shop"},
		{who: alice, command: "kubectl wait --for=condition=Ready subns/cart subns/search -n shop"},
		{who: alice, command: "kubectl hns create cart-dev -n cart"},
		{who: alice, command: "kubectl wait --for=condition=Ready subns/cart-dev -n cart"},
		{who: alice, command: "kubectl hns tree shop", rehearsal: "kubectl hns tree shop", shows: "[s] cart-dev"},

		{caption: "Access that she grants at the top holds all the way down.",
			who: alice, command: "kubectl create rolebinding bob -n shop --clusterrole=view --user=bob"},
		{who: bob, command: bobLooks, rehearsal: bobLooks, shows: "yes"},

		{caption: "So does a Secret.",
			who: alice, command: "kubectl create secret generic db -n shop --from-literal=password=first"},
		{who: alice, command: readSecret, rehearsal: readSecret, shows: "first"},

		{caption: "A copy cannot be edited, not even by an admin.",
			who: alice, command: editCopy, rehearsal: editCopy + " --dry-run=server", refused: true, shows: "propagated from"},

		{caption: "She edits the source, and every copy follows.",
			who: alice, command: `kubectl patch secret db -n shop -p '{"stringData":{"password":"second"}}'`},
		{who: alice, command: readSecret, rehearsal: readSecret, shows: "second"},

		{caption: "Access is taken away in one place too.",
			who: alice, command: "kubectl delete rolebinding bob -n shop"},
		{who: bob, command: bobLooks, rehearsal: bobLooks, refused: true, shows: "no"},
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
	fmt.Fprintln(out, "\nTo try it yourself: make cluster")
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
