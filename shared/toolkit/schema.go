package toolkit

import (
	"strings"

	"mcp-servers/shared/reply"
)

// Schema is the plain subset of JSON Schema that every client accepts: one type on each node, no references.
type Schema struct {
	Type        string     `json:"type,omitempty"`
	Description string     `json:"description,omitempty"`
	Enum        []string   `json:"enum,omitempty"`
	Minimum     *int64     `json:"minimum,omitempty"`
	Maximum     *int64     `json:"maximum,omitempty"`
	Items       *Schema    `json:"items,omitempty"`
	AnyOf       []Schema   `json:"anyOf,omitempty"`
	Properties  Properties `json:"properties,omitzero"`
	Required    []string   `json:"required,omitempty"`
}

// Properties are an object's members, in the order of their declaration.
type Properties []Property

// Property is a named member of an object.
type Property struct {
	Name string
	Schema
}

// MarshalJSON encodes the members as one object, keeping their order.
func (p Properties) MarshalJSON() ([]byte, error) {
	encoded := []byte{'{'}
	for i, property := range p {
		if i > 0 {
			encoded = append(encoded, ',')
		}
		var err error
		encoded = append(reply.AppendString(encoded, property.Name), ':')
		if encoded, err = reply.Append(encoded, property.Schema); err != nil {
			return nil, err
		}
	}
	return append(encoded, '}'), nil
}

func (s *shape) schema() Schema {
	schema := Schema{Type: s.schemaType, Enum: s.enum}
	switch {
	case s.schemaType == "":
		schema.AnyOf = []Schema{{Type: "string"}, {Type: "number"}, {Type: "boolean"}, {Type: "null"}}
	case s.isNumeric():
		schema.Minimum, schema.Maximum = s.min, s.max
	case s.kind == kindList:
		schema.Items = new(s.element.schema())
	case s.kind == kindStruct:
		schema.Properties = Properties{}
		for _, f := range s.fields {
			member := f.schema()
			member.Description = f.describe()
			schema.Properties = append(schema.Properties, Property{Name: f.name, Schema: member})
			if f.required {
				schema.Required = append(schema.Required, f.name)
			}
		}
	}
	return schema
}

// describe repeats bounds and default in words, because some clients strip them from the schema.
func (f field) describe() string {
	var notes []string
	if obvious := f.max == nil && f.min != nil && *f.min == 0; !obvious && f.bounds() != "" {
		notes = append(notes, f.bounds())
	}
	if f.fallback != "" {
		notes = append(notes, "default "+f.fallback)
	}
	if f.description == "" || len(notes) == 0 {
		return f.description + strings.Join(notes, ", ")
	}
	return strings.TrimSuffix(f.description, ".") + " (" + strings.Join(notes, ", ") + ")"
}
