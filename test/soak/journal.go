package soak

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// clock is the form of times in the soak's logs. They are in UTC, like those of the audit log.
const clock = "15:04:05.000"

// journal records what was done to the cluster.
type journal struct {
	mu    sync.Mutex
	lines []string
	// sent and stored count requests, by operation.
	sent, stored map[string]int
	faults       map[string]int
	// overQuota counts the requests that a hierarchical quota refused.
	overQuota int
	// ends counts how lifetimes ended: by expiry, or at an obstacle that was still there at a rest.
	ends map[string]int
}

func newJournal() *journal {
	return &journal{sent: map[string]int{}, stored: map[string]int{}, faults: map[string]int{}, ends: map[string]int{}}
}

func (j *journal) note(text string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.add(text)
}

func (j *journal) add(text string) {
	j.lines = append(j.lines, time.Now().UTC().Format(clock)+" "+text)
}

func (j *journal) request(operation string, a attempt, stored bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	outcome := "not stored"
	j.sent[operation]++
	if stored {
		outcome = "stored"
		j.stored[operation]++
	}
	if a.answer != nil {
		outcome += fmt.Sprintf(" (%.300s)", a.answer)
		if strings.Contains(a.answer.Error(), "exceeded hierarchical quota") {
			j.overQuota++
		}
	}
	j.add(fmt.Sprintf("#%s %s: %s: %s", a.stamp, operation, a.request, outcome))
}

func (j *journal) fault(name string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.faults[name]++
	j.add("FAULT " + name)
}

func (j *journal) end(name, outcome string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.ends[outcome]++
	j.add(name + " " + outcome)
}

func (j *journal) String() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return strings.Join(j.lines, "\n") + "\n"
}

func (j *journal) summary() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	var text strings.Builder
	for _, operation := range slices.Sorted(maps.Keys(j.sent)) {
		fmt.Fprintf(&text, "%6d requests, %6d stored: %s\n", j.sent[operation], j.stored[operation], operation)
	}
	if j.overQuota > 0 {
		fmt.Fprintf(&text, "%6d refused by a hierarchical quota\n", j.overQuota)
	}
	for _, outcome := range slices.Sorted(maps.Keys(j.ends)) {
		fmt.Fprintf(&text, "%6d times an anchor %s\n", j.ends[outcome], outcome)
	}
	for _, name := range slices.Sorted(maps.Keys(j.faults)) {
		fmt.Fprintf(&text, "%6d times: %s\n", j.faults[name], name)
	}
	return text.String()
}

// checkProgress fails a run in which the promises held only because little was admitted.
func (j *journal) checkProgress() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	// Any of the operations can be refused rightly, but not so many times in a row.
	const fairTrial = 50
	stored := 0
	for operation, sent := range j.sent {
		stored += j.stored[operation]
		if sent >= fairTrial && j.stored[operation] == 0 && operation != trespassing && operation != pruning {
			return fmt.Errorf("none of %d requests to %s was stored", sent, operation)
		}
	}
	if stored < fairTrial {
		return fmt.Errorf("only %d requests were stored", stored)
	}
	return nil
}
