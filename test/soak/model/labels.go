package model

import "cmp"

// LabelMode says where a declared label holds. The empty one means Enforced.
type LabelMode string

// Label modes.
const (
	Enforced LabelMode = "Enforced"
	Default  LabelMode = "Default"
	Local    LabelMode = "Local"
)

// Declaration is the value that a namespace gives a managed label.
type Declaration struct {
	Value string
	Mode  LabelMode `json:",omitempty"`
}

// Declarations are a namespace's managed labels, by key.
type Declarations map[string]Declaration

// managedLabels takes for each key the enforced value nearest the root, or else the nearest value that reaches the namespace.
func (w *World) managedLabels(name string) Labels {
	labels := Labels{}
	for _, step := range w.Path(name) {
		for key, declared := range w.Namespaces[step].Declared {
			_, found := labels[key]
			if cmp.Or(declared.Mode, Enforced) == Enforced || !found && (declared.Mode == Default || step == name) {
				labels[key] = declared.Value
			}
		}
	}
	return labels
}
