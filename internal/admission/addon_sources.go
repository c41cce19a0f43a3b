package admission

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/addon"
)

// sources validates spec.copyFromHome. The writer must be allowed to read each source. The verb escalate does not
// waive that, because the home can be an excluded namespace, where no add-on can grant a right.
func (c addonChange) sources() Step {
	var rights, lists Reads
	home := c.proposed.HomeName()
	for _, entry := range c.proposed.Copies {
		rights.Rights = append(rights.Rights, Right{Verb: "get", Version: "*", Resource: entry.Kind.Resource, Namespace: home, Name: entry.Name})
		lists.list(entry.Kind, home)
	}
	return when(len(c.proposed.Copies) > 0, afterReading(rights, func(f Facts) Verdict {
		var lacking []string
		for i, entry := range c.proposed.Copies {
			if !f.Rights[i] {
				lacking = append(lacking, fmt.Sprintf("%s (%s)", addon.DescribeRight(rights.Rights[i]), entry.Path))
			}
		}
		return Verdict{
			when(len(lacking) > 0, forbidden(api.RefusalEscalation, "user %q cannot write an Addon that copies what the user may not read: %s; "+
				"ask someone who holds those rights", f.User, abridge(lacking))),
			afterReading(lists, c.sourceProblems),
		}
	}))
}

// sourceProblems refuses a new entry whose source is never copied. A source that is missing, or was named before, draws a warning.
func (c addonChange) sourceProblems(f Facts) (v Verdict) {
	var problems field.ErrorList
	for _, entry := range c.proposed.Copies {
		namedBefore := c.old.HomeName() == c.proposed.HomeName() &&
			slices.ContainsFunc(c.old.Copies, func(old addon.Copy) bool { return old.Kind == entry.Kind && old.Name == entry.Name })
		switch problem := c.proposed.SourceProblem(entry, f.Object(entry.Kind, c.proposed.HomeName(), entry.Name)); {
		case problem == nil:
		case problem.Reason == api.ReasonSourceMissing || namedBefore:
			v = append(v, warning("%s: %s", entry.Path, problem.Message))
		default:
			problems = append(problems, field.Forbidden(entry.Path, problem.Message))
		}
	}
	return append(v, invalid("Addon", c.proposed.Name, problems))
}
