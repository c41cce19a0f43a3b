package terminal

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Inline makes text safe to show within a line: it can neither drive the terminal, start a line
// of its own, nor reorder its neighbours.
func Inline(text string) string {
	return escape(text, func(r rune) bool {
		return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
	})
}

// block leaves the layout alone. Its escapes mean the same inside a JSON string.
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
