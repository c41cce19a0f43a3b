package chartaddons

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	serializer "k8s.io/apimachinery/pkg/runtime/serializer/json"
	"k8s.io/apimachinery/pkg/util/json"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

const dataKey = "addons.json"

// readSpecs returns each add-on's spec by name, not yet decoded. Only a literal {} means that there are none.
func readSpecs(source *corev1.ConfigMap) (specs map[string]any, err error) {
	if err = json.Unmarshal([]byte(source.Data[dataKey]), &specs); err == nil && specs == nil {
		err = errors.New("it is null")
	}
	if err != nil {
		return nil, fmt.Errorf("%s in the ConfigMap %s is not a JSON object, so the chart's Addons stay as they are: %w", dataKey, ConfigMapName, err)
	}
	return specs, nil
}

// decodeSpec refuses an unknown field, since a misspelt exclude would widen the targets.
func decodeSpec(values any) (api.AddonSpec, error) {
	if _, isMap := values.(map[string]any); !isMap {
		return api.AddonSpec{}, errors.New("it is not a map")
	}
	text, err := json.Marshal(map[string]any{"spec": withoutNulls(values)})
	if err != nil {
		return api.AddonSpec{}, err
	}
	var a api.Addon
	strict := serializer.NewSerializerWithOptions(serializer.DefaultMetaFactory, nil, runtime.NewScheme(), serializer.SerializerOptions{Strict: true})
	if _, _, err := strict.Decode(text, nil, &a); err != nil {
		return api.AddonSpec{}, err
	}
	if home := a.Spec.Home; home != nil {
		home.Create = new(home.IsCreated())
	}
	return a.Spec, nil
}

// sameSpec compares the objects of two specs as JSON, since the API server orders their keys in its own way.
func sameSpec(a, b api.AddonSpec) bool {
	sameObjects := slices.EqualFunc(a.Objects, b.Objects, func(x, y runtime.RawExtension) bool {
		var first, second any
		return cmp.Or(json.Unmarshal(x.Raw, &first), json.Unmarshal(y.Raw, &second)) == nil && reflect.DeepEqual(first, second)
	})
	a.Objects, b.Objects = nil, nil
	return sameObjects && equality.Semantic.DeepEqual(a, b)
}

// withoutNulls removes the keys whose value is null, as Helm and a merge patch do. It changes its argument.
func withoutNulls(value any) any {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, func(_ string, item any) bool { return withoutNulls(item) == nil })
	case []any:
		for _, item := range value {
			withoutNulls(item)
		}
	}
	return value
}
