package domain

import "testing"

func TestPlainSummaryLeavesPeoplesWordsAlone(t *testing.T) {
	for summary, want := range map[string]string{
		`Moved "a: \"in_progress\"" to in_progress: set due_date`: `Moved "a: "in_progress"" to in progress: set due_date`,
		`Created "C:\\new"`:     `Created "C:\new"`,
		`Created "cut short \…`: `Created "cut short \…`,
	} {
		if got := PlainSummary(summary); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
