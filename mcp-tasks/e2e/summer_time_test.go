package e2e

import (
	"fmt"
	"testing"
	"time"

	"mcp-servers/shared/dev/testkit"
)

// storeWithSummerTime is on a server whose summer time ends at the given moment.
func storeWithSummerTime(t *testing.T, change time.Time) *store {
	t.Helper()
	s := storeOn(t, testkit.NewServer(t).NewDatabase(t))
	s.exec(t, fmt.Sprintf(`INSERT INTO mysql.time_zone VALUES (1, 'N');
		INSERT INTO mysql.time_zone_name VALUES ('Autumn', 1);
		INSERT INTO mysql.time_zone_transition_type VALUES (1, 0, 3600, 0, 'W'), (1, 1, 7200, 1, 'S');
		INSERT INTO mysql.time_zone_transition VALUES (1, %d, 1), (1, %d, 0);
		SET GLOBAL time_zone = 'Autumn'`, change.AddDate(0, -7, 0).Unix(), change.Unix()))
	return s
}

func TestTimesKeepTheirOrderWhenSummerTimeEnds(t *testing.T) {
	t.Parallel()
	target := storeWithSummerTime(t, time.Date(2025, 10, 26, 1, 0, 0, 0, time.UTC))
	source := embeddedStore(t)
	client := source.connect(t)
	times := []string{"02:00:00+02:00", "02:50:00+02:00", "02:59:59+02:00", "02:00:00+01:00", "02:10:00.5+01:00",
		"02:59:59+01:00", "03:00:00+01:00"}
	var newestFirst string
	for i, text := range times {
		create(t, client, text, nil)
		client.OK(t, "tasks_comment", args{"id": 1, "text": text})
		moment, err := time.Parse(time.RFC3339, "2025-10-26T"+text)
		testkit.Must(t, err)
		stamp := moment.UTC().Format("2006-01-02 15:04:05.000000")
		source.exec(t, "UPDATE tasks SET created_at = ?, updated_at = ? WHERE id = ?", stamp, stamp, i+1)
		source.exec(t, "UPDATE mcp_task_comments SET created_at = ? WHERE id = ?", stamp, i+1)
		newestFirst = ",2025-10-26T" + text + newestFirst
	}
	file := taskFile(t, source.succeed(t, "export"))
	target.succeed(t, "import", file)
	reader := target.connect(t)
	same(t, "the tasks' times", ","+each(reader.OK(t, "tasks_list", args{"compact": false}), "tasks", "created_at"),
		newestFirst)
	same(t, "the comments' times", ","+each(reader.OK(t, "tasks_get", args{"id": 1}), "comments", "created_at"),
		newestFirst)

	// Task 2 was changed at the first 02:50, and task 5 at the second 02:10. The file has both from in between.
	source.exec(t, "UPDATE tasks SET title = 'theirs', updated_at = '2025-10-26 01:05:00' WHERE id IN (2, 5)")
	target.succeed(t, "import", "--update", taskFile(t, source.succeed(t, "export")))
	reader.OK(t, "tasks_get", args{"id": 2}).Want(t, "task.title", "theirs")
	reader.OK(t, "tasks_get", args{"id": 5}).Want(t, "task.title", times[4])

	id := create(t, reader, "Later", args{"due_date": "2025-10-26 02:30", "defer_until": "2025-10-26T02:30:00+01:00"})
	reader.OK(t, "tasks_get", args{"id": id}).
		Want(t, "task.due_date", "2025-10-26T02:30:00+02:00", "task.defer_until", "2025-10-26T02:30:00+01:00")
}
