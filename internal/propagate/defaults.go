package propagate

import (
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Defaults shows by one example what the API server makes of an add-on's object, such as the protocol that it gives a port.
type Defaults struct{ sent, stored fields }

// LearnDefaults takes a wanted object, and a stored one that is known to match it.
func (c Copier) LearnDefaults(kind Kind, wanted, actual *unstructured.Unstructured) Defaults {
	own, _ := c.WithoutForeignFields(kind, actual)
	return Defaults{sent: comparedFields(wanted), stored: comparedFields(own)}
}

// Digest returns the digest that another namespace's object from the same template has once it is stored.
func (d Defaults) Digest(wanted *unstructured.Unstructured) Digest {
	expected, _ := applyDefaults(comparedFields(wanted), d.sent, d.stored).(fields)
	return DigestOf(&unstructured.Unstructured{Object: expected})
}

// comparedFields returns what a digest covers.
func comparedFields(body *unstructured.Unstructured) fields {
	compared := &unstructured.Unstructured{Object: contentOf(body)}
	compared.SetLabels(body.GetLabels())
	compared.SetAnnotations(body.GetAnnotations())
	return compared.Object
}

// applyDefaults changes wanted in the way that sent became stored. A value in which wanted differs from sent always stays.
func applyDefaults(wanted, sent, stored value) value {
	if reflect.DeepEqual(wanted, sent) {
		return stored
	}
	switch wanted := wanted.(type) {
	case fields:
		sent, _ := sent.(fields)
		stored, _ := stored.(fields)
		result := fields{}
		for key := range sets.KeySet(wanted).Union(sets.KeySet(stored)) {
			storedValue, isStored := stored[key]
			if v := applyDefaults(wanted[key], sent[key], storedValue); v != nil || isStored && storedValue == nil {
				result[key] = v
			}
		}
		return result
	case []value:
		sent, _ := sent.([]value)
		stored, _ := stored.([]value)
		if len(sent) != len(wanted) || len(stored) != len(wanted) {
			return wanted
		}
		result := make([]value, len(wanted))
		for i := range wanted {
			result[i] = applyDefaults(wanted[i], sent[i], stored[i])
		}
		return result
	}
	return wanted
}
