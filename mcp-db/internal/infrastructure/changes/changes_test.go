package changes

import (
	"database/sql"
	"slices"
	"strconv"
	"testing"

	"mcp-servers/mcp-db/internal/domain"
)

func TestATriggerWithSeveralEventsFiresOnEach(t *testing.T) {
	row := []sql.RawBytes{[]byte("audit"), []byte("insert,update"), []byte("DELETE FROM other")} // as on MariaDB 12
	table := Table{Triggers: scanTriggers(domain.Name{}, row)}
	for operation, want := range map[Operation]int{Insert: 1, Update: 1, Delete: 0} {
		if got := len(table.TriggersOn(operation)); got != want {
			t.Errorf("%s fires %d triggers, want %d", operation, got, want)
		}
	}
}

func TestARangeNamesNoRowButTheGivenOnes(t *testing.T) {
	key := Fields{{Name: "id", Form: formNumber}}
	keysOf := func(numbers []int64) (keys []Image) {
		for _, n := range numbers {
			keys = append(keys, key.PackKey([]sql.RawBytes{strconv.AppendInt(nil, n, 10)}))
		}
		return keys
	}
	var every, even []int64
	for n := range int64(20) {
		every, even = append(every, n), append(even, 2*n)
	}
	for _, c := range []struct {
		numbers []int64
		span    Span
		want    string
	}{
		{append(slices.Clip(every), 21, -5), nil, "(`id` BETWEEN 0 AND 18 OR `id`=19 OR `id` IN (-5,21))"},
		{even[:3], nil, "(`id` IN (0,2,4))"},
		{even, even, "(`id` BETWEEN 0 AND 36 OR `id`=38)"},
		{slices.Delete(slices.Clone(even), 17, 18), even, "(`id` BETWEEN 0 AND 30 OR `id`=32 OR `id` IN (36,38))"},
	} {
		if got := c.span.Any(key, keysOf(c.numbers)); got != c.want {
			t.Errorf("%v gave %s, want %s", c.numbers, got, c.want)
		}
	}
}
