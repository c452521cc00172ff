package changes

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
)

func FuzzImage(f *testing.F) {
	f.Add([]byte("1,2;a"), []byte("*;"), false)
	f.Add([]byte("9223372036854775807,*80;x"), []byte{}, true)
	fields := Fields{{Form: formBytes}, {Form: formNumber}}
	f.Fuzz(func(t *testing.T, first, second []byte, null bool) {
		damaged, _ := fields.Cells(Image(first)) // any text gives an error, or cells from within it
		for _, cell := range damaged {
			if !bytes.Contains(first, []byte(cell.Bytes)) {
				t.Errorf("%q gave the cell %q", first, cell.Bytes)
			}
		}
		row := []sql.RawBytes{append([]byte{}, first...), append([]byte{}, second...)}
		if null {
			row[0] = nil
		}
		image := fields.PackKey(row)
		cells, err := fields.Cells(image)
		if err != nil || cells[0].Null != null || cells[0].Bytes != string(row[0]) || cells[1].Bytes != string(second) {
			t.Errorf("%q came back as %v, %v", row, cells, err)
		}
		if got, want := image.withoutLast(), fields[:1].PackKey(row); got != want {
			t.Errorf("%q without its last value is %q, want %q", image, got, want)
		}
	})
}

// Whatever a caller sends, a condition names its own column and nothing else, and its values stay literals.
func FuzzCondition(f *testing.F) {
	types := []string{"varchar(9)", "int", "decimal(5,2)", "double", "blob", "json", "datetime", "enum('a')", "bit(3)"}
	for i, test := range []string{
		`"a' OR 1 -- "`, `[1,null]`, `{"between":[1,2]}`, `{"not in":[1e3]}`, `"0x00"`, `{"like":"\\"}`,
		`{">":"2001-01-01"}`,
	} {
		f.Add(test, uint8(i))
	}
	allowed := strings.Fields("`c` ( ) , = < <= > >= - AND OR NOT IN IS NULL BETWEEN LIKE FALSE CAST AS JSON _binary x")
	f.Fuzz(func(t *testing.T, test string, kind uint8) {
		if !json.Valid([]byte(test)) {
			return
		}
		column := &domain.Column{Name: "c", Type: domain.ParseType(types[int(kind)%len(types)])}
		condition, err := Condition(column, json.RawMessage(test))
		for c := lexer.Read(condition); err == nil && !c.AtEnd(); {
			token := c.Next()
			text := condition[token.Start:token.End]
			if token.Kind != lexer.String && token.Kind != lexer.Number && !slices.Contains(allowed, text) {
				t.Fatalf("%s gave %s, which holds %s", test, condition, text)
			}
		}
	})
}
