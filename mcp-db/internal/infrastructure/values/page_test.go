package values

import (
	"database/sql/driver"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/shared/dev/testkit"
)

func TestRepeatedNamesGetAFreeSuffix(t *testing.T) {
	for given, want := range map[string]string{
		"id id id":      "id id_2 id_3",
		"id id id_2":    "id id_3 id_2",
		"a a_2 a a_2 b": "a a_2 a_3 a_2_2 b",
	} {
		var columns []Column
		for name := range strings.FieldsSeq(given) {
			columns = append(columns, Column{Name: name})
		}
		if got := strings.Join(distinctNames(columns), " "); got != want {
			t.Errorf("%s became %s, want %s", given, got, want)
		}
	}
}

// A page stays within its budget, holds each value or an honest start of it, and cuts nothing when all would fit.
func TestPagesAreHonest(t *testing.T) {
	columns := []Column{{"text", domain.Text}, {"bytes", domain.Binary}}
	text := rapid.Custom(func(t *rapid.T) string {
		unit := rapid.StringOfN(rapid.RuneFrom([]rune("au\"\\\n\x01é名😀")), 0, 5, -1).Draw(t, "unit")
		return strings.Repeat(unit, rapid.IntRange(0, 900).Draw(t, "times"))
	})
	testkit.Property(t, func(t *rapid.T) {
		budget := rapid.IntRange(200, 9000).Draw(t, "budget")
		texts := rapid.SliceOfN(text, 1, 12).Draw(t, "texts")
		fill := func(page *Page) ([]byte, bool) {
			for _, text := range texts {
				if !page.Add([]driver.Value{[]byte(text), []byte(text)}) {
					break
				}
			}
			return page.Finish()
		}
		whole, _ := fill(NewPage(columns, true, 1<<30))
		encoded, shortened := fill(NewPage(columns, true, budget))
		if len(encoded) > budget || len(whole) <= budget && !slices.Equal(encoded, whole) {
			t.Fatalf("%d bytes became %d, for a budget of %d", len(whole), len(encoded), budget)
		}
		var rows []map[string]any
		if err := json.Unmarshal(encoded, &rows); err != nil {
			t.Fatal(err)
		}
		if len(rows) == 0 && budget > 1000 {
			t.Fatal("not even the first row was kept")
		}
		cut := false
		for i, row := range rows {
			cut = checkCell(t, row["text"], texts[i], utf8.RuneCountInString(texts[i])) || cut
			cut = checkCell(t, row["bytes"], "0x"+hex.EncodeToString([]byte(texts[i])), len(texts[i])) || cut
		}
		if cut != shortened {
			t.Fatalf("shortened is %v", shortened)
		}
	})
}

func checkCell(t *rapid.T, cell any, want string, length int) (cut bool) {
	object, cut := cell.(map[string]any)
	start, _ := object["_truncated"].(string)
	if !cut && cell != want || cut &&
		(!strings.HasPrefix(want, start) || start == want || object["length"] != float64(length)) {
		t.Fatalf("%.80q of length %d became %v", want, length, cell)
	}
	return cut
}
