package validators

import (
	"fmt"
	"testing"

	"mcp-servers/mcp-db/internal/config"
)

func TestReadView(t *testing.T) {
	const head = "CREATE ALGORITHM=UNDEFINED DEFINER=`AS`@`%` SQL SECURITY DEFINER VIEW `v` AS "
	for query, want := range map[string]string{
		"select abs(`t`.`n`) AS `f(` from (`t` join `other`.`u` " +
			"on(`other`.`u`.`n` = 1)) WITH CASCADED CHECK OPTION": "[app.t other.u] true",
		"with `c` (`n`) as (select 1 from `t`) select `c`.`n` AS `n` from `c`": "[app.t] true",
		"select `f`(1) AS `n` from `t`":                                        "[app.t] false",
		"select `other`.`f`() AS `n`":                                          "[] false",
		"select get_lock('a',0) AS `n` from `t`":                               "[app.t] false",
		"select last_insert_id(1) AS `n` from `t`":                             "[app.t] false",
		"select 1 from `t` where 'never closed":                                "[app.t] false",
	} {
		view := ReadView(config.Server{}, "app", head+query)
		if got := fmt.Sprint(view.Tables, view.Inert); got != want || view.Head != head {
			t.Errorf("%s: got %s after %q, want %s", query, got, view.Head, want)
		}
	}
}
