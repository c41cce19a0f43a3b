package policy

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// Entries are the managed labels and annotations of one spec.
type Entries struct {
	Labels      []api.MetaKVP
	Annotations []api.MetaKVP
}

// Equal reports whether both have the same entries in the same order.
func (e Entries) Equal(other Entries) bool {
	return slices.Equal(e.Labels, other.Labels) && slices.Equal(e.Annotations, other.Annotations)
}

// CheckEntries validates only the entries that are new, so that a bad one that is already stored blocks no other edit.
func CheckEntries(settings tree.Settings, before, after Entries) field.ErrorList {
	labelsPath, annotationsPath := field.NewPath("spec", "labels"), field.NewPath("spec", "annotations")
	problems := checkList(labelsPath, "--managed-namespace-label", settings.Labels, before.Labels, after.Labels, tree.CheckLabelValue)
	problems = append(problems, checkList(annotationsPath, "--managed-namespace-annotation", settings.Annotations,
		before.Annotations, after.Annotations, func(api.MetaKVP) []string { return nil })...)
	if size := totalSize(after.Annotations); size > api.MaxManagedAnnotationBytes && size > totalSize(before.Annotations) {
		problems = append(problems, field.TooLong(annotationsPath, "", api.MaxManagedAnnotationBytes))
	}
	return problems
}

func checkList(path *field.Path, flag string, patterns tree.KeyPatterns, before, after []api.MetaKVP, checkValue func(api.MetaKVP) []string) field.ErrorList {
	if len(after) > api.MaxManagedEntries && len(after) > len(before) {
		return field.ErrorList{field.TooMany(path, len(after), api.MaxManagedEntries)}
	}
	var problems field.ErrorList
	for _, entry := range after {
		if slices.Contains(before, entry) {
			continue
		}
		if causes := validation.IsQualifiedName(entry.Key); len(causes) > 0 {
			problems = append(problems, field.Invalid(path, entry.Key, strings.Join(causes, "; ")))
		} else if !patterns.Cover(entry.Key) {
			problems = append(problems, field.Invalid(path, entry.Key,
				fmt.Sprintf("not a managed key; use one that a %s pattern of the manager covers, or ask an operator to add one", flag)))
		}
		if slices.ContainsFunc(after, func(other api.MetaKVP) bool {
			return other.Key == entry.Key && other.EffectiveMode() != entry.EffectiveMode()
		}) {
			problems = append(problems, field.Invalid(path.Key(entry.Key).Child("mode"), string(entry.EffectiveMode()),
				"the key is listed again with another mode, but a key can have only one mode in a namespace; remove one of the entries"))
		}
		if causes := checkValue(entry); len(causes) > 0 {
			problems = append(problems, field.Invalid(path.Key(entry.Key), entry.Value, strings.Join(causes, "; ")))
		}
	}
	return problems
}

func totalSize(entries []api.MetaKVP) (size int) {
	for _, entry := range entries {
		size += len(entry.Key) + len(entry.Value)
	}
	return size
}
