package cmdutil

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// Format is the value of -o. The empty format is plain text.
type Format string

const (
	formatJSON Format = "json"
	formatYAML Format = "yaml"
)

func (f *Format) set(value string) error {
	if *f = Format(value); *f != formatJSON && *f != formatYAML {
		return errors.New("use json or yaml")
	}
	return nil
}

// AddFlag adds -o to a command.
func (f *Format) AddFlag(cmd *cobra.Command) {
	cmd.Flags().VarP(FuncFlag("format", f.set), "output", "o", "Print json or yaml in place of text")
	CompleteFlag(cmd, "output", cobra.FixedCompletions([]string{string(formatJSON), string(formatYAML)}, cobra.ShellCompDirectiveNoFileComp))
}

// Report is a command's result. -o prints its exported fields.
type Report interface {
	WriteText(out *terminal.Stream) error
}

// Print writes a report to stdout.
func (s *Session) Print(as Format, result Report) error {
	switch as {
	case formatJSON:
		encoder := json.NewEncoder(s.Out)
		encoder.SetIndent("", "    ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(result)
	case formatYAML:
		return s.Out.WriteYAML(result)
	default:
		return result.WriteText(s.Out)
	}
}

// WithReport gives a command the -o flag, and a RunE that prints the report that read returns.
func (s *Session) WithReport(cmd *cobra.Command, read func(ctx context.Context, args []string) (Report, error)) *cobra.Command {
	var as Format
	as.AddFlag(cmd)
	cmd.RunE = s.Connected(func(ctx context.Context, args []string) error {
		result, err := read(ctx, args)
		if err != nil {
			return err
		}
		return s.Print(as, result)
	})
	return cmd
}

// WarnForbidden prints a warning for what the user was not allowed to read, and returns the same list.
func (s *Session) WarnForbidden(forbidden *snapshot.Forbidden) []string {
	phrases := forbidden.Describe()
	for _, phrase := range phrases {
		s.Warnf("you may not read %s; whatever depends on that is not shown", phrase)
	}
	return phrases
}

// Condition is a status condition as the plugin prints it.
type Condition struct {
	Type    string `json:"type"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

func (c Condition) String() string { return fmt.Sprintf("%s (%s): %s", c.Type, c.Reason, c.Message) }

// ConditionsOf drops the status and times of conditions.
func ConditionsOf(conditions []metav1.Condition) []Condition {
	return Map(conditions, func(c metav1.Condition) Condition { return Condition{c.Type, c.Reason, c.Message} })
}

type section struct {
	Title string   `json:"title"`
	Lines []string `json:"lines"`
}

// Sections are titled lists of lines.
type Sections []section

// Add appends a section, unless it has no lines.
func (s *Sections) Add(title string, lines []string) {
	if len(lines) > 0 {
		*s = append(*s, section{title, lines})
	}
}

// Print writes each title, and its lines indented below it.
func (s Sections) Print(out *terminal.Stream) {
	for _, part := range s {
		out.Linef("\n%s:", part.Title)
		for _, line := range part.Lines {
			out.Linef("  %s", line)
		}
	}
}

// Map converts each item. It returns nil if there are none.
func Map[T, U any](items []T, convert func(T) U) (converted []U) {
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

// FirstFew joins the first five items, and says how many more there are.
func FirstFew(items []string) string { return tree.Abridge(items, 5, ", ") }
