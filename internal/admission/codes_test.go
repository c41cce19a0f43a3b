package admission_test

import (
	"os"
	"regexp"
	"testing"
)

func TestTheReferenceListsEveryReasonCode(t *testing.T) {
	find := func(path, pattern string) (codes []string) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(text, -1) {
			codes = append(codes, string(match[1]))
		}
		if len(codes) == 0 {
			t.Fatalf("%s has no reason code", path)
		}
		return codes
	}
	equal(t, find("../../docs/reference/refusals.md", "(?m)^\\| `(\\w+)` \\| [45]"), find("../../api/v1alpha2/refusals.go", `CauseType = "hnc.x-k8s.io/(\w+)"`))
}
