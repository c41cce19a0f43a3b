// Package terminal writes the plugin's output, and escapes control characters so that cluster data cannot control the terminal.
package terminal

import (
	"fmt"
	"io"
	"reflect"
	"sync"
	"time"

	"strings"
	"text/tabwriter"

	"k8s.io/cli-runtime/pkg/printers"
)

// Console holds stdout and stderr, and erases the progress line before either is written to. It is safe for concurrent use.
type Console struct {
	Out, Err *Stream

	mu sync.Mutex
	// screen is where progress is drawn. It is nil if stderr is not a terminal.
	screen io.Writer
	drawn  bool
}

// NewConsole wraps the process's streams.
func NewConsole(out, errOut io.Writer) *Console {
	c := &Console{}
	c.Out, c.Err = &Stream{console: c, raw: out}, &Stream{console: c, raw: errOut}
	if printers.IsTerminal(errOut) {
		c.screen = errOut
	}
	return c
}

// Warnf writes one line of warning to stderr.
func (c *Console) Warnf(format string, args ...any) { c.Err.Linef("Warning: "+format, args...) }

// Progress shows an activity and its elapsed time until done is called. It shows nothing for the first half second,
// or if stderr is not a terminal.
func (c *Console) Progress(activity string) (done func()) {
	if c.screen == nil {
		return func() {}
	}
	stop, start := make(chan struct{}), time.Now()
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for ticks := time.Tick(500 * time.Millisecond); ; {
			select {
			case <-ticks:
				c.show(fmt.Sprintf("%s... %s", Inline(activity), time.Since(start).Truncate(time.Second)))
			case <-stop:
				c.show("")
				return
			}
		}
	})
	return func() {
		close(stop)
		drawing.Wait()
	}
}

func (c *Console) show(line string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	_, _ = io.WriteString(c.screen, line)
	c.drawn = line != ""
}

func (c *Console) erase() {
	if c.drawn {
		_, _ = io.WriteString(c.screen, "\r\x1b[K")
		c.drawn = false
	}
}

// Stream is a writer that escapes every control character but newline and tab.
type Stream struct {
	console *Console
	raw     io.Writer
}

func (s *Stream) Write(p []byte) (int, error) {
	s.console.mu.Lock()
	defer s.console.mu.Unlock()
	s.console.erase()
	if _, err := io.WriteString(s.raw, block(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Linef writes one line. It escapes the strings and errors among the arguments, so only the format can break the line.
func (s *Stream) Linef(format string, args ...any) {
	safe := make([]any, len(args))
	for i, arg := range args {
		safe[i] = arg
		if _, isError := arg.(error); isError || reflect.ValueOf(arg).Kind() == reflect.String {
			safe[i] = Inline(fmt.Sprint(arg))
		}
	}
	fmt.Fprintf(s, format+"\n", safe...)
}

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
