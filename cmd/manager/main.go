// Command manager runs Espalier's controllers and admission webhooks.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"

	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/espalier-k8s/espalier/internal/app"
)

func main() {
	options, err := app.Parse(os.Args[1:], os.Stdout)
	if err == nil {
		err = app.Run(signals.SetupSignalHandler(), options)
	}
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "manager:", err)
		os.Exit(1)
	}
}
