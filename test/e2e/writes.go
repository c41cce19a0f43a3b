package e2e

import (
	"net/http"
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

// Stored keeps the writes that changed something. A request that the manager cancelled is logged as a timeout, and may have been
// stored all the same. It counts, unless the manager's next write in that namespace repeats it with success.
func Stored(writes []cluster.Write) (stored []cluster.Write) {
	for i, write := range writes {
		if write.Code == http.StatusGatewayTimeout {
			later := writes[i+1:]
			next := slices.IndexFunc(later, func(w cluster.Write) bool { return w.Namespace == write.Namespace })
			if next < 0 || later[next].Verb != write.Verb || later[next].Resource != write.Resource || later[next].Name != write.Name || later[next].Code >= http.StatusMultipleChoices {
				stored = append(stored, write)
			}
		} else if write.Code < http.StatusMultipleChoices {
			stored = append(stored, write)
		}
	}
	return stored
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
