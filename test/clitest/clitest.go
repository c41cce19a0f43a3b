// Package clitest has helpers for the unit tests of the plugin's commands.
package clitest

import (
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
)

// RequireText fails the test unless a report prints exactly this text.
func RequireText(t *testing.T, result cmdutil.Report, want string) {
	t.Helper()
	var got strings.Builder
	if err := result.WriteText(terminal.NewConsole(&got, io.Discard).Out); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
