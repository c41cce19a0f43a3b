package addon

import (
	"maps"
	"slices"
	"strings"

	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// fields is a decoded JSON object.
type fields = map[string]any

// Variables are what $(NAMESPACE), $(ROOT), $(ROOT+N) and $(HOME) stand for.
type Variables struct {
	Namespace, Root, Home string
	// NameAtLevel gives $(ROOT+N). If it is nil, those variables stay as they are.
	NameAtLevel func(level int) string
}

// VariablesIn returns the add-on's variables in one namespace.
func (a *Addon) VariablesIn(lineage tree.Lineage) Variables {
	return Variables{Namespace: lineage.Self().Name, Root: lineage.Root().Name, Home: a.HomeName(), NameAtLevel: lineage.NameAtLevel}
}

// sampleVariables uses the shortest names, so that a value that is too long with them is too long in every namespace.
func (a *Addon) sampleVariables() Variables {
	return Variables{Namespace: "n", Root: "r", Home: a.HomeName(), NameAtLevel: func(int) string { return "l" }}
}

const variablePrefix = "$("

// Expand replaces the variables in one pass. Any other $(...) stays as it is.
func (v Variables) Expand(text string) string {
	if !strings.Contains(text, variablePrefix) {
		return text
	}
	pairs := []string{"$" + variablePrefix, variablePrefix, "$(NAMESPACE)", v.Namespace, "$(ROOT)", v.Root, "$(HOME)", v.Home}
	if v.NameAtLevel != nil {
		pairs = append(pairs, policy.LevelReplacements(text, v.NameAtLevel)...)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// expandAll returns an expanded copy of decoded JSON. Expanding after decoding keeps a name such as 123 a string.
func (v Variables) expandAll(decoded any) any {
	switch typed := decoded.(type) {
	case string:
		return v.Expand(typed)
	case []any:
		expanded := make([]any, len(typed))
		for i, item := range typed {
			expanded[i] = v.expandAll(item)
		}
		return expanded
	case fields:
		expanded := make(fields, len(typed))
		// Sort the keys, so that the result is stable when two expand to the same key.
		for _, key := range slices.Sorted(maps.Keys(typed)) {
			expanded[v.Expand(key)] = v.expandAll(typed[key])
		}
		return expanded
	}
	return decoded
}

func usesHome(text string) bool {
	return Variables{Home: "a"}.Expand(text) != Variables{}.Expand(text)
}

// hasVariableKey reports whether a field outside metadata has a variable in its name.
func hasVariableKey(decoded any) bool {
	switch typed := decoded.(type) {
	case []any:
		return slices.ContainsFunc(typed, hasVariableKey)
	case fields:
		for key, inner := range typed {
			if key != "metadata" && (strings.Contains(key, variablePrefix) || hasVariableKey(inner)) {
				return true
			}
		}
	}
	return false
}
