// Command manager runs Espalier's controllers and admission webhooks.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime/debug"

	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/espalier-k8s/espalier/internal/app"
)

// gcPercent replaces Go's default of 100, unless GOGC is set. A new leader plans every namespace at once,
// and with the default its heap then grows to nearly three times what it keeps.
const gcPercent = 75

func main() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	options, err := app.Parse(os.Args[1:], os.Stdout)
	if err == nil {
		err = app.Run(signals.SetupSignalHandler(), options)
	}
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "manager:", err)
		os.Exit(1)
	}
}
