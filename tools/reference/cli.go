package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/espalier-k8s/espalier/internal/cli"
)

func writeCLI(p *page) error {
	root := cli.NewRootCommand(genericiooptions.NewTestIOStreamsDiscard())
	commands := commandsBelow(root)
	var index [][]string
	for _, command := range commands {
		link := fmt.Sprintf("[%s](#%s)", code(command.CommandPath()), strings.ReplaceAll(command.CommandPath(), " ", "-"))
		index = append(index, []string{link, prose(command.Short)})
	}
	p.block("# " + root.CommandPath())
	p.table([]string{"Command", "Does"}, index)

	// Only their names, since some defaults depend on the machine.
	var shared []string
	root.PersistentFlags().VisitAll(func(f *pflag.Flag) {
		if !f.Hidden {
			shared = append(shared, "--"+f.Name)
		}
	})
	p.block("Every command also takes these flags, which `kubectl hns --help` describes: " + code(shared...) + ".")
	for _, command := range commands {
		writeCommand(p, command)
	}
	return nil
}

// commandsBelow lists the commands that do something themselves.
func commandsBelow(parent *cobra.Command) (all []*cobra.Command) {
	for _, command := range parent.Commands() {
		switch {
		case !command.IsAvailableCommand():
		case command.HasSubCommands():
			all = append(all, commandsBelow(command)...)
		default:
			all = append(all, command)
		}
	}
	return all
}

func writeCommand(p *page, command *cobra.Command) {
	p.block("## " + command.CommandPath())
	p.block(prose(command.Short) + ".")
	// Help texts are laid out for a terminal.
	p.block("```text\n" + strings.TrimSpace(command.UseLine()+"\n\n"+command.Long) + "\n```")
	if len(command.Aliases) > 0 {
		p.block("Also called " + code(command.Aliases...) + ".")
	}
	var flags [][]string
	command.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if !f.Hidden {
			flags = append(flags, flagRow(f))
		}
	})
	p.table([]string{"Flag", "Default", "Meaning"}, flags)
	if command.Example != "" {
		p.block("```sh" + strings.TrimRight(strings.ReplaceAll("\n"+command.Example, "\n  ", "\n"), "\n") + "\n```")
	}
}

func flagRow(f *pflag.Flag) []string {
	names := []string{"--" + f.Name}
	if f.Shorthand != "" {
		names = append(names, "-"+f.Shorthand)
	}
	value := f.DefValue
	if value == "[]" || value == "false" {
		value = ""
	}
	return []string{code(names...), code(value), prose(f.Usage)}
}
