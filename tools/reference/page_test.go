package main

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestHelpTextStaysTextInATable(t *testing.T) {
	var p page
	p.table([]string{"Name", "Meaning"}, [][]string{
		{code("a|b"), prose("Globs like *-tls,\n  <name> or $(ROOT)")},
		{code(""), prose("Keeps `*_x` and a lone `")},
	})
	want := "| Name | Meaning |\n|---|---|\n" +
		"| `a\\|b` | Globs like \\*-tls, \\<name> or \\$(ROOT) |\n" +
		"|  | Keeps `*_x` and a lone \\` |\n"
	if diff := cmp.Diff(want, p.String()); diff != "" {
		t.Error(diff)
	}
}
