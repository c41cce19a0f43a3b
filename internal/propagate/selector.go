package propagate

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/validation"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// Selectors are a source's parsed annotations. If it has several, a namespace must match them all.
type Selectors struct {
	Select     labels.Selector
	TreeSelect []TreeTerm
	None       bool
	All        bool
}

// TreeTerm is one item of a treeSelect.
type TreeTerm struct {
	Namespace string
	Negated   bool
}

func selectorKeys() []string {
	return []string{api.AnnotationSelect, api.AnnotationTreeSelect, api.AnnotationNone, api.AnnotationAll}
}

// ParseSelectors reads the four selector annotations. An empty one counts as absent.
func ParseSelectors(annotations map[string]string) (Selectors, error) {
	var selectors Selectors
	for _, key := range selectorKeys() {
		if err := selectors.parse(key, annotations[key]); err != nil {
			return Selectors{}, err
		}
	}
	return selectors, nil
}

// SameSelectorText reports whether two sets of annotations have the same selectors, as they are written.
func SameSelectorText(a, b map[string]string) bool {
	return !slices.ContainsFunc(selectorKeys(), func(key string) bool { return a[key] != b[key] })
}

// checkSize bounds what every replica keeps in memory for a source.
func checkSize(objectLabels, annotations map[string]string) error {
	for _, key := range selectorKeys() {
		if text := annotations[key]; len(text) > api.MaxSelectorBytes || strings.Count(text, ",") >= api.MaxSelectorItems {
			return fmt.Errorf("annotation %s can have at most %d items and %d KiB; label the namespaces, and select that label", key, api.MaxSelectorItems, api.MaxSelectorBytes>>10)
		}
	}
	size := 0
	for key, text := range objectLabels {
		size += len(key) + len(text)
	}
	if size > api.MaxMetadataBytes || len(objectLabels) > api.MaxSourceLabels {
		return fmt.Errorf("an object that propagates can have at most %d labels, of %d KiB together; move some into annotations", api.MaxSourceLabels, api.MaxMetadataBytes>>10)
	}
	return nil
}

// selectorBytes estimates the memory that the parsed selectors take. Their text counts twice, because an error quotes it twice.
func selectorBytes(annotations map[string]string) (size int) {
	for _, key := range selectorKeys() {
		for item := range strings.FieldsFuncSeq(annotations[key], func(r rune) bool { return r == ',' }) {
			size += tree.EntryBytes(item, item)
		}
	}
	return size
}

// ParseOverwrite reads the annotation that lets an object displace a namespace's own.
func ParseOverwrite(kind schema.GroupKind, annotations map[string]string) (bool, error) {
	text := annotations[api.AnnotationOverwrite]
	if text == "" {
		return false, nil
	}
	on, err := parseSwitch(text)
	if on && !slices.ContainsFunc(PolicyKinds(), func(policy Kind) bool { return policy.GroupKind() == kind }) {
		err = fmt.Errorf("a %s may hold data, and is never overwritten; leave the annotation out", kind.Kind)
	}
	if err != nil {
		return false, fmt.Errorf("annotation %s: %.64q is invalid: %w", api.AnnotationOverwrite, text, err)
	}
	return on, nil
}

func (s *Selectors) parse(key, value string) (err error) {
	switch {
	case value == "":
	case key == api.AnnotationSelect:
		s.Select, err = parseSelect(value)
	case key == api.AnnotationTreeSelect:
		s.TreeSelect, err = parseTreeSelect(value)
	case key == api.AnnotationNone:
		s.None, err = parseSwitch(value)
	case key == api.AnnotationAll:
		s.All, err = parseSwitch(value)
	}
	if err != nil {
		return fmt.Errorf("annotation %s: %q is invalid: %w", key, value, err)
	}
	return nil
}

func parseSelect(value string) (labels.Selector, error) {
	requirements, err := labels.ParseToRequirements(value)
	if err != nil {
		return nil, fmt.Errorf("write a label selector such as \"env in (dev,test)\": %w", err)
	}
	for _, requirement := range requirements {
		if slices.Contains([]selection.Operator{selection.NotEquals, selection.LessThan, selection.GreaterThan}, requirement.Operator()) {
			return nil, errors.New("!=, < and > are not supported; use notin (...) or in (...)")
		}
	}
	return labels.NewSelector().Add(requirements...), nil
}

func parseTreeSelect(value string) ([]TreeTerm, error) {
	var terms []TreeTerm
	positive := false
	for item := range strings.SplitSeq(value, ",") {
		name, negated := strings.CutPrefix(strings.TrimSpace(item), "!")
		if len(validation.IsDNS1123Label(name)) > 0 {
			return nil, fmt.Errorf("%q is not a namespace name; write a list such as \"shop, !shop-legacy\"", name)
		}
		if positive && !negated {
			return nil, errors.New("only one namespace may be named without \"!\", since every item must hold")
		}
		positive = positive || !negated
		terms = append(terms, TreeTerm{Namespace: name, Negated: negated})
	}
	return terms, nil
}

func parseSwitch(value string) (bool, error) {
	on, err := strconv.ParseBool(value)
	if err != nil {
		return false, errors.New("write \"true\" or \"false\"")
	}
	return on, nil
}

// OptIn reports whether the source asks to propagate, as AllowPropagate requires.
func (s Selectors) OptIn() bool { return s.Select != nil || len(s.TreeSelect) > 0 || s.All }

// Namespaces lists the namespaces that the selectors name, directly or by a tree label.
func (s Selectors) Namespaces() (names []string) {
	for _, term := range s.TreeSelect {
		names = append(names, term.Namespace)
	}
	for _, requirement := range s.requirements() {
		if name, found := strings.CutSuffix(requirement.Key(), api.LabelTreeDepthSuffix); found {
			names = append(names, name)
		} else if requirement.Key() == corev1.LabelMetadataName {
			names = append(names, requirement.ValuesUnsorted()...)
		}
	}
	return names
}

// BareKeys lists the label keys of which select asks only whether they are there.
func (s Selectors) BareKeys() (keys []string) {
	for _, requirement := range s.requirements() {
		if len(requirement.ValuesUnsorted()) == 0 {
			keys = append(keys, requirement.Key())
		}
	}
	return keys
}

func (s Selectors) requirements() labels.Requirements {
	if s.Select == nil {
		return nil
	}
	requirements, _ := s.Select.Requirements()
	return requirements
}

// refusedBy names the annotation that keeps the source from a namespace, or "".
func (s Selectors) refusedBy(to *Destination) string {
	if s.None {
		return api.AnnotationNone
	}
	if s.Select != nil && !s.Select.Matches(to.Labels()) {
		return api.AnnotationSelect
	}
	for _, term := range s.TreeSelect {
		if to.Labels().Has(api.TreeLabel(term.Namespace)) == term.Negated {
			return api.AnnotationTreeSelect
		}
	}
	return ""
}

// CheckSelectors validates the selector annotations that a write adds or changes.
func CheckSelectors(before, after map[string]string) error {
	var inUse []string
	changed := false
	for _, key := range slices.Sorted(maps.Keys(after)) {
		previous, existed := before[key]
		fresh := !existed || previous != after[key]
		if !slices.Contains(selectorKeys(), key) {
			if fresh && looksLikeSelector(key) && key != api.AnnotationOverwrite {
				return fmt.Errorf("annotation %s is not a selector; use one of %s", key, strings.Join(selectorKeys(), ", "))
			}
			continue
		}
		if after[key] == "" {
			if fresh && (key == api.AnnotationSelect || key == api.AnnotationTreeSelect) {
				return fmt.Errorf("annotation %s is empty, so the object would go everywhere; YAML reads an unquoted !name as empty, so quote the value, or remove the annotation", key)
			}
			continue
		}
		inUse = append(inUse, key)
		if fresh {
			changed = true
			if err := new(Selectors).parse(key, after[key]); err != nil {
				return err
			}
		}
	}
	if changed && len(inUse) > 1 {
		return fmt.Errorf("an object cannot have more than one selector; keep one of %s", strings.Join(inUse, ", "))
	}
	return nil
}

// ResemblesSelector reports whether a key has the name of a selector, under any prefix that mentions HNC.
func ResemblesSelector(key string) bool {
	prefix, name, _ := strings.Cut(key, "/")
	return strings.Contains(prefix, "hnc.") && slices.ContainsFunc(append(selectorKeys(), api.AnnotationOverwrite), func(known string) bool {
		return strings.EqualFold(path.Base(known), name)
	})
}

// looksLikeSelector matches the prefix <one word>.hnc.x-k8s.io, so that a misspelt selector is caught.
func looksLikeSelector(key string) bool {
	prefix, _, _ := strings.Cut(key, "/")
	_, domain, _ := strings.Cut(prefix, ".")
	return domain == api.Group
}
