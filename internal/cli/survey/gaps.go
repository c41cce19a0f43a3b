package survey

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Gaps records what the caller was forbidden to read. The zero value is empty. It is safe for concurrent use.
type Gaps struct {
	mu     sync.Mutex
	hidden map[string]map[string]bool // by resource, then by namespace
}

// Add records that a resource could not be read in a namespace.
func (g *Gaps) Add(resource, namespace string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.hidden == nil {
		g.hidden = map[string]map[string]bool{}
	}
	if g.hidden[resource] == nil {
		g.hidden[resource] = map[string]bool{}
	}
	g.hidden[resource][namespace] = true
}

// Has reports whether that was recorded.
func (g *Gaps) Has(resource, namespace string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.hidden[resource][namespace]
}

// Describe gives a phrase for each set of namespaces that hide the same resources, such as "roles, secrets in org".
func (g *Gaps) Describe() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	resourcesIn := map[string][]string{}
	for _, resource := range slices.Sorted(maps.Keys(g.hidden)) {
		for namespace := range g.hidden[resource] {
			resourcesIn[namespace] = append(resourcesIn[namespace], resource)
		}
	}
	hiding := map[string][]string{}
	for _, namespace := range slices.Sorted(maps.Keys(resourcesIn)) {
		resources := strings.Join(resourcesIn[namespace], ", ")
		hiding[resources] = append(hiding[resources], namespace)
	}
	var phrases []string
	for _, resources := range slices.Sorted(maps.Keys(hiding)) {
		phrases = append(phrases, fmt.Sprintf("%s in %s", resources, strings.Join(hiding[resources], ", ")))
	}
	return phrases
}
