package journal

import (
	"encoding/binary"
	"fmt"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
)

// rowSet is the rows of one table to which a step did the same thing.
type rowSet struct {
	domain.Name
	Operation changes.Operation `json:"operation"`
	Key       changes.Fields    `json:"key"`
	Fields    changes.Fields    `json:"fields"` // all for an insert or delete; for an update, those that it may change
	// Changed are the columns that an update assigns, or that a cascade does.
	Changed []string `json:"changed,omitempty"`
	// Concealed says that they count as changed even in a row that had their values already.
	Concealed bool `json:"concealed,omitempty"`
	// Others are the columns whose checksum ends each image from after the change. See changes.Group.
	Others  []string   `json:"others,omitempty"`
	Batches []rowBatch `json:"batches"`
	// Orphans and BrokenChecks are the rows that broke a foreign key, by its name, or a CHECK, by its condition,
	// before the change. The undo lets those rows alone break it again.
	Orphans      marked[string] `json:"orphans,omitempty"`
	BrokenChecks marked[string] `json:"broken_checks,omitempty"`
	// Adopted has, for each foreign key, the rows whose new values orphans referred to beforehand. Those are orphans
	// again after the undo.
	Adopted marked[string] `json:"adopted,omitempty"`

	format1 *format1Part
}

// rowBatch is as many rows as are held in memory at once. Before and After list the same rows in the same order.
type rowBatch struct {
	First  int     `json:"first"` // the number of its first row within the step
	Rows   int     `json:"rows"`
	Before seqSpan `json:"before,omitzero"`
	After  seqSpan `json:"after"`
	// Large is the seq of the first large value from before the change. They follow field by field, then row by row.
	Large int `json:"large,omitempty"`
}

// seqSpan is the rows of the journal that hold the pieces of packed states.
type seqSpan struct {
	From  int `json:"from"`
	Count int `json:"count"`
}

func (s seqSpan) condition() string { return fmt.Sprintf("seq>=%d AND seq<%d", s.From, s.From+s.Count) }

func keysOf(states []changes.State) []changes.Image {
	return changes.ImagesOf(states, func(state changes.State) changes.Image { return state.Key })
}

func packStates(states []changes.State) (packed []byte) {
	for _, state := range states {
		packed = append(binary.AppendUvarint(packed, uint64(len(state.Key))), state.Key...)
		packed = append(binary.AppendUvarint(packed, uint64(len(state.Image))), state.Image...)
	}
	return packed
}

func unpackStates(packed []byte, count int) ([]changes.State, error) {
	text := changes.Image(packed) // one copy, which all the images share
	var images []changes.Image
	for at := 0; at < len(packed); {
		length, size := binary.Uvarint(packed[at:])
		if size <= 0 || length > uint64(len(packed[at+size:])) {
			return nil, changes.ErrDamaged
		}
		end := at + size + int(length) //nolint:gosec // checked above
		images, at = append(images, text[at+size:end]), end
	}
	if len(images) != 2*count {
		return nil, changes.ErrDamaged
	}
	states := make([]changes.State, count)
	for i := range states {
		states[i] = changes.State{Key: images[2*i], Image: images[2*i+1]}
	}
	return states, nil
}

// rowMarks has a bit for each row of a step.
type rowMarks []byte

func (m rowMarks) has(row int) bool { return row/8 < len(m) && m[row/8]&(1<<(row%8)) != 0 }

func (m *rowMarks) add(row int) {
	for row/8 >= len(*m) {
		*m = append(*m, 0)
	}
	(*m)[row/8] |= 1 << (row % 8)
}

// marked has rowMarks for each of some things.
type marked[Thing comparable] map[Thing]rowMarks

func (m marked[Thing]) add(thing Thing, row int) {
	marks := m[thing]
	marks.add(row)
	m[thing] = marks
}

// in returns a function that marks a row by its place in a batch.
func (m marked[Thing]) in(batch rowBatch) func(Thing, int) {
	return func(thing Thing, at int) { m.add(thing, batch.First+at) }
}
