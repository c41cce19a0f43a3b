package main

import (
	"flag"
	"strings"

	"github.com/espalier-k8s/espalier/internal/app"
)

func writeFlags(p *page) error {
	var current, deprecated [][]string
	new(app.Options).FlagSet().VisitAll(func(f *flag.Flag) {
		if strings.HasPrefix(f.Usage, "Deprecated") {
			deprecated = append(deprecated, []string{code("--" + f.Name), prose(f.Usage)})
		} else {
			current = append(current, []string{code("--" + f.Name), code(f.DefValue), prose(f.Usage)})
		}
	})
	p.block("# The manager's flags")
	p.block("The chart sets these from its [values](../../config/chart/values.yaml). Write each as `--name=value`.")
	p.table([]string{"Flag", "Default", "Meaning"}, current)
	p.block("## Accepted from HNC")
	p.table([]string{"Flag", "Meaning"}, deprecated)
	return nil
}
