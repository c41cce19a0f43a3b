package installation

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
)

func TestFlagsAreReadAsTheManagerReadsThem(t *testing.T) {
	type given = map[string][]string
	args := func(line string) corev1.Container { return corev1.Container{Args: strings.Fields(line)} }
	for name, test := range map[string]struct {
		container corev1.Container
		want      Flags
	}{
		"one or two dashes, joined or apart": {args("-a=1 --a 2 -a 3 --a=x=y"), Flags{Given: given{"a": {"1", "2", "3", "x=y"}}}},
		"a switch takes no next word": {
			args("--enable-hrq false --a=1"), Flags{Given: given{"enable-hrq": {"true"}}, Ignored: []string{"false", "--a=1"}},
		},
		"a fork's switch":           {args("--new --a=1 --last"), Flags{Given: given{"new": {"true"}, "a": {"1"}, "last": {"true"}}}},
		"two dashes end the flags":  {args("--a= -- --b=1"), Flags{Given: given{"a": {""}}, Ignored: []string{"--", "--b=1"}}},
		"the command's flags count": {corev1.Container{Command: []string{"/manager", "--a=1"}, Args: []string{"--a=2"}}, Flags{Given: given{"a": {"1", "2"}}}},
		"variables are expanded": {
			corev1.Container{Args: []string{"--a=$(A)", "--a=$$(A)", "--a=$(B)"}, Env: []corev1.EnvVar{{Name: "A", Value: "old"}, {Name: "A", Value: "new"}}},
			Flags{Given: given{"a": {"new", "$(A)", "$(B)"}}},
		},
		"a variable from elsewhere is noticed": {
			corev1.Container{Args: []string{"--a=$(A)"}, Env: []corev1.EnvVar{{Name: "A", ValueFrom: &corev1.EnvVarSource{}}}},
			Flags{Given: given{"a": {"$(A)"}}, Unresolved: []string{"--a=$(A)"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(test.want, readFlags(test.container), cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}
