package main

import (
	"regexp"
	"strings"
)

// page is a Markdown document.
type page struct{ blocks []string }

func (p *page) String() string { return strings.Join(p.blocks, "\n\n") + "\n" }

// block adds Markdown as it is.
func (p *page) block(markdown string) { p.blocks = append(p.blocks, markdown) }

// table adds nothing if there are no rows. Cells are Markdown.
func (p *page) table(header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	lines := []string{tableRow(header), strings.Repeat("|---", len(header)) + "|"}
	for _, row := range rows {
		lines = append(lines, tableRow(row))
	}
	p.block(strings.Join(lines, "\n"))
}

func tableRow(cells []string) string {
	escaped := make([]string, len(cells))
	for i, cell := range cells {
		escaped[i] = strings.ReplaceAll(cell, "|", `\|`)
	}
	return "| " + strings.Join(escaped, " | ") + " |"
}

// prose turns a comment or a help text into one line of Markdown that shows the same characters.
func prose(text string) string {
	spanOrMarkup := regexp.MustCompile("`[^`]+`|[\\\\*_<$[`]")
	return spanOrMarkup.ReplaceAllStringFunc(strings.Join(strings.Fields(text), " "), func(match string) string {
		if len(match) > 1 {
			return match
		}
		return `\` + match
	})
}

// code sets the words that are not empty in a fixed font, with commas between.
func code(words ...string) string {
	var spans []string
	for _, word := range words {
		if word != "" {
			spans = append(spans, "`"+word+"`")
		}
	}
	return strings.Join(spans, ", ")
}
