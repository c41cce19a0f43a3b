package cmdutil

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

func (e *entryEdits) set(text string) error {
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

// apply returns the edited list, and logs each edit.
func (e entryEdits) apply(entries []api.MetaKVP, noun, namespace string, log *EditLog) []api.MetaKVP {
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
			log.Unchanged("The %s %s of %s is already so; unchanged", noun, edit.Key, namespace)
		} else {
			log.Changed("%s", line)
		}
		entries = edited
	}
	return entries
}

// MetadataFlags holds --label and --annotation.
type MetadataFlags struct {
	labels, annotations entryEdits
}

// AddFlags adds the flags to a command.
func (m *MetadataFlags) AddFlags(cmd *cobra.Command) {
	cmd.Flags().Var(FuncFlag("KEY=VALUE", m.labels.set), "label", "A managed label for the namespace and all below it; KEY- removes one. Repeatable")
	cmd.Flags().Var(FuncFlag("KEY=VALUE", m.annotations.set), "annotation", "A managed annotation for the namespace and all below it; KEY- removes one. Repeatable")
}

// Given reports whether either flag was given.
func (m *MetadataFlags) Given() bool { return len(m.labels)+len(m.annotations) > 0 }

// Apply makes the edits to a namespace's lists, and logs each one.
func (m *MetadataFlags) Apply(labels, annotations *[]api.MetaKVP, namespace string, log *EditLog) {
	*labels = m.labels.apply(*labels, "label", namespace, log)
	*annotations = m.annotations.apply(*annotations, "annotation", namespace, log)
}

// EditLog has a line for each property that the user set, and counts those that changed.
type EditLog struct {
	Lines   []string
	Changes int
}

// Unchanged logs a property that already had the requested value.
func (l *EditLog) Unchanged(format string, args ...any) {
	l.Lines = append(l.Lines, fmt.Sprintf(format, args...))
}

// Changed logs a property that changed.
func (l *EditLog) Changed(format string, args ...any) {
	l.Unchanged(format, args...)
	l.Changes++
}
