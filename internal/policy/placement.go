package policy

import (
	"cmp"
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
	_, err := namePattern(expand(rules.NamePattern, longest, longest))
	if err == nil && strings.Contains(expand(rules.NamePattern, "", ""), "$(") {
		// An unknown variable compiles as "$" followed by a group, and then matches no name.
		return fmt.Errorf("only $(ROOT) and $(PARENT) are replaced in %q", rules.NamePattern)
	}
	return cmp.Or(MisspeltVariable(rules.NamePattern, "ROOT", "PARENT"), err)
}

// MisspeltVariable finds one of these variables in the spelling of a shell or a template, or in small letters.
func MisspeltVariable(text string, names ...string) error {
	for _, name := range names {
		spellings := regexp.MustCompile(strings.ReplaceAll(`\$\{(?i:NAME)\}|\$NAME\b|\{\{ *\.?NAME *\}\}|\$\((?i:NAME)\)`, "NAME", name))
		for _, found := range spellings.FindAllString(text, -1) {
			if found != "$("+name+")" {
				return fmt.Errorf("%s is not replaced; write $(%s)", found, name)
			}
		}
	}
	return nil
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
		return nil, fmt.Errorf("it comes to more than %d steps once its repetitions are written out; use * or + in place of large counts", api.MaxPatternSteps)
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

func expand(pattern, root, parent string) string {
	return strings.NewReplacer("$(ROOT)", regexp.QuoteMeta(root), "$(PARENT)", regexp.QuoteMeta(parent)).Replace(pattern)
}

// CheckPlacement returns the first rule on names or depth that the namespace or a descendant breaks.
// The graph must show the creation or move as done. cluster holds the HNCConfiguration's rules, and may be nil.
func CheckPlacement(settings tree.Settings, graph tree.Graph, name string, cluster *api.SubnamespaceRules) error {
	moved := settings.Trace(graph, name)
	compiled := patterns{}
	for _, member := range tree.Subtree(graph, name) {
		lineage := settings.Trace(graph, member)
		if lineage.Depth() > api.MaxDepth {
			return fmt.Errorf("%q would be %d levels below its root, and the limit on depth is %d; choose a parent nearer the root",
				member, lineage.Depth(), api.MaxDepth)
		}
		if lineage.Self().SubnamespaceOf() == "" || lineage.Depth() == 0 {
			continue
		}
		if err := compiled.check(lineage, cluster, lineage.Depth(), "in the HNCConfiguration"); err != nil {
			return err
		}
		for i, ancestor := range slices.Backward(lineage.Ancestors()) {
			rules := ancestor.Spec().Subnamespaces
			// Skip rules that are set inside the moved subtree, because the move does not change their result.
			if rules == nil || moved.Distance(ancestor.Name) < 1 {
				continue
			}
			if err := compiled.check(lineage, rules, i+1, fmt.Sprintf("in the HierarchyConfiguration of %q", ancestor.Name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// patterns caches compiled expressions, so that a large subtree compiles each only once.
type patterns map[string]*regexp.Regexp

func (p patterns) check(lineage tree.Lineage, rules *api.SubnamespaceRules, levels int, where string) error {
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
	if rules.NamePattern == "" {
		return nil
	}
	expanded := expand(rules.NamePattern, lineage.Root().Name, lineage.Self().Parent())
	if p[expanded] == nil {
		re, err := namePattern(expanded)
		if err != nil {
			return fmt.Errorf("namePattern %q %s does not compile, so no name passes until it is corrected: %w", rules.NamePattern, where, err)
		}
		p[expanded] = re
	}
	if !p[expanded].MatchString(name) {
		return fmt.Errorf("the name %q breaks namePattern %q %s; the whole name must match %q", name, rules.NamePattern, where, expanded)
	}
	return nil
}
