package main

import (
	"flag"
	"io/fs"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/espalier-k8s/espalier/internal/app"
	"github.com/espalier-k8s/espalier/internal/cli"
)

func (o offered) addManagerFlags() {
	new(app.Options).FlagSet().VisitAll(func(f *flag.Flag) {
		form := "takes a value"
		if value, canSay := f.Value.(interface{ IsBoolFlag() bool }); canSay && value.IsBoolFlag() {
			form = "switch"
		}
		o["manager flag --"+f.Name] = withDefault(form, f.DefValue)
	})
}

func (o offered) addMetrics(source fs.FS) error {
	metrics, err := readMetrics(source)
	for _, m := range metrics {
		o["metric "+m.name] = m.kind
		for _, label := range m.labels {
			o["metric "+m.name+" label "+label] = ""
		}
	}
	return err
}

func (o offered) addPlugin() {
	root := cli.NewRootCommand(genericiooptions.NewTestIOStreamsDiscard())
	// The defaults of the shared flags are left out, since some depend on the machine.
	root.PersistentFlags().VisitAll(func(f *pflag.Flag) { o.addPluginFlag(root, f, "") })
	o.addCommandsBelow(root)
}

// addCommandsBelow takes in hidden and deprecated commands and flags too, since they still work.
func (o offered) addCommandsBelow(parent *cobra.Command) {
	for _, command := range parent.Commands() {
		o[command.CommandPath()] = ""
		for _, alias := range command.Aliases {
			o[command.CommandPath()+" alias "+alias] = ""
		}
		for _, flags := range []*pflag.FlagSet{command.LocalFlags(), command.InheritedFlags()} {
			flags.VisitAll(func(f *pflag.Flag) {
				if command.Root().PersistentFlags().Lookup(f.Name) != f {
					o.addPluginFlag(command, f, f.DefValue)
				}
			})
		}
		o.addCommandsBelow(command)
	}
}

func (o offered) addPluginFlag(command *cobra.Command, f *pflag.Flag, defaultValue string) {
	o[command.CommandPath()+" --"+f.Name] = withDefault(f.Value.Type(), defaultValue)
	if f.Shorthand != "" {
		o[command.CommandPath()+" -"+f.Shorthand] = "--" + f.Name
	}
}

func withDefault(form, value string) string {
	if value == "" {
		return form
	}
	return form + ", default " + value
}
