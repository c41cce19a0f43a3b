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

// writeAPI reads the CRDs, which controller-gen has made from the types and their comments.
func writeAPI(p *page, crds fs.FS) error {
	names, err := fs.Glob(crds, "*.yaml")
	if err != nil {
		return err
	}
	p.block("# API")
	p.block("A required field is required only where the object that holds it is present.")
	for _, name := range names {
		text, err := fs.ReadFile(crds, name)
		if err != nil {
			return err
		}
		var crd apiextensionsv1.CustomResourceDefinition
		if err := yaml.Unmarshal(text, &crd); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		for _, version := range crd.Spec.Versions {
			writeKind(p, &crd.Spec, version.Name, version.Schema.OpenAPIV3Schema)
		}
	}
	return nil
}

func writeKind(p *page, crd *apiextensionsv1.CustomResourceDefinitionSpec, version string, root *schema) {
	p.block("## " + crd.Names.Kind)
	p.block(prose(root.Description))
	p.table([]string{"apiVersion", "Scope", "Names for kubectl"}, [][]string{
		{code(crd.Group + "/" + version), string(crd.Scope), code(append([]string{crd.Names.Plural}, crd.Names.ShortNames...)...)},
	})
	for _, part := range []string{"spec", "status"} {
		p.table([]string{"Field", "Type", "Constraints", "Meaning"}, fieldRows(part, root.Properties[part]))
	}
}

// fieldRows lists the fields below a schema, depth first.
func fieldRows(path string, parent schema) (rows [][]string) {
	if parent.Items != nil {
		return fieldRows(path+"[]", *parent.Items.Schema)
	}
	if standardType(parent) != "" {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(parent.Properties)) {
		field := parent.Properties[name]
		rows = append(rows, []string{
			code(path + "." + name), typeName(field), constraints(field, slices.Contains(parent.Required, name)), prose(field.Description),
		})
		rows = append(rows, fieldRows(path+"."+name, field)...)
	}
	return rows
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
