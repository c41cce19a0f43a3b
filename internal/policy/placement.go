package policy

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// CheckPattern returns why a namePattern does not compile, or nil.
func CheckPattern(rules *api.SubnamespaceRules) error {
	if rules == nil {
		return nil
	}
	longest := strings.Repeat("x", validation.DNS1123LabelMaxLength)
	expanded := expand(rules.NamePattern, longest, func(int) string { return longest })
	_, err := namePattern(expanded)
	if err == nil && strings.Contains(expanded, "$(") {
		// An unknown variable compiles as "$" followed by a group, and then matches no name.
		return cmp.Or(misspeltLevel(rules.NamePattern), fmt.Errorf("only $(ROOT) and $(PARENT), and levels such as $(ROOT+1), are replaced in %q", rules.NamePattern))
	}
	return cmp.Or(MisspeltVariable(rules.NamePattern, "ROOT", "PARENT"), err)
}

// PatternProblems returns the condition for a namePattern that does not compile. effect starts its message.
func PatternProblems(rules *api.SubnamespaceRules, effect string) []tree.Problem {
	if err := CheckPattern(rules); err != nil {
		return []tree.Problem{{Type: api.ConditionBadConfiguration, Reason: api.ReasonIllegalNamePattern, Message: effect + " until namePattern is corrected: " + err.Error()}}
	}
	return nil
}

// namePattern compiles a tenant's pattern. It measures it first, because "a{1000}" costs as much to compile as a thousand letters.
func namePattern(pattern string) (*regexp.Regexp, error) {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, err
	}
	if steps(parsed) > api.MaxPatternSteps {
		return nil, fmt.Errorf("the pattern is too large: it has more than %d steps once its repetitions are written out; use * or + in place of large counts", api.MaxPatternSteps)
	}
	return wholeMatch(pattern)
}

// steps estimates the size of a compiled expression. The parser refuses nested counts whose product passes 1000.
func steps(re *syntax.Regexp) int {
	// A class such as \pL holds hundreds of ranges.
	count := 1 + len(re.Rune)/8
	if re.Op == syntax.OpLiteral {
		count = len(re.Rune)
	}
	for _, inner := range re.Sub {
		count += steps(inner)
	}
	if re.Op == syntax.OpRepeat {
		count *= max(re.Min, re.Max, 1)
	}
	return count
}

// expand replaces a pattern's variables. nameAt gives the name at each level, and 0 is the root's.
func expand(pattern, parent string, nameAt func(level int) string) string {
	quotedAt := func(level int) string { return regexp.QuoteMeta(nameAt(level)) }
	pairs := append(LevelReplacements(pattern, quotedAt), "$(ROOT)", quotedAt(0), "$(PARENT)", regexp.QuoteMeta(parent))
	return strings.NewReplacer(pairs...).Replace(pattern)
}

// NameError says that a name breaks a namePattern. Names cannot change, so an operator may move a namespace all the same.
type NameError struct{ error }

// IsNameError reports whether CheckPlacement found no fault but a name.
func IsNameError(err error) bool {
	_, is := errors.AsType[NameError](err)
	return is
}

// CheckPlacement returns the first rule on depth that the namespace or a descendant breaks, or else a NameError.
// The graph must show the creation or move as done. cluster holds the HNCConfiguration's rules, and may be nil.
func CheckPlacement(settings tree.Settings, graph tree.Graph, name string, cluster *api.SubnamespaceRules) error {
	moved := settings.Trace(graph, name)
	c := placementCheck{compiled: map[string]*regexp.Regexp{}}
	for _, member := range tree.Subtree(graph, name) {
		lineage := settings.Trace(graph, member)
		if lineage.Depth() > api.MaxDepth {
			return fmt.Errorf("%q would be %d levels below its root, and the limit on depth is %d; choose a parent nearer the root",
				member, lineage.Depth(), api.MaxDepth)
		}
		if lineage.Self().SubnamespaceOf() == "" || lineage.Depth() == 0 {
			continue
		}
		if err := c.check(lineage, cluster, lineage.Depth(), "in the HNCConfiguration"); err != nil {
			return err
		}
		for i, ancestor := range slices.Backward(lineage.Ancestors()) {
			rules := ancestor.Spec().Subnamespaces
			// Skip rules that are set inside the moved subtree. They move with it, and whoever may move it may edit them.
			if rules == nil || moved.Distance(ancestor.Name) < 1 {
				continue
			}
			if err := c.check(lineage, rules, i+1, fmt.Sprintf("in the HierarchyConfiguration of %q", ancestor.Name)); err != nil {
				return err
			}
		}
	}
	return c.badName
}

type placementCheck struct {
	// compiled caches the expressions, so that a large subtree compiles each only once.
	compiled map[string]*regexp.Regexp
	badName  error
}

// check returns a fault of depth, and keeps the first fault of a name.
func (c *placementCheck) check(lineage tree.Lineage, rules *api.SubnamespaceRules, levels int, where string) error {
	if rules == nil {
		return nil
	}
	name := lineage.Self().Name
	if limit := rules.MaxDepth; limit != nil && levels > int(*limit) {
		top := lineage.Nodes[levels].Name
		remedy := fmt.Sprintf("choose a parent at most %d levels below %q", *limit-1, top)
		switch *limit {
		case 0:
			remedy = "no subnamespace may be there until that rule is changed"
		case 1:
			remedy = fmt.Sprintf("only direct children of %q would pass", top)
		}
		return fmt.Errorf("subnamespace %q would be %d levels below %q, but maxDepth is %d %s; %s", name, levels, top, *limit, where, remedy)
	}
	if rules.NamePattern != "" && c.badName == nil {
		c.badName = c.checkName(lineage, rules.NamePattern, where)
	}
	return nil
}

func (c *placementCheck) checkName(lineage tree.Lineage, pattern, where string) error {
	// Take the levels from the parent. Otherwise $(ROOT+1) could stand for the very name that is being checked.
	expanded := expand(pattern, lineage.Self().Parent(), lineage.Above(1).NameAtLevel)
	if c.compiled[expanded] == nil {
		re, err := namePattern(expanded)
		if err != nil {
			return NameError{fmt.Errorf("namePattern %q %s does not compile, so no name passes until it is corrected: %w", pattern, where, err)}
		}
		c.compiled[expanded] = re
	}
	if name := lineage.Self().Name; !c.compiled[expanded].MatchString(name) {
		return NameError{fmt.Errorf("the name %q breaks namePattern %q %s; the whole name must match %q", name, pattern, where, expanded)}
	}
	return nil
}
