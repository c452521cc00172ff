package journal

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/shared/dbpool"
)

// Lost is what skipped rows have not got back. A script may have archived it before or after it removed it, and the
// undo must not take the archive away too. So a row stays if its statement read a table with such a row, or if it
// visibly holds such values, however they got there.
type Lost struct {
	Tables []domain.Name
	values traces
}

// ValuesOnly is what a rehearsal tells the real undo. The tables count only for the steps before the skipped row's.
func (l Lost) ValuesOnly() Lost { return Lost{values: l.values} }

// copiedFromLost reports whether a step took values from one of the Lost tables.
// Which row is a copy of which is not known, and nor is what a view shows.
func (u *rowUndo) copiedFromLost(ctx context.Context, step *Step) (bool, error) {
	if len(u.Lost.Tables) == 0 {
		return false, nil
	}
	for _, name := range step.Sources {
		table, err := u.tx.Open(ctx, name)
		if err != nil && dbpool.Number(err) != dbpool.ErrUnknownTable {
			return false, err
		}
		isSource := func(lost domain.Name) bool { return changes.SameTable(u.tx.Session, lost, name) }
		if err == nil && table.View || slices.ContainsFunc(u.Lost.Tables, isSource) {
			return true, nil
		}
	}
	return false, nil
}

// traces has a phrase for each of some values: its first words, by which it is known also inside a longer text,
// such as JSON.
type traces map[string]trace

type trace struct {
	set     *rowSet // the only one that has lost it, if there is just one
	rows    int
	telling bool // it shows a copy by itself. A short value, such as 0, does so only beside another.
}

const phraseWords, tellingBytes = 3, 4

// merge adds other traces, and reports whether that is news.
func (t traces) merge(others traces) (news bool) {
	for phrase, other := range others {
		if known, found := t[phrase]; !found || known.set != nil && known.set != other.set {
			t.add(phrase, other)
			news = true
		}
	}
	return news
}

func (t traces) add(phrase string, more trace) {
	if known, found := t[phrase]; found {
		if more.rows, more.telling = more.rows+known.rows, more.telling || known.telling; known.set != more.set {
			more.set = nil
		}
	}
	t[phrase] = more
}

var trailingZeros = regexp.MustCompile(`(\.\d*?)0+\b`)

// wordsOf splits each value of a row's wanted fields. A number has the same words in columns of any type and scale.
func wordsOf(fields changes.Fields, cells []changes.Cell, wanted func(field int) bool) (values [][]string) {
	isGap := func(r rune) bool { return r < utf8.RuneSelf && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for i, f := range fields {
		if !wanted(i) || f.Computed {
			continue
		}
		if words := strings.FieldsFunc(trailingZeros.ReplaceAllString(f.Text(cells[i]), "$1"), isGap); len(words) > 0 {
			values = append(values, words)
		}
	}
	return values
}

func (u *setUndo) keyWords(key changes.Image) [][]string {
	cells, err := u.Key.Cells(key)
	return wordsOf(u.Key, cells, func(int) bool { return err == nil })
}

func phrasesOf(values [][]string) []string {
	phrases := changes.BatchOf(values, func(words []string) string {
		return strings.Join(words[:min(len(words), phraseWords)], " ")
	})
	slices.Sort(phrases)
	return slices.Compact(phrases)
}

// noteLost notes what a skipped row does not get back.
func (u *setUndo) noteLost(e *entry) {
	if e.oldKey != "" {
		u.Lost.Tables = domain.Union(u.Lost.Tables, u.Name)
	}
	if !u.options.SkipConflicts || u.format1 != nil {
		return
	}
	changed := func(field int) bool { return u.wrote(e, field) }
	if e.newKey != "" && u.isStuck(e) { // what the later step lost was the script's own work
		for _, phrase := range phrasesOf(wordsOf(u.Fields, e.written, changed)) {
			left := u.missed[phrase]
			if left.rows--; left.rows > 0 {
				u.missed[phrase] = left
			} else {
				delete(u.missed, phrase)
			}
		}
	}
	values := wordsOf(u.Fields, e.old, func(field int) bool { return e.oldKey != "" && changed(field) })
	if len(values) == 0 {
		return
	}
	phrases := phrasesOf(append(values, u.keyWords(e.oldKey)...))
	for _, phrase := range phrases {
		u.missed.add(phrase, trace{u.rowSet, 1, len(phrase) >= tellingBytes || len(phrases) == 1})
	}
}

// mayBeOnlyCopy reports whether undoing a row could erase values that a skipped row has lost.
func (u *setUndo) mayBeOnlyCopy(e *entry) bool {
	if e.newKey == "" || u.copiesLost || len(u.Lost.values) == 0 || u.format1 != nil {
		return e.newKey != "" && u.copiesLost
	}
	found, telling := map[string]bool{}, false
	search := func(values [][]string) {
		for _, words := range values {
			for start := range words {
				for end := start + 1; end <= min(start+phraseWords, len(words)); end++ {
					phrase := strings.Join(words[start:end], " ")
					if lost, isLost := u.Lost.values[phrase]; isLost && lost.set != u.rowSet {
						found[phrase], telling = true, telling || lost.telling
					}
				}
			}
		}
	}
	if search(wordsOf(u.Fields, e.written, func(field int) bool { return u.wrote(e, field) })); telling {
		return true
	}
	if len(found) > 0 {
		search(u.keyWords(e.newKey))
	}
	isLarge := func(cell changes.Cell) bool { return !cell.Whole() } // only its start can be searched
	return len(found) > 1 || e.oldKey == "" && slices.ContainsFunc(e.written, isLarge)
}
