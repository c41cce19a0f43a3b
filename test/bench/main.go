// Command bench measures how the manager scales and how fairly it shares, on the local cluster.
// It prints each figure with its limit, and exits 1 if one is passed. Run it on an idle machine.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

type scenario struct {
	name string
	run  func(*lab) error
}

func main() {
	log.SetLogger(logr.Discard())
	scenarios := []scenario{
		{"fanout", fanOuts}, {"operations", operations}, {"wide", wide}, {"small", smallTrees}, {"deep", deepChains},
		{"secrets", unrelatedSecrets}, {"fairness", fairness}, {"quota", quotaPods}, {"mixed", mixed}, {"churn", churn},
	}
	var names []string
	for _, s := range scenarios {
		names = append(names, s.name)
	}
	only := flag.String("only", strings.Join(names, ","), "the scenarios to run")
	rounds := flag.Int("rounds", 3, "how often to take a figure that is given with its range")
	churnFor := flag.Duration("churn", 20*time.Minute, "how long the scenario churn lasts, at least a minute")
	size := flag.Int("namespaces", 5000, "the large size, a multiple of 1000; the small size is a tenth of it")
	flag.Parse()
	chosen := strings.Split(*only, ",")
	scenarios = slices.DeleteFunc(scenarios, func(s scenario) bool { return !slices.Contains(chosen, s.name) })
	if len(scenarios) != len(chosen) || *size < 1000 || *size%1000 != 0 || *rounds < 1 || *churnFor < time.Minute {
		flag.Usage()
		os.Exit(2)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	failed := false
	for _, s := range scenarios {
		fmt.Printf("\n%s\n", s.name)
		if err := (lab{small: *size / 10, large: *size, rounds: *rounds, churnFor: *churnFor}).run(ctx, s.run); err != nil {
			fmt.Fprintf(os.Stderr, "%s: %v\n", s.name, err)
			failed = true
		}
	}
	stop()
	if failed {
		os.Exit(1)
	}
}
