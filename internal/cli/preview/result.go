package preview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

// Verdict is the server's answer to a dry run.
type Verdict string

// Verdicts.
const (
	Admitted  Verdict = "Admitted"
	Refused   Verdict = "Refused"
	Undecided Verdict = "Undecided"
)

// Result is what --dry-run prints.
type Result struct {
	Effects

	Sections cmdutil.Sections `json:"sections,omitempty"`
	// Unreadable lists what the user was not allowed to read. The effects there are missing.
	Unreadable []string `json:"unreadable,omitempty"`
	Verdict    Verdict  `json:"verdict"`
	Reason     string   `json:"reason,omitempty"`
}

// WriteText implements cmdutil.Report.
func (r Result) WriteText(out *terminal.Stream) error {
	out.Linef("Dry run: nothing was changed.")
	var sections cmdutil.Sections
	sections.Add("Parents", cmdutil.Map(r.Parents, func(c ParentChange) string {
		return fmt.Sprintf("%s: %s -> %s", c.Namespace, cmp.Or(c.From, "(none)"), cmp.Or(c.To, "(none)"))
	}))
	sections.Add("Namespaces created", r.CreatedNamespaces)
	sections.Add("Namespaces deleted, with everything in them", r.DeletedNamespaces)
	sections.Add("Namespaces orphaned, and so halted", r.OrphanedNamespaces)
	sections.Add("Access lost", accessLines(r.AccessLost))
	sections.Add("Access gained", accessLines(r.AccessGained))
	sections.Add("Objects that go", r.objectLines(propagate.Delete))
	sections.Add("Objects that come", r.objectLines(propagate.Create))
	sections.Add("Objects that change", r.objectLines(propagate.Update))
	sections.Add("Objects that collide with one of the namespace's own", r.objectLines(propagate.Collide, propagate.Overwrite))
	sections.Add("Labels", cmdutil.Map(r.Labels, metadataLine))
	sections.Add("Annotations", cmdutil.Map(r.Annotations, metadataLine))
	sections = append(sections, r.Sections...)
	sections.Print(out)
	if len(sections) == 0 {
		out.Linef("\nNo effect on namespaces, access, objects or labels was found.")
	}
	switch r.Verdict {
	case Admitted:
		out.Linef("\nThe server would admit this.")
	case Refused:
		out.Linef("\nThe server would refuse this.")
	case Undecided:
		out.Linef("\nThe server cannot say yet: %s.", r.Reason)
	}
	return nil
}

// groupByNamespace returns one line for each distinct change, with the namespaces in which it happens.
func groupByNamespace[T any](items []T, describe func(T) (change, namespace string)) []string {
	var order []string
	namespaces := map[string][]string{}
	for _, item := range items {
		change, namespace := describe(item)
		if namespaces[change] == nil {
			order = append(order, change)
		}
		namespaces[change] = append(namespaces[change], namespace)
	}
	return cmdutil.Map(order, func(change string) string { return change + " in " + strings.Join(namespaces[change], ", ") })
}

func accessLines(accesses []Access) []string {
	return groupByNamespace(accesses, func(a Access) (string, string) {
		if a.RoleChanges {
			return a.Subject + " by a change to the rules of " + a.Role, a.Namespace
		}
		return a.Subject + " as " + a.Role, a.Namespace
	})
}

func (r Result) objectLines(actions ...propagate.Action) []string {
	objects := slices.DeleteFunc(slices.Clone(r.Objects), func(o ObjectChange) bool { return !slices.Contains(actions, o.Action) })
	return groupByNamespace(objects, func(o ObjectChange) (string, string) {
		return fmt.Sprintf("%s/%s (from %s)", o.Kind, o.Name, o.From), o.Namespace
	})
}

func metadataLine(change MetadataChange) string {
	text := func(value *string) string {
		if value == nil {
			return "(none)"
		}
		return fmt.Sprintf("%q", *value)
	}
	return fmt.Sprintf("%s on %s: %s -> %s", change.Key, change.Namespace, text(change.From), text(change.To))
}
