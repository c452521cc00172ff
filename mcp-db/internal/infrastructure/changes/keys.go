package changes

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"

	"mcp-servers/mcp-db/internal/infrastructure/values"
)

// Equal is the condition that a row has this key. A damaged key matches nothing.
func (fields Fields) Equal(key Image) string { return fields.equalAfter(key, nil) }

// equalAfter is Equal once the columns in set have taken their new values.
func (fields Fields) equalAfter(key Image, set map[string]values.Literal) string {
	cells, err := fields.Cells(key)
	if err != nil {
		return matchesNothing
	}
	terms := make([]string, len(fields))
	for i, f := range fields {
		if value := set[f.Name]; value != unknown {
			terms[i] = f.Quoted() + "=" + string(value)
		} else {
			terms[i] = f.equals(cells[i])
		}
	}
	return strings.Join(terms, " AND ")
}

// Any is the condition that a row has one of the keys.
func (fields Fields) Any(keys []Image) string { return fields.anyAmong(keys, nil) }

// anyAmong is Any, given every key that the table has within some span, in order.
func (fields Fields) anyAmong(keys []Image, span []int64) string {
	if len(keys) == 0 {
		return matchesNothing
	}
	if numbers := fields.integers(keys); numbers != nil {
		return anyInteger(fields[0].Quoted(), numbers, span)
	}
	return fields.Listed(keys)
}

// Listed is Any for keys that may well be absent. It uses no range, which would then lock the next row that is there.
func (fields Fields) Listed(keys []Image) string {
	if len(keys) == 1 || slices.ContainsFunc(fields, Field.IsInstant) {
		return BatchOf(keys, fields.Equal).Any()
	}
	return fields.in(BatchOf(keys, func(key Image) string {
		cells, _ := fields.Cells(key) // a damaged key is a syntax error
		literals := make([]string, len(cells))
		for i, cell := range cells {
			literals[i] = fields[i].Literal(cell)
		}
		return strings.Join(literals, ",")
	}))
}

// in is the condition that the fields hold one of the tuples, each a list of literals.
func (fields Fields) in(tuples []string) string {
	if len(fields) == 1 {
		return fields[0].Quoted() + " IN (" + strings.Join(tuples, ",") + ")"
	}
	return "(" + strings.Join(BatchOf(fields, Field.Quoted), ",") + ") IN ((" + strings.Join(tuples, "),(") + "))"
}

// integers returns the keys as numbers, or nil unless each is one whole number.
func (fields Fields) integers(keys []Image) []int64 {
	if len(fields) != 1 || fields[0].Form != formNumber || strings.HasPrefix(fields[0].Type, "year") {
		return nil
	}
	numbers := make([]int64, len(keys))
	for i, key := range keys {
		number, err := strconv.Atoi(string(key[strings.IndexByte(string(key), ';')+1:]))
		if err != nil {
			return nil
		}
		numbers[i] = int64(number)
	}
	return numbers
}

// anyInteger names long runs of neighbours by a range, which the server reads five times as fast as a list.
func anyInteger(column string, numbers, span []int64) string {
	const shortestRun, mostRuns = 16, 16 // each row is tested against every range
	slices.Sort(numbers)
	var terms Batch
	var list []byte
	for len(numbers) > 0 {
		length := runLength(numbers, span)
		run := numbers[:length]
		if length >= shortestRun && len(terms) < mostRuns {
			terms, run = append(terms, between(column, run)), nil
		}
		for _, number := range run {
			list = strconv.AppendInt(append(list, ','), number, 10)
		}
		numbers = numbers[length:]
	}
	if len(list) > 0 {
		terms = append(terms, column+" IN ("+string(list[1:])+")")
	}
	return terms.Any()
}

// runLength counts the first numbers between which the table has no other key.
func runLength(numbers, span []int64) int {
	at, inSpan := slices.BinarySearch(span, numbers[0])
	length := 1
	for length < len(numbers) {
		nextInSpan := inSpan && at+length < len(span) && span[at+length] == numbers[length]
		if inSpan = nextInSpan; !nextInSpan && numbers[length] != numbers[length-1]+1 {
			break
		}
		length++
	}
	return length
}

// between names the last number apart, because a range also locks the row after its end.
func between(column string, run []int64) string {
	format := func(i int) string { return strconv.FormatInt(run[i], 10) }
	return column + " BETWEEN " + format(0) + " AND " + format(len(run)-2) + " OR " + column + "=" + format(len(run)-1)
}

// Choose is SQL that gives each row among the keys its own choice, as a string.
func (fields Fields) Choose(keys []Image, choices []string) string {
	numbers := fields.integers(keys)
	if numbers == nil {
		return "ELT(1+" + BatchOf(keys, fields.Equal).Place() + "," + strings.Join(choices, ",") + ")"
	}
	order := make([]int, len(keys))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(numbers[a], numbers[b]) })
	first, last := numbers[order[0]], numbers[order[len(order)-1]]
	place := fields[0].Quoted() + "-(" + strconv.FormatInt(first, 10) + ")+1"
	if last-first != int64(len(keys)-1) {
		sorted := BatchOf(order, func(i int) string { return strconv.FormatInt(numbers[i], 10) })
		place = "INTERVAL(" + fields[0].Quoted() + "," + strings.Join(sorted, ",") + ")" // a binary search
	}
	return "ELT(" + place + "," + strings.Join(BatchOf(order, func(i int) string { return choices[i] }), ",") + ")"
}

// ChooseLimit is how many keys one Choose should get. Keys that are not numbers are tried one by one.
func (fields Fields) ChooseLimit(keys []Image) int {
	if fields.integers(keys) == nil {
		return 50
	}
	return maxKeysPerStatement
}

// ChooseValue is SQL that gives each row among the keys its own cell of a field.
func (fields Fields) ChooseValue(keys []Image, f Field, cells []Cell) string {
	literals := BatchOf(cells, f.Literal)
	if !slices.ContainsFunc(literals, func(literal string) bool { return literal != literals[0] }) {
		return literals[0]
	}
	for i := range literals {
		if f.Form == formFloat && !cells[i].Null { // the server would print it with too few digits
			literals[i] = "'" + literals[i] + "'"
		}
	}
	if f.Form == formBit || strings.HasPrefix(f.Type, "year") { // both read a string differently from a number
		return "CAST(" + fields.Choose(keys, literals) + " AS UNSIGNED)"
	}
	return fields.Choose(keys, literals)
}

const (
	maxKeysPerStatement = 10_000
	// MaxStatementBytes keeps a statement, whose values may double as text, within a max_allowed_packet of 1 MB.
	MaxStatementBytes = 256 << 10
	// maxBatchBytes bounds the images that are read in one go.
	maxBatchBytes = 8 << 20
)

// Chunks cuts items into pieces of at most limit items and MaxStatementBytes. A larger item is a piece of its own.
func Chunks[Item any](items []Item, limit int, size func(Item) int) iter.Seq[[]Item] {
	return func(yield func([]Item) bool) {
		for len(items) > 0 {
			length, bytes := 1, size(items[0])
			for ; length < min(limit, len(items)); length++ {
				if bytes += size(items[length]); bytes > MaxStatementBytes {
					break
				}
			}
			if !yield(items[:length]) {
				return
			}
			items = items[length:]
		}
	}
}

// batchLimit is how many rows one statement may name by their key, if it reads these fields of them.
func (fields Fields) batchLimit(read Fields) int {
	limit := maxKeysPerStatement / max(len(fields)*len(fields), 1) // the optimizer gives up on more ranges
	if slices.ContainsFunc(fields, Field.IsInstant) {
		limit = BatchSize
	}
	rowBytes := 1
	for _, f := range read {
		rowBytes += f.mostBytes()
	}
	return max(min(limit, maxBatchBytes/rowBytes), 1)
}
