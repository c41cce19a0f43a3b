package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/espalier-k8s/espalier/test/cluster"
)

// Writes lists all the manager's writes, oldest first.
func Writes(t testing.TB, c *cluster.Cluster) []cluster.Write {
	t.Helper()
	writes, err := c.ManagerWrites()
	Must(t, err)
	return writes
}

// WritesSince lists the Writes after the first so many, apart from those of Flush's ConfigMaps.
func WritesSince(t testing.TB, c *cluster.Cluster, since int) []cluster.Write {
	t.Helper()
	return slices.DeleteFunc(Writes(t, c)[since:], func(write cluster.Write) bool { return strings.HasPrefix(write.Name, markerPrefix+"-") })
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
