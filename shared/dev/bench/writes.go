package main

import (
	"fmt"
	"path/filepath"
	"time"

	"mcp-servers/shared/dev/testkit"
)

// largeWrite is a change to some rows of the table sale, as a call and as the bare statement.
type largeWrite struct {
	label, tool, args, bare string
}

func largeWrites(rows int) []largeWrite {
	apply := func(label, sql string) largeWrite {
		return largeWrite{label, "db_apply", fmt.Sprintf(`{"sql":%q,"max_rows":100000}`, sql), sql}
	}
	byRange := fmt.Sprintf("UPDATE sale SET n = n + 1 WHERE id BETWEEN 1001 AND %d", 1000+rows)
	return []largeWrite{
		{"db_update by key range", "db_update", fmt.Sprintf(
			`{"table":"sale","where":{"id":{"between":[1001,%d]}},"expressions":{"n":"n + 1"},"limit":%d}`, 1000+rows,
			rows),
			byRange},
		apply("db_apply, the same", byRange),
		apply("db_apply, ids with gaps",
			fmt.Sprintf("UPDATE sale SET n = n + 1 WHERE id BETWEEN 2000001 AND %d", 2_000_000+2*rows)),
		apply("db_apply, scattered text",
			fmt.Sprintf("UPDATE sale SET note = CONCAT(note, '!') WHERE shop < %d", rows/1000)),
	}
}

// compareWrites times large writes and their undo against the bare statement, in turns, on a million rows.
func (l *lab) compareWrites() error {
	const turns, writeTarget, undoTarget = 7, 4, 5
	database, err := l.database("writes",
		`CREATE TABLE sale (id INT PRIMARY KEY, shop INT, n INT, note VARCHAR(40), KEY (shop));
		INSERT INTO sale SELECT IF(seq > 500000, 1000000 + 2 * seq, seq), seq % 1000, seq % 97, CONCAT('note ', seq)
		FROM seq_1_to_1000000; ANALYZE TABLE sale`)
	if err != nil {
		return err
	}
	process, err := testkit.Spawn(filepath.Join(l.bin, "mcp-db"), testkit.Options{Env: database.Env()})
	if err != nil {
		return err
	}
	defer process.Close()
	wire, err := testkit.NewWire(process)
	if err != nil {
		return err
	}
	call := func(times *timings, tool, args string) (testkit.Reply, error) {
		start := time.Now()
		reply, err := wire.Call(tool, args)
		if *times = append(*times, time.Since(start)); err == nil && reply.IsError {
			err = fmt.Errorf("%s: %s", tool, reply.Text)
		}
		return reply, err
	}
	printHeader("Large writes: median in ms, and times the bare statement", "Rows", "Write", "Bare", "Write", "Undo",
		"")
	for _, rows := range []int{10_000, 100_000} {
		for _, write := range largeWrites(rows) {
			var bare, written, undone timings
			for range turns {
				start := time.Now()
				if _, err := database.DB.Exec(write.bare); err != nil {
					return err
				}
				bare = append(bare, time.Since(start))
				reply, err := call(&written, write.tool, write.args)
				if err == nil {
					_, err = call(&undone, "db_undo", `{"undo_id":`+reply.Raw("undo_id")+`}`)
				}
				if err != nil {
					return err
				}
			}
			cell := func(times timings) string {
				return fmt.Sprintf("%s (%.1fx)", figure(times.median()), times.median()/bare.median())
			}
			verdict := "met"
			if written.median() > writeTarget*bare.median() || undone.median() > undoTarget*bare.median() {
				verdict = "**missed**"
			}
			printRow(fmt.Sprint(rows), write.label, figure(bare.median()), cell(written), cell(undone), verdict)
		}
	}
	peak, err := process.PeakMemory()
	fmt.Printf("\nThe targets are %dx for a write and %dx for its undo. Peak memory: %s MB.\n",
		writeTarget, undoTarget, figure(megabytes(peak)))
	return err
}
