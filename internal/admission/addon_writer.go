package admission

import (
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/addon"
)

// maxReviews bounds the access reviews for one Addon.
const maxReviews = 2000

// writer refuses an Addon that would do what its writer may not, unless the writer has the verb escalate.
func (c addonChange) writer(f Facts) Verdict {
	needs := c.proposed.Needs(f)
	if len(needs) == 0 {
		return nil
	}
	var reads Reads
	for _, need := range needs {
		if need.ClusterRole != "" {
			reads.Rights = slices.AppendSeq(reads.Rights, need.Rights())
		}
	}
	return Verdict{afterReading(reads, func(f Facts) Verdict { return bindings(f, needs, reads.Rights) }).unless(
		Right{Verb: "escalate", Group: api.Group, Version: "*", Resource: api.ResourceAddons, Name: c.proposed.Name},
		Right{Verb: "escalate", Group: rbacv1.GroupName, Version: "*", Resource: "roles"},
	)}
}

// bindings follows RBAC: a writer who may not bind a ClusterRole can still grant it by holding all its rules.
func bindings(f Facts, needs []addon.Need, binds []Right) Verdict {
	var unbindable []string
	for i, bind := range binds {
		if !f.Rights[i] {
			unbindable = append(unbindable, bind.Name)
		}
	}
	return Verdict{afterReading(Reads{ClusterRoles: unbindable}, func(f Facts) Verdict {
		var remaining []addon.Need
		for _, need := range needs {
			switch i := slices.Index(unbindable, need.ClusterRole); {
			case need.ClusterRole == "" || i >= 0 && f.ClusterRoles[i] == nil:
				remaining = append(remaining, need)
			case i >= 0:
				for _, rule := range f.ClusterRoles[i].Rules {
					remaining = append(remaining, addon.Need{Path: need.Path, Rule: rule})
				}
			}
		}
		return heldRights(remaining)
	})}
}

// heldRights requires every single right in the needs, and asks about each only once.
func heldRights(needs []addon.Need) Verdict {
	var rights []Right
	paths, count := map[Right]*field.Path{}, 0
	for _, need := range needs {
		for right := range need.Rights() {
			if count++; count > maxReviews {
				return Verdict{forbidden(api.RefusalEscalation, "the Addon grants or uses more than %d single rights, too many to check one by one; "+
					"split it, or ask someone who has the verb escalate on addons.%s", maxReviews, api.Group)}
			}
			if paths[right] == nil {
				paths[right], rights = need.Path, append(rights, right)
			}
		}
	}
	return Verdict{afterReading(Reads{Rights: rights}, func(f Facts) Verdict {
		var lacking []string
		for i, right := range rights {
			if !f.Rights[i] {
				lacking = append(lacking, fmt.Sprintf("%s (%s)", addon.DescribeRight(right), paths[right]))
			}
		}
		return Verdict{when(len(lacking) > 0, forbidden(api.RefusalEscalation, "user %q cannot write an Addon that grants or uses rights that the user does not hold: %s; "+
			"ask someone who holds them, or who has the verb escalate on addons.%s", f.User, abridge(lacking), api.Group))}
	})}
}
