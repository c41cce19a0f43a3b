package addon

import (
	"encoding/base64"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// Template is one object of an add-on, before its variables are expanded for a namespace.
type Template struct {
	Kind schema.GroupVersionKind
	// Path is the part of the spec that it comes from.
	Path *field.Path

	addon string
	// id is set on the entries of spec.objects, and changes with the spec.
	id     string
	source fields
	// generated is set on the objects made from spec.rules and spec.home, in which variables are not expanded.
	generated bool
	// overwrite is set if the manifest asks to displace a namespace's own object.
	overwrite bool
	// prerendered is set if the object is the same in every namespace.
	prerendered *propagate.Want
}

func (t *Template) is(kind propagate.Kind) bool { return t.Kind.GroupKind() == kind.GroupKind() }

// Name returns the object's name, with its variables not expanded.
func (t *Template) Name() string { return (&unstructured.Unstructured{Object: t.source}).GetName() }

// nameWith returns the name that Render gives the object.
func (t *Template) nameWith(variables Variables) string {
	if t.generated {
		return t.Name()
	}
	return variables.Expand(t.Name())
}

// Equal reports whether both come from the same manifest.
func (t *Template) Equal(other *Template) bool { return reflect.DeepEqual(t.source, other.source) }

// Render returns the object as it is placed, without a namespace. The caller owns it.
func (t *Template) Render(variables Variables) *unstructured.Unstructured {
	body := &unstructured.Unstructured{Object: t.source}
	if t.generated {
		body = body.DeepCopy()
	} else {
		body.Object, _ = variables.expandAll(t.source).(fields)
	}
	body.SetLabels(labels.Merge(labels.Set{api.LabelAddon: t.addon}, body.GetLabels()))
	// Apply the API server's defaults. Otherwise an immutable field would seem to differ, and the object be replaced endlessly.
	switch {
	case t.is(propagate.Secrets()):
		defaultSecret(body.Object)
	case t.is(propagate.RoleBindings()):
		defaultBinding(body.Object)
	}
	return body
}

// want returns the object to place. Its body may be shared. The caller sets its Kind, which needs discovery.
func (t *Template) want(variables Variables) propagate.Want {
	if t.prerendered != nil {
		return *t.prerendered
	}
	// The rollout orders Roles and RoleBindings by what they grant, and Supplied needs their kind to find that.
	kind := propagate.RoleBindings()
	if t.is(propagate.Roles()) {
		kind = propagate.Roles()
	} else if !t.is(kind) {
		kind = propagate.Kind{}
	}
	want := propagate.Supplied(kind, t.Render(variables))
	want.Overwrite, want.Template = t.overwrite, t.id
	return want
}

func (t *Template) prerender() *Template {
	t.prerendered = new(t.want(Variables{}))
	return t
}

func defaultSecret(secret fields) {
	setDefault(secret, "type", string(corev1.SecretTypeOpaque))
	plain, _, err := unstructured.NestedStringMap(secret, "stringData")
	data, isMap := secret["data"].(fields)
	// Leave malformed data as it is, so that the API server reports it.
	if err != nil || len(plain) == 0 || !isMap && secret["data"] != nil {
		return
	}
	if data == nil {
		data = fields{}
	}
	for key, text := range plain {
		data[key] = base64.StdEncoding.EncodeToString([]byte(text))
	}
	secret["data"] = data
	delete(secret, "stringData")
}

func defaultBinding(binding fields) {
	if role, ok := binding["roleRef"].(fields); ok {
		setDefault(role, "apiGroup", rbacv1.GroupName)
	}
	subjects, _ := binding["subjects"].([]any)
	for _, item := range subjects {
		if subject, ok := item.(fields); ok && subject["kind"] != rbacv1.ServiceAccountKind {
			setDefault(subject, "apiGroup", rbacv1.GroupName)
		}
	}
}

func setDefault(object fields, key, text string) {
	if object[key] == nil || object[key] == "" {
		object[key] = text
	}
}

// compileObjects returns the path of each valid entry, by the object that it places.
func (a *Addon) compileObjects() map[objectID]*field.Path {
	first := map[objectID]*field.Path{}
	for i, raw := range a.Spec.Objects {
		path := field.NewPath("spec", "objects").Index(i)
		template, problems := a.parse(path, raw.Raw)
		if len(problems) > 0 {
			a.Problems = append(a.Problems, problems...)
			continue
		}
		// Leave all variables but $(HOME) as they are, so that only names that are equal everywhere count as duplicates.
		name := template.Render(Variables{Namespace: "$(NAMESPACE)", Root: "$(ROOT)", Home: a.HomeName()}).GetName()
		key := objectID{template.Kind.GroupKind(), name}
		if earlier, taken := first[key]; taken {
			a.Problems = append(a.Problems, duplicate(path.Child("metadata", "name"), key, earlier))
			continue
		}
		first[key] = path
		a.inTargets = append(a.inTargets, template)
	}
	return first
}

func duplicate(path *field.Path, object objectID, earlier *field.Path) *field.Error {
	return field.Invalid(path, object.name, fmt.Sprintf("a duplicate of the %s at %s; keep one of them", object.kind.Kind, earlier))
}

func (a *Addon) parse(path *field.Path, raw []byte) (*Template, field.ErrorList) {
	t := &Template{Path: path, addon: a.Name, id: fmt.Sprintf("%s/%d/%s", a.UID, a.Generation, path)}
	if err := json.Unmarshal(raw, &t.source); err != nil || t.source == nil {
		return nil, field.ErrorList{field.TypeInvalid(path, field.OmitValueType{}, "must be a manifest, with apiVersion, kind and metadata.name")}
	}
	var problems field.ErrorList
	for _, keys := range [][]string{{"apiVersion"}, {"kind"}, {"metadata", "name"}} {
		if text, _, _ := unstructured.NestedString(t.source, keys...); text == "" {
			problems = append(problems, field.Required(path.Child(keys[0], keys[1:]...), "give it, as a string"))
		}
	}
	if len(problems) > 0 {
		return nil, problems
	}
	body := unstructured.Unstructured{Object: t.source}
	if t.Kind = body.GroupVersionKind(); t.Kind.Version == "" {
		return nil, field.ErrorList{field.Invalid(path.Child("apiVersion"), body.GetAPIVersion(), "must be a version or group/version, such as v1 or apps/v1")}
	}
	delete(t.source, "status")
	var err error
	if t.overwrite, err = propagate.ParseOverwrite(t.Kind.GroupKind(), body.GetAnnotations()); err != nil {
		return nil, field.ErrorList{field.Invalid(path.Child("metadata", "annotations"), field.OmitValueType{}, err.Error())}
	}
	metadata, _ := t.source["metadata"].(fields)
	if problems = trimMetadata(path.Child("metadata"), metadata); len(problems) > 0 {
		return nil, problems
	}
	unstructured.RemoveNestedField(t.source, "metadata", "annotations", api.AnnotationOverwrite)
	// Admission checks rights before variables are expanded, and a key could expand to "rules" in some namespace.
	if (t.is(propagate.Roles()) || t.is(propagate.RoleBindings())) && hasVariableKey(t.source) {
		return nil, field.ErrorList{field.Forbidden(path, "a Role or RoleBinding takes no variable in the name of a field; spell it out")}
	}
	// Encode it again before searching it, because the raw JSON may have "$(" escaped.
	text, _ := json.Marshal(t.source)
	if a.Spec.Home == nil && usesHome(string(text)) {
		return nil, field.ErrorList{missingHome(path)}
	}
	if problems = checkMetadata(path.Child("metadata"), t.Render(a.sampleVariables())); len(problems) > 0 {
		return nil, problems
	}
	if !strings.Contains(string(text), variablePrefix) {
		t.prerender()
	}
	return t, nil
}

// trimMetadata drops the fields that the API server sets, so that an exported manifest can be used. It reports unsupported fields.
func trimMetadata(path *field.Path, metadata fields) (problems field.ErrorList) {
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		switch key {
		case "name":
		case "labels", "annotations":
			problems = append(problems, checkStrings(path.Child(key), metadata[key], key == "annotations")...)
		case "namespace":
			if namespace := metadata[key]; namespace != nil && namespace != "" && namespace != "$(NAMESPACE)" {
				problems = append(problems, field.Invalid(path.Child(key), namespace, "the object is placed in each target; leave the namespace out"))
			}
			delete(metadata, key)
		case "uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink":
			delete(metadata, key)
		default:
			problems = append(problems, field.Forbidden(path.Child(key), "an add-on sets only name, labels and annotations; leave it out"))
		}
	}
	return problems
}

func checkStrings(path *field.Path, section any, annotations bool) (problems field.ErrorList) {
	entries, isMap := section.(fields)
	if !isMap && section != nil {
		return field.ErrorList{field.TypeInvalid(path, field.OmitValueType{}, "must be a map of strings")}
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if _, isString := entries[key].(string); !isString {
			problems = append(problems, field.TypeInvalid(path.Key(key), entries[key], "must be a string; put it in quotes"))
		}
		if tree.OwnKey(key) && key != api.AnnotationOverwrite && (!annotations || key != api.AnnotationImagePullSecret) {
			problems = append(problems, field.Forbidden(path.Key(key), "the key is Espalier's own; leave it out"))
		}
	}
	return problems
}

func checkMetadata(path *field.Path, body *unstructured.Unstructured) field.ErrorList {
	problems := slices.Concat(
		metavalidation.ValidateLabels(body.GetLabels(), path.Child("labels")),
		apivalidation.ValidateAnnotations(body.GetAnnotations(), path.Child("annotations")),
		invalid(path.Child("name"), body.GetName(), content.IsPathSegmentName(body.GetName())),
	)
	if err := propagate.CheckPullSecret(body.GroupVersionKind().GroupKind(), body); err != nil {
		problems = append(problems, field.Forbidden(path.Child("annotations").Key(api.AnnotationImagePullSecret), err.Error()))
	}
	if strings.HasPrefix(body.GetName(), accessPrefix) {
		problems = append(problems, field.Invalid(path.Child("name"), body.GetName(), "names that start with "+accessPrefix+" are kept for the rules of add-ons; choose another"))
	}
	return problems
}
