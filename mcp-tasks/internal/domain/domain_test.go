package domain

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dev/testkit"
)

func TestParseDate(t *testing.T) {
	for typed, want := range map[string]string{
		"2027-12-31":                    "2027-12-31T23:59:59Z by the clock",
		" 31.12.2027 ":                  "2027-12-31T23:59:59Z by the clock",
		"1.2.2027 9:30":                 "2027-02-01T09:30:00Z by the clock",
		"2027/12/31":                    "2027-12-31T23:59:59Z by the clock",
		"2027-12-31T00:00":              "2027-12-31T00:00:00Z by the clock",
		"2027-12-31\u00a014:30:05":      "2027-12-31T14:30:05Z by the clock",
		"2027-12-31t14:30:05.123z":      "2027-12-31T14:30:05.123Z",
		"2027-12-31 14:30+0530":         "2027-12-31T14:30:00+05:30",
		"2027-12-31 14:30:05 -08:00":    "2027-12-31T14:30:05-08:00",
		"2027-12-31T14:30:05+01":        "2027-12-31T14:30:05+01:00",
		"2027-12-31 14:30:05 UTC":       "2027-12-31T14:30:05Z",
		"03/04/2027":                    "ambiguous",
		"3-4-27":                        "ambiguous",
		"2027-02-29":                    "not a valid date",
		"31.12.27":                      "not a valid date",
		"2027-12-31 25:00":              "not a valid date",
		"tomorrow":                      "not a valid date",
		"0001-01-01":                    "outside the years",
		"2027-12-31T14:30:05Z and more": "not a valid date",
	} {
		date, err := ParseDate("due_date", typed)
		got := date.EndOfDay().Time.Format(time.RFC3339Nano) + map[bool]string{false: " by the clock"}[date.Zoned]
		if err != nil && !strings.Contains(err.Error(), want) || err == nil && got != want {
			t.Errorf("%q gave %s, %v; want %s", typed, got, err, want)
		}
	}
}

func TestComplexityIsTheHighestLevelExceeded(t *testing.T) {
	for _, c := range []struct {
		description, dependencies, notes int
		want                             string
	}{
		{500, 2, 200, "low"}, {501, 0, 0, "medium"}, {0, 3, 0, "medium"}, {0, 0, 201, "medium"},
		{1000, 5, 500, "medium"}, {1001, 0, 0, "high"}, {0, 6, 0, "high"}, {0, 3, 501, "high"},
		{2000, 10, 1000, "high"}, {2001, 0, 0, "very_high"}, {501, 11, 0, "very_high"}, {0, 0, 1001, "very_high"},
	} {
		task := &contracts.Task{
			Description: new(strings.Repeat("字", c.description)), Notes: new(strings.Repeat("字", c.notes)),
		}
		if got := Assess(task, c.dependencies).Level; got != c.want {
			t.Errorf("%+v is %s", c, got)
		}
	}
}

func TestTheDigestStopsAtItsLimitAndCountsTheRest(t *testing.T) {
	var files []contracts.RelatedFile
	for i := range 100 {
		files = append(files, contracts.RelatedFile{Path: fmt.Sprint(i), Type: contracts.FileReference,
			Description: strings.Repeat("字", 300)})
	}
	digest := DigestFiles(append(files,
		contracts.RelatedFile{Path: "main.go", Type: contracts.FileToModify, LineStart: 5}), 1<<20)
	length, listed := utf8.RuneCountInString(digest.Content), strings.Count(digest.Content, "\n")
	if length > 15_000 || length < 14_000 || listed+digest.LeftOut != 101 {
		t.Errorf("%d characters list %d files and leave out %d", length, listed, digest.LeftOut)
	}
	if !strings.HasPrefix(digest.Content, "- TO_MODIFY main.go, from line 5\n") ||
		!strings.Contains(digest.Content, fmt.Sprint(digest.LeftOut, " more files")) {
		t.Errorf("the content is %.100s…%s", digest.Content, digest.Content[len(digest.Content)-60:])
	}
}

// acyclic strikes out, again and again, the events that wait for nothing.
func acyclic(links []Link) bool {
	var edges []Edge
	for _, link := range links {
		edges = append(edges, link.Edges()...)
		for _, id := range []int64{link.Task, link.On} {
			edges = append(edges, Edge{From: Event{Task: id}, To: Event{id, true}})
		}
	}
	for before := -1; len(edges) != before; {
		before = len(edges)
		waiting := map[Event]bool{}
		for _, edge := range edges {
			waiting[edge.To] = true
		}
		edges = slices.DeleteFunc(edges, func(edge Edge) bool { return !waiting[edge.From] })
	}
	return len(edges) == 0
}

func TestBreakCyclesLeavesNoneAndSparesSoundGraphs(t *testing.T) {
	link := rapid.Custom(func(t *rapid.T) Link {
		return Link{
			rapid.Int64Range(1, 9).Draw(t, "task"), rapid.Int64Range(1, 9).Draw(t, "on"),
			rapid.Bool().Draw(t, "parent"),
		}
	})
	testkit.Property(t, func(t *rapid.T) {
		var old, added []Link
		for i, link := range rapid.SliceOfNDistinct(link, 0, 25, rapid.ID).Draw(t, "links") {
			if i%2 == 0 && acyclic(append(slices.Clone(old), link)) {
				old = append(old, link)
			} else {
				added = append(added, link)
			}
		}
		all := slices.Concat(old, added)
		broken := BreakCycles(all, func(link Link) bool { return slices.Contains(added, link) }, Number, 0)
		if acyclic(all) && len(broken) > 0 {
			t.Fatalf("broke %v in a sound graph", broken)
		}
		for _, b := range broken {
			added = slices.DeleteFunc(added, func(link Link) bool { return link == b.Link })
		}
		if !acyclic(slices.Concat(old, added)) {
			t.Fatalf("a cycle is left after breaking %v", broken)
		}
	})
}

func TestCellsSurviveJSON(t *testing.T) {
	row := Row{
		"null": {}, "large": {int64(1<<63 - 1)}, "float": {1.2345678}, "text": {"0"}, "bytes": {[]byte{0, 255}},
		"empty": {[]byte{}},
	}
	encoded, err := json.Marshal(row)
	testkit.Must(t, err)
	var decoded Row
	testkit.Must(t, json.Unmarshal(encoded, &decoded))
	if diff := cmp.Diff(row, decoded); diff != "" {
		t.Error(diff)
	}
}

func TestFold(t *testing.T) {
	if got, want := Fold("@AZ[ az Über ΟΔΟΣ οδος 計畫 🧾"), "@az[ az über οδοσ οδοσ 計畫 🧾"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// FuzzParseDate checks that a date which is accepted means the same when it is written out and read again.
func FuzzParseDate(f *testing.F) {
	for _, seed := range []string{"2027-12-31", "31.12.2027 14:30", "2027/1/2t03:04:05.6+01:00", "03/04/2027"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		date, err := ParseDate("date", text)
		if err != nil {
			if contracts.CodeOf(err) != contracts.Invalid {
				t.Fatalf("not a refusal: %v", err)
			}
			return
		}
		again, err := ParseDate("date", date.Time.Format(time.RFC3339Nano))
		if err != nil || !again.Time.Equal(date.Time) {
			t.Fatalf("%q is %v, and then %v: %v", text, date, again, err)
		}
	})
}
