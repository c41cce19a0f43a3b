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

// entryEdits is a repeatable flag of the form KEY=VALUE or KEY-, as in kubectl label, together with the flag for their mode.
type entryEdits struct {
	edits []entryEdit
	// mode is empty if its flag was not given.
	mode api.MetaMode
}

// addFlags adds --NOUN and --NOUN-mode.
func (e *entryEdits) addFlags(cmd *cobra.Command, noun string) {
	cmd.Flags().Var(FuncFlag("KEY=VALUE", e.set), noun, "Set a managed "+noun+" on the namespace and its descendants. KEY- removes one. Repeatable")
	cmd.Flags().Var(FuncFlag("mode", e.setMode), noun+"-mode",
		"Where each --"+noun+" of this command holds: Enforced (here and below), Default (until a descendant gives its own) or Local (here only). "+
			"Without it a key keeps its mode, and a new one is enforced")
	CompleteFlag(cmd, noun+"-mode", cobra.FixedCompletions(modeNames(), cobra.ShellCompDirectiveNoFileComp))
	AddFlagCheck(cmd, func() error {
		if e.mode != "" && !slices.ContainsFunc(e.edits, func(edit entryEdit) bool { return !edit.remove }) {
			return Usagef("--%s-mode applies to the values in the same command, so add --%[1]s KEY=VALUE; to change only a mode, repeat the present value", noun)
		}
		return nil
	})
}

func modeNames() []string {
	return []string{string(api.MetaEnforced), string(api.MetaDefault), string(api.MetaLocal)}
}

func (e *entryEdits) setMode(text string) error {
	i := slices.IndexFunc(modeNames(), func(name string) bool { return strings.EqualFold(name, text) })
	if i < 0 {
		return errors.New("use Enforced, Default or Local")
	}
	mode := api.MetaMode(modeNames()[i])
	if e.mode != "" && e.mode != mode {
		return errors.New("one mode applies to all the values of a command; run another command for the other mode")
	}
	e.mode = mode
	return nil
}

// entryFor returns the entry that an edit asks for. It keeps the stored mode, also an omitted one, unless another was given.
func (e *entryEdits) entryFor(edit entryEdit, entries []api.MetaKVP) api.MetaKVP {
	entry := edit.MetaKVP
	for _, stored := range entries {
		if stored.Key == edit.Key {
			entry.Mode = stored.Mode
		}
	}
	if e.mode != "" && e.mode != entry.EffectiveMode() {
		entry.Mode = e.mode
	}
	return entry
}

func (e *entryEdits) set(text string) error {
	key, value, assigns := strings.Cut(text, "=")
	removes := false
	if !assigns {
		key, removes = strings.CutSuffix(text, "-")
	}
	if key == "" || !assigns && !removes {
		return errors.New("use KEY=VALUE to set one, or KEY- to remove it")
	}
	e.edits = append(e.edits, entryEdit{api.MetaKVP{Key: key, Value: value}, removes})
	return nil
}

// apply returns the edited list, and logs each edit.
func (e *entryEdits) apply(entries []api.MetaKVP, noun, namespace string, log *EditLog) []api.MetaKVP {
	for _, edit := range e.edits {
		named := func(entry api.MetaKVP) bool { return entry.Key == edit.Key }
		edited := slices.DeleteFunc(slices.Clone(entries), named)
		line := fmt.Sprintf("Removing %s %s from %s", noun, edit.Key, namespace)
		if !edit.remove {
			position := slices.IndexFunc(entries, named)
			if position < 0 {
				position = len(edited)
			}
			entry := e.entryFor(edit, entries)
			edited = slices.Insert(edited, position, entry)
			line = fmt.Sprintf("Setting %s %s=%s on %s", noun, edit.Key, edit.Value, namespace)
			if entry.Mode != "" {
				line += fmt.Sprintf(" (%s)", entry.Mode)
			}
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

// MetadataFlags holds --label and --annotation, and their modes.
type MetadataFlags struct {
	labels, annotations entryEdits
}

// AddFlags adds the flags to a command.
func (m *MetadataFlags) AddFlags(cmd *cobra.Command) {
	m.labels.addFlags(cmd, "label")
	m.annotations.addFlags(cmd, "annotation")
}

// Given reports whether either flag was given.
func (m *MetadataFlags) Given() bool { return len(m.labels.edits)+len(m.annotations.edits) > 0 }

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
