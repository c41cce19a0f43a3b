package propagation

import (
	"time"

	"golang.org/x/time/rate"
	"k8s.io/utils/lru"
)

// editsAtFullSpeed is how many edits in a row a source gets before it counts as restless. It earns one back each second.
const editsAtFullSpeed = 10

// pace tells which sources change so often that copying them at full speed would only crowd the API server.
type pace struct{ allowances *lru.Cache }

func newPace() pace { return pace{lru.New(rememberedSources)} }

func (p pace) noteEdit(source string) {
	allowance := p.allowance(source)
	if allowance == nil {
		allowance = rate.NewLimiter(rate.Every(time.Second), editsAtFullSpeed)
		p.allowances.Add(source, allowance)
	}
	allowance.Allow()
}

func (p pace) restless(source string) bool {
	allowance := p.allowance(source)
	// Not 1, or each edit that is earned back would set off a sweep at full speed.
	return allowance != nil && allowance.Tokens() < 2
}

func (p pace) allowance(source string) *rate.Limiter {
	cached, _ := p.allowances.Get(source)
	allowance, _ := cached.(*rate.Limiter)
	return allowance
}
