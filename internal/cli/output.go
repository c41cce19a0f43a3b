package cli

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/espalier-k8s/espalier/internal/cli/survey"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
)

// format is the value of -o. Empty is text for people.
type format string

const (
	formatJSON format = "json"
	formatYAML format = "yaml"
)

func (f *format) String() string { return string(*f) }

func (*format) Type() string { return "format" }

func (f *format) Set(value string) error {
	if *f = format(value); *f != formatJSON && *f != formatYAML {
		return errors.New("use json or yaml")
	}
	return nil
}

func (f *format) addFlag(cmd *cobra.Command) {
	cmd.Flags().VarP(f, "output", "o", "Print json or yaml in place of text")
	completeFlag(cmd, "output", cobra.FixedCompletions([]string{string(formatJSON), string(formatYAML)}, cobra.ShellCompDirectiveNoFileComp))
}

// report is a command's result. Its exported fields are what -o prints.
type report interface {
	writeText(out *terminal.Stream) error
}

func (s *session) print(as format, result report) error {
	switch as {
	case formatJSON:
		encoder := json.NewEncoder(s.Out)
		encoder.SetIndent("", "    ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(result)
	case formatYAML:
		text, err := terminal.YAML(result)
		if err == nil {
			_, err = s.Out.Write(text)
		}
		return err
	default:
		return result.writeText(s.Out)
	}
}

// warnOfGaps names on stderr what the caller could not read, and returns the same.
func (s *session) warnOfGaps(gaps *survey.Gaps) []string {
	phrases := gaps.Describe()
	for _, phrase := range phrases {
		s.Warnf("you may not read %s; whatever depends on that is not shown", phrase)
	}
	return phrases
}

// problem is a condition without its times.
type problem struct {
	Type    string `json:"type"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

func (p problem) String() string { return fmt.Sprintf("%s (%s): %s", p.Type, p.Reason, p.Message) }

func problemsOf(conditions []metav1.Condition) []problem {
	var problems []problem
	for _, condition := range conditions {
		problems = append(problems, problem{Type: condition.Type, Reason: condition.Reason, Message: condition.Message})
	}
	return problems
}

// section is a heading with its lines.
type section struct {
	Title string   `json:"title"`
	Lines []string `json:"lines"`
}

func writeSections(out *terminal.Stream, sections ...section) {
	for _, part := range sections {
		if len(part.Lines) > 0 {
			out.Linef("\n%s:", part.Title)
		}
		for _, line := range part.Lines {
			out.Linef("  %s", line)
		}
	}
}
