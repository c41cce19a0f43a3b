package terminal

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"k8s.io/cli-runtime/pkg/printers"
)

// Table lines up cells. Nothing is written before Flush.
type Table struct {
	writer interface {
		io.Writer
		Flush() error
	}
}

// Table starts a table in kubectl's style. Rows added after a Flush keep to the same columns.
func (s *Stream) Table(header ...string) *Table {
	return (&Table{printers.GetNewTabWriter(s)}).Row(header...)
}

// TightTable starts a table whose columns are one space apart.
func (s *Stream) TightTable(header ...string) *Table {
	return (&Table{tabwriter.NewWriter(s, 0, 0, 1, ' ', 0)}).Row(header...)
}

// Row adds a row.
func (t *Table) Row(cells ...string) *Table {
	safe := make([]string, len(cells))
	for i, cell := range cells {
		safe[i] = Inline(cell)
	}
	fmt.Fprintln(t.writer, strings.Join(safe, "\t"))
	return t
}

// Flush writes the rows so far.
func (t *Table) Flush() error { return t.writer.Flush() }
