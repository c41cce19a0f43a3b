package propagation

import (
	"time"

	"golang.org/x/time/rate"
	"k8s.io/utils/lru"

	"github.com/espalier-k8s/espalier/internal/work"
)

// editsAtFullSpeed is how many edits in a row are copied in the bulk lane. A source earns one more each second.
const editsAtFullSpeed = 10

// pace slows the copying of sources that change so often that following them would overload the API server.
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

// lane returns the lane in which a source's edits are copied.
func (p pace) lane(source string) work.Lane {
	// Require two tokens. With one, a source that never rests would get a full-speed fan-out every second.
	if allowance := p.allowance(source); allowance != nil && allowance.Tokens() < 2 {
		return work.Retry
	}
	return work.Bulk
}

func (p pace) allowance(source string) *rate.Limiter {
	cached, _ := p.allowances.Get(source)
	allowance, _ := cached.(*rate.Limiter)
	return allowance
}
