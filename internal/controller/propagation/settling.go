package propagation

import "time"

// settleTime lets the API server's own cache of quotas catch up with what the manager has seen. Nothing shows
// when it has, and its cache of RBAC, which is fed apart, could otherwise admit a tenant first.
const settleTime = 200 * time.Millisecond

// settling holds a namespace's grants back for a moment after they have had to wait.
type settling struct {
	owed  bool
	until time.Time
}

// left is how much longer they stay back, given whether they were waiting at the start and at the end of a turn.
func (s *settling) left(now time.Time, waited, waiting bool) time.Duration {
	switch {
	case waiting:
		*s = settling{owed: true}
		return 0
	case waited || s.owed:
		*s = settling{until: now.Add(settleTime)}
	case !now.Before(s.until):
		*s = settling{}
		return 0
	}
	return s.until.Sub(now)
}
