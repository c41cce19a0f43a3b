package main

import (
	"strings"
	"testing"

	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestDemoPlaysToTheEnd(t *testing.T) {
	var out strings.Builder
	if err := run([]string{"demo"}, &out); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	e2e.Must(t, e2e.Contains(out.String(), "alice$ kubectl hns list\nNAME ", "make cluster", "stopped and removed"))
}
