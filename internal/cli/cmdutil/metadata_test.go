package cmdutil

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

func TestModeFlags(t *testing.T) {
	for line, want := range map[string]string{
		"--label a=2 --label c=2":                              "[{a 2 Default} {b 1 } {c 2 }] [] 2",
		"--label-mode local --label a=1 --label c=2":           "[{a 1 Local} {b 1 } {c 2 Local}] [] 2",
		"--label a=1 --label-mode Enforced":                    "[{a 1 Enforced} {b 1 }] [] 1",
		"--label b=1 --label-mode Enforced":                    "[{a 1 Default} {b 1 }] [] 0",
		"--label b=2 --annotation a=1 --annotation-mode Local": "[{a 1 Default} {b 2 }] [{a 1 Local}] 2",
		"--label-mode Local --annotation a=1":                  "add --label KEY=VALUE",
		"--annotation-mode Local --annotation a-":              "add --annotation KEY=VALUE",
		"--label a=1 --label-mode Inherited":                   "use Enforced, Default or Local",
		"--label-mode Local --label-mode Default":              "run another command",
	} {
		var flags MetadataFlags
		cmd := &cobra.Command{}
		flags.AddFlags(cmd)
		err := cmd.ParseFlags(strings.Fields(line))
		if err == nil {
			err = cmd.PreRunE(cmd, nil)
		}
		got := fmt.Sprint(err)
		if err == nil {
			labels, annotations, log := []api.MetaKVP{{Key: "a", Value: "1", Mode: api.MetaDefault}, {Key: "b", Value: "1"}}, []api.MetaKVP{}, &EditLog{}
			flags.Apply(&labels, &annotations, "shop", log)
			got = fmt.Sprint(labels, annotations, log.Changes)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
