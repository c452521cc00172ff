package toolkit

import (
	"encoding"
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

func (s *shape) decodeScalar(raw json.RawMessage, target reflect.Value, path string) error {
	text, ok := scalarText(raw)
	if ok && (s.kind == kindString || s.kind == kindText) && raw[0] != 't' && raw[0] != 'f' {
		return s.setText(text, raw, target, path)
	}
	if !ok || !s.setValue(strings.TrimSpace(text), target) {
		return mismatch(path, s.expectation(), raw)
	}
	return nil
}

// scalarText returns the content of a JSON string, or the spelling of a number or boolean.
func scalarText(raw json.RawMessage) (text string, ok bool) {
	switch raw[0] {
	case '{', '[', 'n':
		return "", false
	case '"':
		if !slices.Contains(raw, '\\') {
			return string(raw[1 : len(raw)-1]), true
		}
		err := json.Unmarshal(raw, &text)
		return text, err == nil
	}
	return string(raw), true
}

func (s *shape) setText(text string, raw json.RawMessage, target reflect.Value, path string) error {
	if strings.ContainsRune(text, 0) {
		return invalid("%s holds a NUL character, which text cannot contain; remove it and call again", path)
	}
	if err := s.checkLength(utf8.RuneCountInString(text), path); err != nil {
		return err
	}
	if listed, ok := s.matchEnum(text); ok {
		text = listed
	} else if s.enum != nil && s.kind == kindString {
		return mismatch(path, s.expectation(), raw)
	}
	// An unmarshaler judges for itself, since it may know more spellings than its enum lists.
	if unmarshaler, ok := reflect.TypeAssert[encoding.TextUnmarshaler](target.Addr()); ok {
		if err := unmarshaler.UnmarshalText([]byte(text)); err != nil {
			return invalid("%s: %w", path, err)
		}
		return nil
	}
	target.SetString(text)
	return nil
}

var enumSeparators = strings.NewReplacer("-", "_", " ", "_")

// matchEnum finds text among the enum's values, in any letter case and with any separator.
func (s *shape) matchEnum(text string) (string, bool) {
	for _, value := range s.enum {
		if strings.EqualFold(enumSeparators.Replace(value), enumSeparators.Replace(strings.TrimSpace(text))) {
			return value, true
		}
	}
	return "", false
}

// setValue stores a boolean or a number, and reports whether text was one within bounds.
func (s *shape) setValue(text string, target reflect.Value) bool {
	if s.kind == kindBoolean {
		value, err := strconv.ParseBool(strings.ToLower(text))
		target.SetBool(value)
		return err == nil
	}
	number, err := strconv.ParseFloat(text, 64)
	if !s.isNumeric() || err != nil || !json.Valid([]byte(text)) || !s.inBounds(number) {
		return false
	}
	const maxExactFloat = 1 << 53
	if s.kind == kindInteger && number == math.Trunc(number) && math.Abs(number) < maxExactFloat {
		text = strconv.FormatInt(int64(number), 10)
	}
	if target.Kind() == reflect.String {
		target.SetString(text)
		return true
	}
	return json.Unmarshal([]byte(text), target.Addr().Interface()) == nil
}

func (s *shape) expectation() string {
	want := "text"
	switch {
	case s.enum != nil:
		return "one of " + strings.Join(s.enum, ", ")
	case s.kind == kindBoolean:
		return "true or false"
	case s.kind == kindInteger:
		want = "a whole number"
	case s.kind == kindNumber:
		want = "a number"
	}
	if bounds := s.bounds(); bounds != "" {
		want += " (" + bounds + ")"
	}
	return want
}
