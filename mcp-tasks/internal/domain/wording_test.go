package domain

import "testing"

func TestPlainSummaryLeavesPeoplesWordsAlone(t *testing.T) {
	for summary, want := range map[string]string{
		`Moved "a: \"ai_task\"" to in_progress: due_date`: `Moved "a: "ai_task"" to in progress: due_date`,
		`Created "C:\\new"`:     `Created "C:\new"`,
		`Created "cut short \…`: `Created "cut short \…`,
	} {
		if got := PlainSummary(summary); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
