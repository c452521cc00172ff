//go:build linux

package main

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

const (
	ledgerTable = `CREATE TABLE ledger (
		id INT PRIMARY KEY AUTO_INCREMENT, batch VARCHAR(20) NOT NULL, n INT NOT NULL, KEY (batch))`
	batchSize = 3
	absent    = -1
)

// rowLoad inserts, reads, updates, deletes and undoes batches of rows, which always hold one value of n.
type rowLoad struct {
	possible sync.Map // batch to the values of n that it may have
}

func (l *rowLoad) step(a *agent) {
	batch := a.token()
	n := absent
	// write reports whether the batch is known to hold next, and so can be written again.
	write := func(next int, tool, format string, args ...any) (undoID string, ok bool) {
		reply, result := a.call(tool, format, args...)
		l.possible.Store(batch, map[outcome][]int{done: {next}, failed: {n}, unknown: {n, next}}[result])
		n = next
		return reply.Raw("undo_id"), result == done
	}
	rows := strings.Repeat(fmt.Sprintf(`,{"batch":%q,"n":0}`, batch), batchSize)[1:]
	_, ok := write(0, "db_insert", `{"table":"ledger","rows":[%s]}`, rows)
	for ok && n != absent && a.random.IntN(4) > 0 {
		reply, result := a.call("db_select",
			`{"query":"SELECT SUM(n) AS total FROM ledger WHERE batch = ?","params":[%q]}`, batch)
		if result == done && reply.Get("data.0.total") != fmt.Sprint(batchSize*n) {
			a.violation("batch %s should hold %d, and reads as %s", batch, n, reply.Text)
		}
		before, undoID := n, ""
		if a.random.IntN(3) > 0 {
			undoID, ok = write(n+1, "db_update", `{"table":"ledger","where":{"batch":%q},"expressions":{"n":"n + 1"}}`, batch)
		} else {
			undoID, ok = write(absent, "db_delete", `{"table":"ledger","where":{"batch":%q}}`, batch)
		}
		if ok && a.random.IntN(3) == 0 {
			_, ok = write(before, "db_undo", `{"undo_id":%s}`, undoID)
		}
	}
}

func (l *rowLoad) verify(a *agent) string {
	var stored []struct {
		Batch             string
		Size, Least, Most int
	}
	const byBatch = "SELECT batch, COUNT(*) AS size, MIN(n) AS least, MAX(n) AS most FROM ledger GROUP BY batch"
	if err := a.database.DB.Select(&stored, byBatch); err != nil {
		a.violation("reading the ledger: %w", err)
	}
	values := map[string]int{}
	for _, b := range stored {
		values[b.Batch] = b.Least
		if b.Size != batchSize || b.Least != b.Most {
			a.violation("batch %s is half applied: %+v", b.Batch, b)
		}
	}
	batches := 0
	for batch, possible := range l.possible.Range {
		batches++
		n, present := values[batch.(string)]
		if !present {
			n = absent
		}
		if !slices.Contains(possible.([]int), n) {
			a.violation("batch %s holds %d, and the replies allow only %v", batch, n, possible)
		}
	}
	return fmt.Sprintf("%d batches are as the replies said; undoing %d records emptied the table", batches, undoAll(a))
}

// undoAll takes back the whole journal. Only if every committed change has its record does that empty the table.
func undoAll(a *agent) int {
	var ids []int64
	var left int
	err := a.database.DB.Select(&ids,
		"SELECT id FROM "+a.database.Own("mcp_undo")+" WHERE seq = 0 AND state = 'done' ORDER BY id DESC")
	for _, id := range ids {
		a.must("db_undo", `{"undo_id":%d}`, id)
	}
	if err == nil {
		err = a.database.DB.Get(&left, "SELECT COUNT(*) FROM ledger")
	}
	if err != nil {
		a.violation("reading the journal: %w", err)
	} else if left > 0 {
		a.violation("%d rows are left after undoing every record", left)
	}
	return len(ids)
}
