package changes

import (
	"context"
	"database/sql"
	"slices"
	"strconv"
)

// Apply makes the change. It returns the number of rows changed, and an insert's first id as JSON.
// With observe, it also learns each row's key and digest afterwards, or else returns an Obstacle.
func (p *Plan) Apply(ctx context.Context, tx *Tx, observe bool) (changed int64, id []byte, err error) {
	tx.lasting = !p.Target().Transactional() || p.FiresUnchecked()
	if tx.MariaDB || !observe {
		return p.apply(ctx, tx, observe)
	}
	// MySQL hides triggers from an account without the TRIGGER privilege, but counts their statements.
	before, err := countWrites(ctx, tx)
	if err == nil {
		changed, id, err = p.apply(ctx, tx, observe)
	}
	if err != nil {
		return 0, nil, err
	}
	after, err := countWrites(ctx, tx)
	if err == nil && after-before > p.sent {
		err = Obstaclef("a trigger of table %q, which the account may not see, changes other rows", p.Target().Name)
	}
	return changed, id, err
}

func countWrites(ctx context.Context, tx *Tx) (statements int, err error) {
	const query = "SHOW SESSION STATUS WHERE Variable_name IN ('Com_insert','Com_insert_select','Com_replace','Com_replace_select'," +
		"'Com_update','Com_update_multi','Com_delete','Com_delete_multi')"
	err = tx.Each(ctx, query, func(row []sql.RawBytes) error {
		n, err := strconv.Atoi(string(row[1]))
		statements += n
		return err
	})
	return statements, err
}

func (p *Plan) apply(ctx context.Context, tx *Tx, observe bool) (changed int64, id []byte, err error) {
	switch p.Operation {
	case Insert:
		id, err = p.insert(ctx, tx, observe)
		return p.Taken, id, err
	case Update:
		changed, err = p.update(ctx, tx)
	case Delete:
		// The server would not count a named row that a cascade within the table reached first.
		changed = p.Taken
		_, err = p.onNamed(ctx, tx, "DELETE FROM "+p.Target().Quoted())
	}
	for _, part := range p.Parts {
		if err == nil && observe {
			err = part.observe(ctx, tx)
		}
	}
	return changed, nil, err
}

// onNamed runs an UPDATE or DELETE on the rows that the caller named.
func (p *Plan) onNamed(ctx context.Context, tx *Tx, statement string) (changed int64, err error) {
	if len(p.Target().Key) == 0 {
		changed, _, err = tx.Exec(ctx, statement+" WHERE "+p.where+" LIMIT "+strconv.FormatInt(p.Taken, 10))
		return changed, err
	}
	for rows := range slices.Chunk(p.named(), BatchSize) {
		p.sent++
		n, _, err := tx.Exec(ctx, statement+" WHERE "+BatchOf(rows, p.Target().Before).Any()+p.order())
		if err != nil {
			return 0, err
		}
		changed += n
	}
	return changed, nil
}

// observe looks for deleted rows too: what the server did counts, not what was foreseen.
func (p *Part) observe(ctx context.Context, tx *Tx) error {
	after := func(r *Row) string { return p.Key.equalAfter(r.Key, r.set) }
	err := Lookup(ctx, tx, p.ID(), p.Rows, after, p.state(), func(r *Row, row []sql.RawBytes) error { return p.learn(r, row) })
	if err == nil && slices.ContainsFunc(p.Rows, func(r *Row) bool { return (r.NewKey == "") != (r.Operation == Delete) }) {
		return p.lostTrack()
	}
	return err
}

// state selects what learn reads.
func (p *Part) state() string { return p.Key.Image() + "," + Digest(p.Fields.Image()) }

func (p *Part) learn(r *Row, state []sql.RawBytes) error {
	switch {
	case r.NewKey != "":
		return p.lostTrack()
	case state[1] == nil:
		return TooLarge(p.Name)
	}
	r.NewKey, r.Digest = Image(state[0]), string(state[1])
	return nil
}

func (p *Part) lostTrack() Obstacle {
	return Obstaclef("the server itself sets the key of table %q, so the changed rows cannot be found again", p.Name)
}

// TooLarge is the obstacle of a row that the server cannot pack.
func TooLarge(table string) Obstacle {
	return Obstaclef("a row of table %q is larger than the server's max_allowed_packet", table)
}
