package propagation

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyASourceThatKeepsChangingIsRestless(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPace()
		clock := time.NewTicker(time.Second / 50)
		defer clock.Stop()
		for tick := range 500 {
			<-clock.C
			p.noteEdit("noisy")
			if tick < 5 || tick%100 == 0 {
				p.noteEdit("calm")
			}
			if p.restless("calm") || p.restless("untouched") || tick >= editsAtFullSpeed && !p.restless("noisy") {
				t.Fatalf("at tick %d: calm %t, untouched %t, noisy %t", tick, p.restless("calm"), p.restless("untouched"), p.restless("noisy"))
			}
		}
		if <-time.After(2 * time.Second); p.restless("noisy") {
			t.Error("a source that has come to rest is still restless")
		}
	})
}
