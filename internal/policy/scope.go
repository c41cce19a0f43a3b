// Package policy decides who may move or delete what, which names and depths are allowed,
// and which namespaces are managed.
package policy

import (
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// Compile turns the manager's flags into tree settings.
func Compile(flags api.ManagerSettings) (tree.Settings, error) {
	var (
		settings tree.Settings
		err      error
	)
	chosen := scope{excluded: flags.ExcludedNamespaces}
	if chosen.include, err = optionalPattern("--included-namespace-regex", flags.IncludedNamespaceRegex); err != nil {
		return settings, err
	}
	if chosen.exclude, err = optionalPattern("--excluded-namespace-regex", flags.ExcludedNamespaceRegex); err != nil {
		return settings, err
	}
	if chosen.selector, err = labels.Parse(flags.NamespaceSelector); err != nil {
		return settings, fmt.Errorf("--namespace-selector=%q is not a label selector such as team=shop: %w", flags.NamespaceSelector, err)
	}
	settings.Scope = chosen
	if settings.Labels, err = keyPatterns("--managed-namespace-label", flags.ManagedNamespaceLabels); err != nil {
		return settings, err
	}
	settings.Annotations, err = keyPatterns("--managed-namespace-annotation", flags.ManagedNamespaceAnnotations)
	return settings, err
}

type scope struct {
	excluded         []string
	include, exclude *regexp.Regexp
	selector         labels.Selector
}

func (s scope) AdmitsName(name string) bool {
	return !slices.Contains(s.excluded, name) &&
		(s.include == nil || s.include.MatchString(name)) &&
		(s.exclude == nil || !s.exclude.MatchString(name)) &&
		len(validation.IsDNS1123Label(name)) == 0
}

func (s scope) Selects(set map[string]string) bool { return s.selector.Matches(labels.Set(set)) }

// wholeMatch compiles a pattern that must match all of a string.
func wholeMatch(pattern string) (*regexp.Regexp, error) {
	// Compile it alone first, because "a)|(b" would compile inside the group and escape ^ and $.
	if _, err := regexp.Compile(pattern); err != nil {
		return nil, err
	}
	return regexp.Compile("^(?:" + pattern + ")$")
}

func flagPattern(flag, pattern string) (*regexp.Regexp, error) {
	re, err := wholeMatch(pattern)
	if err != nil {
		return nil, fmt.Errorf("%s=%q is not an RE2 expression: %w", flag, pattern, err)
	}
	return re, nil
}

func optionalPattern(flag, pattern string) (re *regexp.Regexp, err error) {
	if pattern != "" {
		re, err = flagPattern(flag, pattern)
	}
	return re, err
}

func keyPatterns(flag string, patterns []string) (tree.KeyPatterns, error) {
	var compiled tree.KeyPatterns
	for _, pattern := range patterns {
		re, err := flagPattern(flag, pattern)
		if err != nil {
			return nil, err
		}
		if re.MatchString(api.Group) {
			return nil, fmt.Errorf("%s=%q is too wide, since it matches %q; name a prefix of your own, such as example\\.com/.*", flag, pattern, api.Group)
		}
		compiled = append(compiled, re)
	}
	return compiled, nil
}
