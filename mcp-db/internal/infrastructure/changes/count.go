package changes

import (
	"context"
	"database/sql"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
)

// CheckCount fails if the server wrote more rows than were recorded, given how many of the old ones have changed.
func (p *Plan) CheckCount(ctx context.Context, tx *Tx, changed int64) error {
	// The server counts an overwritten row twice, and once more if it adds it to a history.
	perRow := int64(2)
	if p.Target().Versioned {
		perRow++
	}
	unexplained := p.affected - p.inserted - perRow*changed
	if p.Verb == domain.Replace { // the new row is among the inserted ones
		unexplained += changed
	}
	if !p.foresees || unexplained <= 0 {
		return nil
	}
	repeats, err := p.repeats, error(nil)
	if p.upserts() && unexplained > perRow*repeats {
		repeats, err = p.countRepeats(ctx, tx)
	}
	explained := p.upserts() && unexplained <= perRow*repeats
	// A repeat that changed nothing leaves room in the count for a row that has joined the source meanwhile.
	mayPin := p.Select.SQL != "" && !p.PinSource
	if err == nil && explained && mayPin && !p.Select.Volatile {
		var stale bool
		stale, err = p.sourceChanged(ctx, tx)
		explained = !stale
	}
	switch {
	case err != nil || explained:
		return err
	case mayPin:
		return ErrSourceChanged
	}
	return Obstaclef("it writes rows of table %q that could not be foreseen from its values", p.Target().Name)
}

// countRepeats adds the offered values that only the server knows to be the same, such as 'a' and 'A'.
// Those lead to one row.
func (p *Plan) countRepeats(ctx context.Context, tx *Tx) (int64, error) {
	part, repeats := p.Target(), p.repeats
	for i, index := range p.indexes {
		query := func(tuple string) string {
			return "SELECT " + part.Key.Select() + " FROM " + part.By(index) + where(index.in([]string{tuple}))
		}
		seen := map[Image]bool{}
		for some := range Chunks(p.tuplesIn[i], BatchSize, func(tuple string) int { return len(query(tuple)) }) {
			err := tx.Each(ctx, strings.Join(BatchOf(some, query), ";"), func(cells []sql.RawBytes) error {
				key := part.Key.PackKey(cells)
				if seen[key] {
					repeats++
				}
				seen[key] = true
				return nil
			})
			if err != nil {
				return 0, err
			}
		}
	}
	return repeats, nil
}
