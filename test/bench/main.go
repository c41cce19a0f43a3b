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

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

type scenario struct {
	name string
	run  func(*lab) error
}

func main() {
	log.SetLogger(logr.Discard())
	scenarios := []scenario{{"wide", wide}, {"small", smallTrees}, {"deep", deepChains}, {"secrets", unrelatedSecrets}, {"fairness", fairness}}
	only := flag.String("only", "wide,small,deep,secrets,fairness", "the scenarios to run")
	size := flag.Int("namespaces", 5000, "the large size, a multiple of 1000; the small size is a tenth of it")
	flag.Parse()
	chosen := strings.Split(*only, ",")
	scenarios = slices.DeleteFunc(scenarios, func(s scenario) bool { return !slices.Contains(chosen, s.name) })
	if len(scenarios) != len(chosen) || *size < 1000 || *size%1000 != 0 {
		flag.Usage()
		os.Exit(2)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	failed := false
	for _, s := range scenarios {
		fmt.Printf("\n%s\n", s.name)
		if err := withLab(ctx, *size, s.run); err != nil {
			fmt.Fprintf(os.Stderr, "%s: %v\n", s.name, err)
			failed = true
		}
	}
	stop()
	if failed {
		os.Exit(1)
	}
}
