package main

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

type schema = apiextensionsv1.JSONSchemaProps

// readCRDs reads the CRDs, which controller-gen has made from the types and their comments.
func readCRDs(dir fs.FS) ([]apiextensionsv1.CustomResourceDefinition, error) {
	names, err := fs.Glob(dir, "*.yaml")
	if err != nil {
		return nil, err
	}
	crds := make([]apiextensionsv1.CustomResourceDefinition, len(names))
	for i, name := range names {
		text, err := fs.ReadFile(dir, name)
		if err != nil {
			return nil, err
		}
		if err := yaml.Unmarshal(text, &crds[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return crds, nil
}

func writeAPI(p *page, dir fs.FS) error {
	crds, err := readCRDs(dir)
	p.block("# API")
	p.block("A required field is required only where the object that holds it is present.")
	for _, crd := range crds {
		for _, version := range crd.Spec.Versions {
			writeKind(p, &crd.Spec, version.Name, version.Schema.OpenAPIV3Schema)
		}
	}
	return err
}

func writeKind(p *page, crd *apiextensionsv1.CustomResourceDefinitionSpec, version string, root *schema) {
	p.block("## " + crd.Names.Kind)
	p.block(prose(root.Description))
	p.table([]string{"apiVersion", "Scope", "Names for kubectl"}, [][]string{
		{code(crd.Group + "/" + version), string(crd.Scope), code(append([]string{crd.Names.Plural}, crd.Names.ShortNames...)...)},
	})
	for _, part := range []string{"spec", "status"} {
		var rows [][]string
		for _, f := range fieldsBelow(part, root.Properties[part]) {
			rows = append(rows, []string{code(f.path), typeName(f.schema), constraints(f.schema, f.required), prose(f.schema.Description)})
		}
		p.table([]string{"Field", "Type", "Constraints", "Meaning"}, rows)
	}
}

// field is one field of a CRD, with a path such as spec.labels[].key.
type field struct {
	path     string
	schema   schema
	required bool
}

// fieldsBelow lists the fields below a schema, depth first.
func fieldsBelow(path string, parent schema) (fields []field) {
	if parent.Items != nil {
		return fieldsBelow(path+"[]", *parent.Items.Schema)
	}
	if standardType(parent) != "" {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(parent.Properties)) {
		f := field{path: path + "." + name, schema: parent.Properties[name], required: slices.Contains(parent.Required, name)}
		fields = append(append(fields, f), fieldsBelow(f.path, f.schema)...)
	}
	return fields
}

// standardType names the types of Kubernetes itself, whose fields are not spelled out.
func standardType(s schema) string {
	for field, name := range map[string]string{"lastTransitionTime": "Condition", "matchLabels": "LabelSelector", "nonResourceURLs": "PolicyRule"} {
		if _, found := s.Properties[field]; found {
			return name
		}
	}
	return ""
}

func typeName(s schema) string {
	switch {
	case standardType(s) != "":
		return standardType(s)
	case s.Items != nil:
		return "list of " + typeName(*s.Items.Schema)
	case s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil:
		return "map of " + typeName(*s.AdditionalProperties.Schema)
	case s.Type == "":
		return "number or string"
	}
	return s.Type
}

func constraints(s schema, required bool) string {
	var all []string
	if required {
		all = append(all, "required")
	}
	if s.Default != nil {
		all = append(all, "default "+code(string(s.Default.Raw)))
	}
	if len(s.Enum) > 0 {
		var choices []string
		for _, choice := range s.Enum {
			choices = append(choices, string(choice.Raw))
		}
		all = append(all, "one of "+code(choices...))
	}
	all = slices.Concat(all, bound("at least %v", s.Minimum), bound("at most %v", s.Maximum),
		bound("at most %v characters", s.MaxLength), bound("at most %v items", s.MaxItems), bound("at most %v keys", s.MaxProperties))
	for _, rule := range s.XValidations {
		if rule.Message != "" {
			all = append(all, prose(rule.Message))
		}
	}
	return strings.Join(all, "; ")
}

func bound[T int64 | float64](format string, limit *T) []string {
	if limit == nil {
		return nil
	}
	return []string{fmt.Sprintf(format, *limit)}
}
