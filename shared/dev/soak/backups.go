//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"time"
)

// backupLoad adds batches of tasks and clears them, at a gentler pace than the other loads.
type backupLoad struct{ batches }

func (l *backupLoad) step(a *agent) {
	l.split(a)
	a.call("clear_all_tasks", `{"confirm":true}`)
	time.Sleep(200 * time.Millisecond)
}

// verify restores every backup, after which no acknowledged task may be missing.
func (l *backupLoad) verify(a *agent) string {
	restored := 0
	for {
		var page struct {
			Backups []struct{ ID json.RawMessage }
		}
		if json.Unmarshal([]byte(a.must("tasks_restore", `{"offset":%d}`, restored).Text), &page) != nil ||
			len(page.Backups) == 0 {
			break
		}
		for _, backup := range page.Backups {
			a.must("tasks_restore", `{"backup":%s}`, backup.ID)
		}
		restored += len(page.Backups)
	}
	l.check(a)
	return fmt.Sprintf("restoring %d backups brought back %d batches as the replies said", restored, len(l.outcomes))
}
