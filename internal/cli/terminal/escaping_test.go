package terminal

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestTextCannotDriveTheTerminal(t *testing.T) {
	type named string
	for want, write := range map[string]func(*Stream){
		`a\u001b[2J\u000d\nb\u0009\u202e` + "\n":  func(s *Stream) { s.Linef("%s", "a\x1b[2J\r\nb\t\u202e") },
		`\n \ne 3 naïve 木` + "\n":                 func(s *Stream) { s.Linef("%s %v %d %s", named("\n"), errors.New("\ne"), 3, "naïve 木") },
		"a\n\tb" + `\u009b\u007f\x9b`:             func(s *Stream) { _, _ = s.Write([]byte("a\n\tb\u009b\x7f\x9b")) },
		"A          B\n" + `x\u0009y   \n` + "\n": func(s *Stream) { _ = s.Table("A", "B").Row("x\ty", "\n").Flush() },
	} {
		var got strings.Builder
		if write(NewConsole(&got, &got).Out); got.String() != want {
			t.Errorf("got %q, want %q", &got, want)
		}
	}
}

func TestProgressShowsOnlyOnATerminalAndGivesWay(t *testing.T) {
	for onTerminal, want := range map[bool]string{
		false: "result\n",
		true:  "Waiting... 0s\r\x1b[Kresult\nWaiting... 1s\r\x1b[K",
	} {
		synctest.Test(t, func(t *testing.T) {
			var screen strings.Builder
			console := NewConsole(&screen, &screen)
			if onTerminal {
				console.screen = &screen
			}
			console.Progress("Quick")()
			done := console.Progress("Waiting")
			time.Sleep(600 * time.Millisecond) // The clock is synctest's.
			console.Out.Linef("result")
			time.Sleep(600 * time.Millisecond)
			done()
			if screen.String() != want {
				t.Errorf("got %q, want %q", &screen, want)
			}
		})
	}
}
