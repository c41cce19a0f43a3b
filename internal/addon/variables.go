package addon

import (
	"maps"
	"slices"
	"strings"

	"github.com/espalier-k8s/espalier/internal/tree"
)

// An object of an arbitrary kind is decoded JSON.
type (
	value  = any
	fields = map[string]value
)

// Variables are what $(NAMESPACE), $(ROOT) and $(HOME) stand for.
type Variables struct {
	Namespace, Root, Home string
}

// VariablesIn are the add-on's variables in one namespace.
func (a *Addon) VariablesIn(lineage tree.Lineage) Variables {
	return Variables{Namespace: lineage.Self().Name, Root: lineage.Root().Name, Home: a.HomeName()}
}

// sampleVariables are as short as names get, so that what is invalid with them is invalid everywhere.
func (a *Addon) sampleVariables() Variables {
	return Variables{Namespace: "n", Root: "r", Home: a.HomeName()}
}

const opening = "$("

// Expand replaces the variables in one pass. Any other $(...) stays as it is.
func (v Variables) Expand(text string) string {
	if !strings.Contains(text, opening) {
		return text
	}
	return strings.NewReplacer("$"+opening, opening, "$(NAMESPACE)", v.Namespace, "$(ROOT)", v.Root, "$(HOME)", v.Home).Replace(text)
}

// expandAll copies a decoded value. Working on parsed strings keeps a name such as 123 a string.
func (v Variables) expandAll(decoded value) value {
	switch typed := decoded.(type) {
	case string:
		return v.Expand(typed)
	case []value:
		expanded := make([]value, len(typed))
		for i, item := range typed {
			expanded[i] = v.expandAll(item)
		}
		return expanded
	case fields:
		expanded := make(fields, len(typed))
		// In order, so that of two keys that become one the same always wins.
		for _, key := range slices.Sorted(maps.Keys(typed)) {
			expanded[v.Expand(key)] = v.expandAll(typed[key])
		}
		return expanded
	}
	return decoded
}

func namesHome(text string) bool {
	return Variables{Home: "a"}.Expand(text) != Variables{}.Expand(text)
}

// hasVariableKey looks everywhere but in metadata.
func hasVariableKey(decoded value) bool {
	switch typed := decoded.(type) {
	case []value:
		return slices.ContainsFunc(typed, hasVariableKey)
	case fields:
		for key, inner := range typed {
			if key != "metadata" && (strings.Contains(key, opening) || hasVariableKey(inner)) {
				return true
			}
		}
	}
	return false
}
