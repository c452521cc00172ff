package toolkit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"mcp-servers/shared/contracts"
	"mcp-servers/shared/reply"
)

// geminiOrderingKey is added to every call by Gemini CLI, and means nothing to a server.
const geminiOrderingKey = "wait_for_previous"

// members are the values of a JSON object, still encoded so that large integers stay exact.
type members = map[string]json.RawMessage

// decode stores raw in target, repairing the ways in which models misspell a value. path names the value in errors.
func (s *shape) decode(raw json.RawMessage, target reflect.Value, path string) error {
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.New(s.goType))
		target = target.Elem()
	}
	switch s.kind {
	case kindRaw:
		if s.schemaType == "object" {
			raw = unwrap(raw, '{')
		}
		target.SetBytes(raw)
		return nil
	case kindList:
		return s.decodeList(raw, target, path)
	case kindMap, kindStruct:
		given, err := parseObject(raw, path)
		if err != nil {
			return err
		}
		if s.kind == kindMap {
			if key, found := contracts.RepeatedKey(unwrap(raw, '{')); found {
				return invalid("%s has the key %q twice; give it once", path, reply.CutChars(key, maxQuotedChars))
			}
			return s.decodeMap(given, target, path)
		}
		return s.decodeStruct(given, target, path+".")
	default:
		return s.decodeScalar(raw, target, path)
	}
}

func (s *shape) decodeStruct(given members, target reflect.Value, prefix string) error {
	for key := range given {
		if key != geminiOrderingKey && !slices.ContainsFunc(s.fields, func(f field) bool { return f.name == key }) {
			return invalid("unknown parameter %q; %s", prefix+reply.CutChars(key, maxQuotedChars), s.validNames())
		}
	}
	for _, f := range s.fields {
		raw := given[f.name]
		if f.isAbsent(raw) {
			if f.required {
				return invalid("%s%s is required and must not be empty; give it and call again", prefix, f.name)
			}
			if f.defaultValue.IsValid() {
				target.FieldByIndex(f.index).Set(f.defaultValue)
			}
			continue
		}
		if err := f.decode(raw, target.FieldByIndex(f.index), prefix+f.name); err != nil {
			return err
		}
	}
	return nil
}

// isAbsent takes null, "" and 0 for "not given", except where the field gives them a meaning.
func (f field) isAbsent(raw json.RawMessage) bool {
	switch string(raw) {
	case "", "null":
		return true
	case `""`:
		// A number that must refuse 0, because no limit would widen a write, refuses "" too.
		return !f.keepZero || f.schemaType != "string" && (!f.isNumeric() || f.inBounds(0))
	case "0":
		return !f.keepZero && !f.required && f.kind != kindBoolean && f.kind != kindList
	case `"0"`:
		return !f.keepZero && !f.required && (f.isNumeric() || f.kind == kindText)
	}
	return false
}

func (s *shape) decodeList(raw json.RawMessage, target reflect.Value, path string) error {
	items := []json.RawMessage{raw}
	if list := unwrap(raw, '['); list[0] == '[' {
		var err error
		if items, err = s.splitList(list, path); err != nil {
			return err
		}
	}
	if err := s.checkLength(len(items), path); err != nil {
		return err
	}
	target.Set(reflect.MakeSlice(s.goType, len(items), len(items)))
	for i, item := range items {
		if err := s.element.decode(item, target.Index(i), fmt.Sprintf("%s[%d]", path, i)); err != nil {
			return err
		}
	}
	return nil
}

// splitList stops at the first item past the limit, so that a huge list costs no more to refuse than a long one.
func (s *shape) splitList(list json.RawMessage, path string) ([]json.RawMessage, error) {
	var items []json.RawMessage
	decoder := json.NewDecoder(bytes.NewReader(list))
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		if s.max != nil && int64(len(items)) == *s.max {
			return nil, invalid("%s takes at most %d items and has more; send fewer in one call", path, len(items))
		}
		items = append(items, nil)
		err = decoder.Decode(&items[len(items)-1])
	}
	if err != nil {
		return nil, invalid("%s is not a valid list: %v", path, err)
	}
	return items, nil
}

func (s *shape) decodeMap(given members, target reflect.Value, path string) error {
	if err := s.checkLength(len(given), path); err != nil {
		return err
	}
	if s.goType.ConvertibleTo(reflect.TypeFor[members]()) {
		target.Set(reflect.ValueOf(given).Convert(s.goType))
		return nil
	}
	target.Set(reflect.MakeMapWithSize(s.goType, len(given)))
	for _, key := range slices.Sorted(maps.Keys(given)) {
		value := reflect.New(s.goType.Elem()).Elem()
		if err := s.element.decode(given[key], value, path+"."+reply.CutChars(key, maxQuotedChars)); err != nil {
			return err
		}
		target.SetMapIndex(reflect.ValueOf(key).Convert(s.goType.Key()), value)
	}
	return nil
}

func (s *shape) checkLength(length int, path string) error {
	if s.inBounds(float64(length)) {
		return nil
	}
	return invalid("%s takes %s and has %d; change its length and call again", path, s.bounds(), length)
}

func (s *shape) validNames() string {
	if len(s.fields) == 0 {
		return "this tool takes none"
	}
	names := make([]string, len(s.fields))
	for i, f := range s.fields {
		names[i] = f.name
	}
	return "the valid ones are " + strings.Join(names, ", ")
}

func parseObject(raw json.RawMessage, path string) (members, error) {
	var given members
	if object := unwrap(raw, '{'); object[0] != '{' || json.Unmarshal(object, &given) != nil {
		return nil, mismatch(path, "an object", raw)
	}
	return given, nil
}

// unwrap returns the object or list that a model sent inside a JSON string, or else raw.
func unwrap(raw json.RawMessage, opener byte) json.RawMessage {
	var text string
	if raw[0] != '"' || json.Unmarshal(raw, &text) != nil {
		return raw
	}
	inner := bytes.TrimSpace([]byte(text))
	if len(inner) > 0 && inner[0] == opener && json.Valid(inner) && isUnicode(inner) {
		return inner
	}
	return raw
}

// isUnicode reports whether valid JSON is free of stray bytes and of halves of surrogate pairs.
// Decoding would turn either into U+FFFD without a word.
func isUnicode(raw []byte) bool {
	for rest := raw; ; {
		_, escape, found := bytes.Cut(rest, []byte{'\\'})
		if !found {
			return utf8.Valid(raw)
		}
		rest = escape[1:]
		if startsSurrogate(escape, "89abAB") {
			if !bytes.HasPrefix(escape[5:], []byte{'\\'}) || !startsSurrogate(escape[6:], "cdefCDEF") {
				return false
			}
			rest = escape[7:]
		} else if startsSurrogate(escape, "cdefCDEF") {
			return false
		}
	}
}

func startsSurrogate(escape []byte, secondDigits string) bool {
	return escape[0] == 'u' && (escape[1] == 'd' || escape[1] == 'D') && strings.IndexByte(secondDigits, escape[2]) >= 0
}

// maxQuotedChars is how much of an offending value an error repeats.
const maxQuotedChars = 80

func invalid(format string, args ...any) error {
	return contracts.Errorf(contracts.Invalid, format, args...)
}

func mismatch(path, want string, got json.RawMessage) error {
	return invalid("%s must be %s, not %s", path, want, contracts.Private(reply.CutChars(string(got), maxQuotedChars)))
}
