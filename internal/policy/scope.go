// Package policy decides who may move or delete what, which names and depths are allowed,
// and which namespaces are managed.
package policy

import (
	"cmp"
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
	include, errInclude := flagPattern("--included-namespace-regex", cmp.Or(flags.IncludedNamespaceRegex, ".*"))
	// An empty pattern matches only the empty name, and so excludes nothing.
	exclude, errExclude := flagPattern("--excluded-namespace-regex", flags.ExcludedNamespaceRegex)
	selector, errSelector := labels.Parse(flags.NamespaceSelector)
	if errSelector != nil {
		errSelector = fmt.Errorf("--namespace-selector=%q is not a label selector such as team=shop: %w", flags.NamespaceSelector, errSelector)
	}
	labelKeys, errLabels := keyPatterns("--managed-namespace-label", flags.ManagedNamespaceLabels)
	annotationKeys, errAnnotations := keyPatterns("--managed-namespace-annotation", flags.ManagedNamespaceAnnotations)
	return tree.Settings{Scope: scope{flags.ExcludedNamespaces, include, exclude, selector}, Labels: labelKeys, Annotations: annotationKeys},
		cmp.Or(errInclude, errExclude, errSelector, errLabels, errAnnotations)
}

type scope struct {
	excluded         []string
	include, exclude *regexp.Regexp
	selector         labels.Selector
}

func (s scope) AdmitsName(name string) bool {
	return !slices.Contains(s.excluded, name) && s.include.MatchString(name) && !s.exclude.MatchString(name) && len(validation.IsDNS1123Label(name)) == 0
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
