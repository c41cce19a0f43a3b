package v1alpha2

import "cmp"

// AnnotationInheritedValues on a namespace tells those who may not read its ancestors what they cannot see from its labels and
// annotations: which inherited values are only defaults, and which lie behind its own. The manager bases no decision on it.
const AnnotationInheritedValues = "hnc.x-k8s.io/inherited-values"

// MetaKVP is one label or annotation.
type MetaKVP struct {
	// Key is the label's or annotation's name.
	Key string `json:"key"`
	// Value is what it is set to.
	Value string `json:"value"`
	// Mode says where the value applies. With Enforced, or no mode, it applies to this namespace and its descendants,
	// whatever they declare. With Default, a descendant can declare its own value. With Local, it applies to this namespace only.
	Mode MetaMode `json:"mode,omitempty"`
}

// EffectiveMode reads an omitted Mode as Enforced.
func (e MetaKVP) EffectiveMode() MetaMode { return cmp.Or(e.Mode, MetaEnforced) }

// MetaMode says where a managed label or annotation holds.
//
// +kubebuilder:validation:Enum=Enforced;Default;Local
type MetaMode string

// Modes of managed labels and annotations.
const (
	MetaEnforced MetaMode = "Enforced"
	MetaDefault  MetaMode = "Default"
	MetaLocal    MetaMode = "Local"
)
