package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
)

// valueSchema is the part of JSON Schema that says which values the chart accepts.
type valueSchema struct {
	Ref                  string `json:"$ref"`
	Type                 typeNames
	Const                json.RawMessage
	Enum                 []json.RawMessage
	AnyOf                []valueSchema
	Items                *valueSchema
	Properties           map[string]valueSchema
	AdditionalProperties otherKeys
	Definitions          map[string]valueSchema
}

// typeNames is written as one name, or as a list of them.
type typeNames []string

func (t *typeNames) UnmarshalJSON(text []byte) error {
	if text[0] != '[' {
		text = fmt.Appendf(nil, "[%s]", text)
	}
	return json.Unmarshal(text, (*[]string)(t))
}

// otherKeys is written as a schema, or as a boolean, which leaves it nil.
type otherKeys struct{ schema *valueSchema }

func (k *otherKeys) UnmarshalJSON(text []byte) error {
	if text[0] != '{' {
		return nil
	}
	return json.Unmarshal(text, &k.schema)
}

// addChartValues reads the chart's schema, which refuses every value that it does not name.
func (o offered) addChartValues(file string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var root valueSchema
	if err := json.Unmarshal(text, &root); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	for key, value := range root.Properties {
		o.addChartValue("chart value "+key, value, root.Definitions)
	}
	return nil
}

func (o offered) addChartValue(name string, s valueSchema, definitions map[string]valueSchema) {
	if s.Ref != "" {
		s = definitions[path.Base(s.Ref)]
	}
	for _, typeName := range s.Type {
		o[name+" as "+typeName] = ""
	}
	for _, choice := range append(s.Enum, s.Const) {
		if choice != nil {
			o[name+" choice "+string(choice)] = ""
		}
	}
	for _, alternative := range s.AnyOf {
		o.addChartValue(name, alternative, definitions)
	}
	for key, value := range s.Properties {
		o.addChartValue(name+"."+key, value, definitions)
	}
	if s.Items != nil {
		o.addChartValue(name+"[]", *s.Items, definitions)
	}
	if others := s.AdditionalProperties.schema; others != nil {
		o.addChartValue(name+".*", *others, definitions)
	}
}
