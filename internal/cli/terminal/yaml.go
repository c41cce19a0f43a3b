package terminal

import (
	"encoding/json"

	"sigs.k8s.io/yaml"
)

// YAML marshals a value by its JSON tags, whatever characters its strings hold.
func YAML(value any) ([]byte, error) {
	text, err := JSONForYAML(value)
	if err != nil {
		return nil, err
	}
	return yaml.JSONToYAML(text)
}

// JSONForYAML returns JSON that a YAML parser reads faithfully. JSON leaves DEL, the C1 controls and a few
// others raw, which YAML refuses, or takes for a line break.
func JSONForYAML(value any) ([]byte, error) {
	text, err := json.Marshal(value)
	return []byte(escape(string(text), func(r rune) bool { return r >= 0x7f && r <= 0xffff })), err
}
