package policy

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

// levelPrefix starts $(ROOT+N), which stands for the namespace N levels below the root on the way to a namespace.
// Only the tree decides its value, so changing that takes a move, to which an admin above that level must agree.
const levelPrefix = "$(ROOT+"

// LevelReplacements returns the arguments for strings.NewReplacer that replace each $(ROOT+N) in text with nameAt(N).
func LevelReplacements(text string, nameAt func(level int) string) (pairs []string) {
	seen := [api.MaxDepth + 1]bool{}
	for _, rest, found := strings.Cut(text, levelPrefix); found; _, rest, found = strings.Cut(rest, levelPrefix) {
		if level, valid := parseLevel(rest); valid && !seen[level] {
			seen[level] = true
			pairs = append(pairs, levelPrefix+strconv.Itoa(level)+")", nameAt(level))
		}
	}
	return pairs
}

// parseLevel reads the "N)" at the start of text. Each level has one spelling, with no sign and no leading zero.
func parseLevel(text string) (level int, valid bool) {
	digits, _, closed := strings.Cut(text[:min(len(text), len("100)"))], ")")
	level, err := strconv.Atoi(digits)
	return level, closed && err == nil && level >= 1 && level <= api.MaxDepth && digits == strconv.Itoa(level)
}

// MisspeltVariable finds one of these variables in the spelling of a shell or a template, or in small letters.
// It also finds an attempt at $(ROOT+N).
func MisspeltVariable(text string, names ...string) error {
	for _, name := range names {
		spellings := regexp.MustCompile(strings.ReplaceAll(`\$\{(?i:NAME)\}|\$NAME\b|\{\{ *\.?NAME *\}\}|\$\((?i:NAME)\)`, "NAME", name))
		for _, found := range spellings.FindAllString(text, -1) {
			if found != "$("+name+")" {
				return fmt.Errorf("%s is not replaced; write $(%s)", found, name)
			}
		}
	}
	return misspeltLevel(text)
}

func misspeltLevel(text string) error {
	attempts := regexp.MustCompile(`\$[({](?i:ROOT) *(\+ *\w*|[-_:.]? *\d+) *[)}]|\$\((TEAM|LEVEL[-_:]?\d+)\)`)
	for _, found := range attempts.FindAllString(text, -1) {
		rest, isLevel := strings.CutPrefix(found, levelPrefix)
		if _, valid := parseLevel(rest); !isLevel || !valid {
			return fmt.Errorf("%s is not replaced; write $(ROOT+1) for the namespace one level below the root, or another level up to %d", found, api.MaxDepth)
		}
	}
	return nil
}
