package propagation

import (
	"testing"
	"time"
)

func TestGrantsSettleOnlyAfterAWait(t *testing.T) {
	var s settling
	now := time.Unix(1, 0)
	for _, turn := range []struct {
		name            string
		after           time.Duration
		waited, waiting bool
		want            time.Duration
	}{
		{name: "no wait"},
		{name: "waiting", waited: true, waiting: true},
		{name: "the wait has ended", after: time.Minute, want: settleTime},
		{name: "an early turn", after: settleTime / 2, want: settleTime / 2},
		{name: "settled", after: settleTime / 2},
		{name: "a wait within one turn", waited: true, want: settleTime},
		{name: "settled again", after: time.Minute},
	} {
		now = now.Add(turn.after)
		if got := s.left(now, turn.waited, turn.waiting); got != turn.want {
			t.Errorf("%s: %v left, want %v", turn.name, got, turn.want)
		}
	}
	if s != (settling{}) {
		t.Errorf("%+v is still remembered", s)
	}
}
