package terminal

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/printers"
)

// Inline escapes the characters that could control the terminal, start a new line or change the text's direction.
func Inline(text string) string {
	return escape(text, func(r rune) bool {
		return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
	})
}

// block escapes control characters other than newline and tab. Its escapes are also valid in a JSON string.
func block(text string) string {
	return escape(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' })
}

func escape(text string, unsafe func(rune) bool) string {
	var safe strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&safe, `\x%02x`, text[0])
		case !unsafe(r):
			safe.WriteString(text[:size])
		case r == '\n':
			safe.WriteString(`\n`)
		default:
			fmt.Fprintf(&safe, `\u%04x`, r)
		}
		text = text[size:]
	}
	return safe.String()
}

// WriteYAML writes a value by its JSON tags, whatever characters its strings hold.
func (s *Stream) WriteYAML(value any) error {
	text, err := JSONForYAML(value)
	if err != nil {
		return err
	}
	return (&printers.YAMLPrinter{}).PrintObj(&runtime.Unknown{Raw: text}, s)
}

// JSONForYAML returns JSON that a YAML parser reads faithfully. JSON leaves DEL, the C1 controls and a few
// others raw, which YAML refuses, or takes for a line break.
func JSONForYAML(value any) ([]byte, error) {
	text, err := json.Marshal(value)
	return []byte(escape(string(text), func(r rune) bool { return r >= 0x7f && r <= 0xffff })), err
}
