package propagation

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/espalier-k8s/espalier/internal/work"
)

func TestOnlyASourceThatKeepsChangingIsSlowed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newSources(nil)
		slowed := func(source string) bool { return p.lane(source) == work.Retry }
		clock := time.NewTicker(time.Second / 50)
		defer clock.Stop()
		for tick := range 500 {
			<-clock.C
			p.noteEdit("noisy")
			if tick < 5 || tick%100 == 0 {
				p.noteEdit("calm")
			}
			if slowed("calm") || slowed("untouched") || tick >= editsAtFullSpeed && !slowed("noisy") {
				t.Fatalf("at tick %d: calm %t, untouched %t, noisy %t", tick, slowed("calm"), slowed("untouched"), slowed("noisy"))
			}
		}
		if <-time.After(2 * time.Second); slowed("noisy") {
			t.Error("a source that has come to rest is still slowed")
		}
	})
}
