package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

// entryEdit sets a managed label or annotation, or removes it.
type entryEdit struct {
	api.MetaKVP

	remove bool
}

// entryEdits is a repeatable flag of the form KEY=VALUE or KEY-, as in kubectl label.
type entryEdits []entryEdit

func (*entryEdits) String() string { return "" }

func (*entryEdits) Type() string { return "KEY=VALUE" }

func (e *entryEdits) Set(text string) error {
	key, value, assigns := strings.Cut(text, "=")
	removes := false
	if !assigns {
		key, removes = strings.CutSuffix(text, "-")
	}
	if key == "" || !assigns && !removes {
		return errors.New("use KEY=VALUE to set one, or KEY- to remove it")
	}
	*e = append(*e, entryEdit{api.MetaKVP{Key: key, Value: value}, removes})
	return nil
}

// apply returns the edited list, and notes each edit.
func (e entryEdits) apply(entries []api.MetaKVP, noun, namespace string, log *editLog) []api.MetaKVP {
	for _, edit := range e {
		named := func(entry api.MetaKVP) bool { return entry.Key == edit.Key }
		edited := slices.DeleteFunc(slices.Clone(entries), named)
		line := fmt.Sprintf("Removing %s %s from %s", noun, edit.Key, namespace)
		if !edit.remove {
			position := slices.IndexFunc(entries, named)
			if position < 0 {
				position = len(edited)
			}
			edited = slices.Insert(edited, position, edit.MetaKVP)
			line = fmt.Sprintf("Setting %s %s=%s on %s", noun, edit.Key, edit.Value, namespace)
		}
		if slices.Equal(edited, entries) {
			log.unchanged("The %s %s of %s is already so; unchanged", noun, edit.Key, namespace)
		} else {
			log.changed("%s", line)
		}
		entries = edited
	}
	return entries
}

// metadataFlags holds --label and --annotation.
type metadataFlags struct {
	labels, annotations entryEdits
}

func (m *metadataFlags) addFlags(cmd *cobra.Command) {
	cmd.Flags().Var(&m.labels, "label", "A managed label for the namespace and all below it; KEY- removes one. Repeatable")
	cmd.Flags().Var(&m.annotations, "annotation", "A managed annotation for the namespace and all below it; KEY- removes one. Repeatable")
}

func (m *metadataFlags) given() bool { return len(m.labels)+len(m.annotations) > 0 }

func (m *metadataFlags) apply(labels, annotations *[]api.MetaKVP, namespace string, log *editLog) {
	*labels = m.labels.apply(*labels, "label", namespace, log)
	*annotations = m.annotations.apply(*annotations, "annotation", namespace, log)
}

// editLog is a line for each property that was asked for, and a count of those that change.
type editLog struct {
	lines   []string
	changes int
}

func (l *editLog) unchanged(format string, args ...any) {
	l.lines = append(l.lines, fmt.Sprintf(format, args...))
}

func (l *editLog) changed(format string, args ...any) {
	l.unchanged(format, args...)
	l.changes++
}
