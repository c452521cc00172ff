package toolkit

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"mcp-servers/shared/reply"
)

type kind int

const (
	kindString kind = iota
	kindText        // an encoding.TextUnmarshaler
	kindInteger
	kindNumber
	kindBoolean
	kindList
	kindMap
	kindStruct
	kindRaw
)

// shape is what reflection and tags say about one value. Both the schema and the decoder read it.
type shape struct {
	kind       kind
	goType     reflect.Type // without its pointer
	schemaType string
	enum       []string
	min, max   *int64
	element    *shape // of a list or map
	fields     []field
}

// field is one parameter, or one member of an object inside a parameter.
type field struct {
	*shape
	name, description, fallback string
	index                       []int
	required, audit, keepZero   bool
	defaultValue                reflect.Value // the fallback, decoded
}

func shapeOf(t reflect.Type, tag reflect.StructTag) *shape {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	s := &shape{goType: t, min: bound(tag, "min"), max: bound(tag, "max")}
	zero := reflect.New(t)
	switch {
	case t == reflect.TypeFor[json.RawMessage]():
		s.kind = kindRaw
	case zero.Type().Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		s.kind, s.schemaType = kindText, "string"
	case t == reflect.TypeFor[json.Number]() || zero.Elem().CanFloat():
		s.kind, s.schemaType = kindNumber, "number"
	case t.Kind() == reflect.String:
		s.kind, s.schemaType = kindString, "string"
	case zero.Elem().CanInt() || zero.Elem().CanUint():
		s.kind, s.schemaType = kindInteger, "integer"
	case t.Kind() == reflect.Bool:
		s.kind, s.schemaType = kindBoolean, "boolean"
	case t.Kind() == reflect.Slice:
		s.kind, s.schemaType, s.element = kindList, "array", shapeOf(t.Elem(), "")
	case t.Kind() == reflect.Map && t.Key().Kind() == reflect.String:
		s.kind, s.schemaType, s.element = kindMap, "object", shapeOf(t.Elem(), "")
	case t.Kind() == reflect.Struct:
		s.kind, s.schemaType, s.fields = kindStruct, "object", fieldsOf(t)
	default:
		panic(fmt.Sprintf("toolkit: %s has no plain schema", t))
	}
	if named := tag.Get("type"); named != "" {
		s.schemaType = named
	}
	scalar := s
	if s.kind == kindList {
		scalar = s.element
	}
	if values := tag.Get("enum"); values != "" {
		scalar.enum = strings.Split(values, ",")
	} else if enum, ok := zero.Interface().(interface{ Enum() []string }); ok {
		s.enum = enum.Enum()
	}
	return s
}

func fieldsOf(t reflect.Type) []field {
	var fields []field
	for _, f := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		flags := strings.Split(f.Tag.Get("arg"), ",")
		declared := field{
			shape:       shapeOf(f.Type, f.Tag),
			name:        name,
			description: f.Tag.Get("desc"),
			fallback:    f.Tag.Get("default"),
			index:       f.Index,
			required:    slices.Contains(flags, "required"),
			audit:       slices.Contains(flags, "audit"),
			keepZero:    slices.Contains(flags, "keepzero"),
		}
		if declared.kind == kindRaw && declared.schemaType == "" {
			declared.schemaType = "object"
		}
		if declared.fallback != "" {
			declared.defaultValue = reflect.New(f.Type).Elem()
			err := declared.decode(reply.AppendString(nil, declared.fallback), declared.defaultValue, name)
			if err != nil || f.Type.Kind() == reflect.Pointer || declared.element != nil { // Calls share the value.
				panic(fmt.Sprintf("toolkit: the default in `%s` is not a valid scalar", f.Tag))
			}
		}
		fields = append(fields, declared)
	}
	return fields
}

func bound(tag reflect.StructTag, key string) *int64 {
	text, ok := tag.Lookup(key)
	if !ok {
		return nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		panic(fmt.Sprintf("toolkit: the %s in `%s` is not a whole number", key, tag))
	}
	return &n
}

func (s *shape) isNumeric() bool { return s.kind == kindInteger || s.kind == kindNumber }

// bounds puts min and max into words, such as "1 to 100" or "at most 255 characters".
func (s *shape) bounds() string {
	unit := " characters"
	if s.isNumeric() {
		unit = ""
	} else if s.element != nil {
		unit = " items"
	}
	switch {
	case s.min != nil && s.max != nil:
		return fmt.Sprintf("%d to %d%s", *s.min, *s.max, unit)
	case s.max != nil:
		return fmt.Sprintf("at most %d%s", *s.max, unit)
	case s.min != nil:
		return fmt.Sprintf("at least %d%s", *s.min, unit)
	}
	return ""
}

func (s *shape) inBounds(n float64) bool {
	return (s.min == nil || n >= float64(*s.min)) && (s.max == nil || n <= float64(*s.max))
}
