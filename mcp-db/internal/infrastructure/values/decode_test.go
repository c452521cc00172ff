package values

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dev/testkit"
)

func TestLiterals(t *testing.T) {
	// An outcome that starts with ! is a refusal with that reason. An empty compared is the same as stored.
	for _, c := range []struct{ declared, value, stored, compared string }{
		{"int(11)", `5`, `5`, ""},
		{"int(11)", `"-007"`, `-7`, ""},
		{"int(11)", `1.0e3`, `1000`, ""},
		{"tinyint(1)", `true`, `1`, ""},
		{"int(11)", `null`, `NULL`, ""},
		{"int(11)", `1.5`, `!only 0 digits`, `1.5`},
		{"int(11)", `"abc"`, `!pass a number`, ""},
		{"int(11)", `""`, `!pass a number`, ""},
		{"int(11)", `"1 OR 1"`, `!pass a number`, ""},
		{"int(11)", `1e999999999`, `!pass a number`, ""},
		{"int(11)", `[1]`, `!pass a number`, ""},
		{"bigint(20) unsigned", `18446744073709551615`, `18446744073709551615`, ""},
		{"decimal(10,2)", `19.990`, `19.99`, ""},
		{"decimal(10,2)", `"19.999"`, `!only 2 digits`, `19.999`},
		{"decimal(10,2)", `-5e-2`, `-0.05`, ""},
		{"year(4)", `26`, `!four digits`, ""},
		{"year(4)", `0`, `0`, ""},
		{"bit(8)", `-1`, `!from 0 up`, `-1`},
		{"float", `0.1`, `1.0000000149011612e-01`, ""},
		{"float", `1e39`, `!range`, ""},
		{"double(7,2)", `1.234`, `!only 2 digits`, `1.234e+00`},
		{"double(7,2)", `1.1400000000000001`, `1.1400000000000001e+00`, ""},
		{"varchar(2)", `"a  "`, `!only 2 characters`, `'a  '`},
		{"double", `"NaN"`, `!range`, ""},
		{"double", `"0.1"`, `1e-01`, ""},
		{"date", `"2024-02-29"`, `'2024-02-29'`, ""},
		{"date", `"2026-02-29"`, `!no such day`, ""},
		{"date", `"0000-00-00"`, `'0000-00-00'`, ""},
		{"date", `"tomorrow"`, `!YYYY-MM-DD`, ""},
		{"date", `0`, `!YYYY-MM-DD`, ""},
		{"date", `"2026-01-02 10:00:00"`, `!time of day`, `'2026-01-02 10:00:00'`},
		{"datetime", `"2026-01-02T03:04:05.000"`, `'2026-01-02 03:04:05.000'`, ""},
		{"datetime", `"2026-01-02T03:04:05Z"`, `!no zone`, ""},
		{"datetime(2)", `"2026-01-02 03:04:05.123"`, `!only 2 digits`, `'2026-01-02 03:04:05.123'`},
		{"time", `"-838:59:59"`, `'-838:59:59'`, ""},
		{"time", `"839:00:00"`, `!HH:MM:SS`, ""},
		{"blob", `"0x00fF"`, `_binary x'00ff'`, ""},
		{"blob", `"hi"`, `_binary x'6869'`, ""},
		{"blob", `"0xabc"`, `!two hexadecimal digits`, ""},
		{"varchar(9)", `0`, `'0'`, ""},
		{"varchar(9)", `"a'\\\u0000"`, `'a''\\\0'`, ""},
		{"varchar(9)", `"\ud800"`, `!Unicode`, ""},
		{"varchar(9)", `"\uFFFD"`, "'\uFFFD'", ""},
		{"longtext", `{"a": 1}`, `'{"a": 1}'`, ""},
		{"longtext", `{"_truncated":"abc","length":9}`, `!cut short`, ""},
		{"longtext", `"{\"_truncated\":\"abc\"}"`, `'{"_truncated":"abc"}'`, ""},
		{"json", `"[1]"`, `CAST('[1]' AS JSON)`, ""},
		{"json", `"text"`, `!not valid JSON`, ""},
		{"enum('2','it''s')", `2`, `'2'`, ""},
		{"enum('2','it''s')", `1`, `!one of 2, it's`, `'1'`},
	} {
		columnType := domain.ParseType(c.declared)
		check := func(use string, convert func(domain.Type, string, json.RawMessage) (Literal, error), want string) {
			got, err := convert(columnType, "c", json.RawMessage(c.value))
			reason, refused := strings.CutPrefix(want, "!")
			if refused && (contracts.CodeOf(err) != contracts.Invalid || !strings.Contains(err.Error(), reason)) ||
				!refused && string(got) != want {
				t.Errorf("%s %s as %s: got %s, %v; want %s", use, c.value, c.declared, got, err, want)
			}
		}
		check("storing", Stored, c.stored)
		if c.compared == "" {
			c.compared = c.stored
		}
		check("comparing", Compared, c.compared)
	}
}

func TestARefusedValueStaysOutOfTheLog(t *testing.T) {
	_, err := Stored(domain.ParseType("int"), "n", json.RawMessage(`"secret"`))
	if !strings.Contains(err.Error(), "secret") || strings.Contains(contracts.Redacted(err), "secret") {
		t.Errorf("the caller sees %q and the log %q", err, contracts.Redacted(err))
	}
}

func TestEveryFloatReadsBackTheSame(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		f := math.Float32frombits(rapid.Uint32Range(0, math.Float32bits(math.MaxFloat32)).Draw(t, "bits"))
		if got, err := Stored(domain.ParseType("float"), "f",
			AppendJSON(domain.Float, nil, f)); got != doubleLiteral(float64(f)) {
			t.Errorf("FLOAT %v came back as %s, %v", f, got, err)
		}
		d := math.Float64frombits(rapid.Uint64Range(0, math.Float64bits(math.MaxFloat64)).Draw(t, "wide bits"))
		if got, err := Stored(domain.ParseType("double"), "d",
			AppendJSON(domain.Double, nil, d)); got != doubleLiteral(d) {
			t.Errorf("DOUBLE %v came back as %s, %v", d, got, err)
		}
	})
}
