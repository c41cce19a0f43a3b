// Package terminal writes for people. Text that passes through it cannot control their terminal.
package terminal

import (
	"fmt"
	"io"
	"reflect"
	"sync"
	"time"

	"k8s.io/cli-runtime/pkg/printers"
)

// Console is a pair of streams that share a screen with a progress line. It is safe for concurrent use.
type Console struct {
	Out, Err *Stream

	mu sync.Mutex
	// screen is where progress is drawn; nil when that is no terminal.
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

// Progress shows what is going on, on a terminal only and once it has taken a while, until done is called.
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

// Linef writes a line. Only the format can lay it out: strings and errors among the arguments are made Inline.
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
