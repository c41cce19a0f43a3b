package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/espalier-k8s/espalier/test/cluster"
)

// WritesSince lists the manager's writes after the first so many, apart from those of Flush's ConfigMaps.
func WritesSince(t testing.TB, c *cluster.Cluster, since int) []cluster.Write {
	t.Helper()
	writes, err := c.ManagerWrites()
	Must(t, err)
	return slices.DeleteFunc(writes[since:], func(write cluster.Write) bool { return strings.HasPrefix(write.Name, markerPrefix+"-") })
}

// NothingDeleted fails the test if any of WritesSince is a deletion.
func NothingDeleted(t testing.TB, c *cluster.Cluster, since int) {
	t.Helper()
	for _, write := range WritesSince(t, c, since) {
		if strings.HasPrefix(write.Verb, "delete") {
			t.Errorf("the manager deleted something: %s", write)
		}
	}
}
