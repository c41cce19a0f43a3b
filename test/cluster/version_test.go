package cluster

import (
	"strings"
	"testing"
)

func TestVersionChoosesTheSource(t *testing.T) {
	for _, tc := range []struct {
		wanted     string
		micromamba bool
		want       release
	}{
		{"", true, release{"1.34.3", true}},
		{"", false, release{"1.37.2", false}},
		{"1.30", true, release{"1.30.3", true}},
		{"1.30", false, release{"1.30.3", false}},
		{" v1.34.3 ", true, release{"1.34.3", true}},
		{"1.37", true, release{"1.37.2", false}},
		{"1.36.8", true, release{"1.36.8", false}},
	} {
		if got, err := chooseRelease(tc.wanted, tc.micromamba); err != nil || got != tc.want {
			t.Errorf("%q with micromamba %t: got %v, %v; want %v", tc.wanted, tc.micromamba, got, err, tc.want)
		}
	}
}

func TestUnusableVersionIsRefused(t *testing.T) {
	for _, wanted := range []string{"latest", "1.29.4", "1.35", "1.34.3/../x"} {
		if _, err := chooseRelease(wanted, true); err == nil || !strings.Contains(err.Error(), "K8S_VERSION="+wanted) {
			t.Errorf("%q: got %v", wanted, err)
		}
	}
}
