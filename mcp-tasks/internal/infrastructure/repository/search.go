package repository

import (
	"fmt"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
)

// matcher gives the condition, and its arguments, that one of the columns holds a folded text in any letter case.
type matcher func(folded string, columns ...string) (string, []any)

func matchInSQLite(folded string, columns ...string) (string, []any) {
	return "contains_folded(?, " + strings.Join(columns, ", ") + ")", []any{folded}
}

func matchInMySQL(folded string, columns ...string) (string, []any) {
	return anyOf(columns, "INSTR(CAST("+foldSQL+" AS BINARY), CAST(? AS BINARY)) > 0", folded)
}

// matchInMariaDB lists each letter's spellings in a pattern, which is several times as fast as folding the columns.
// MySQL can't do the same: it fails a pattern that takes many steps.
func matchInMariaDB(folded string, columns ...string) (string, []any) {
	var pattern strings.Builder
	for _, letter := range folded {
		pattern.WriteString("[")
		for _, spelling := range domain.Spellings(letter) {
			fmt.Fprintf(&pattern, `\x{%x}`, spelling)
		}
		pattern.WriteString("]")
	}
	return anyOf(columns, "%s REGEXP CONVERT(? USING utf8mb4) COLLATE utf8mb4_bin", pattern.String())
}

func anyOf(columns []string, format, argument string) (string, []any) {
	terms, args := make([]string, len(columns)), make([]any, len(columns))
	for i, column := range columns {
		terms[i], args[i] = fmt.Sprintf(format, column), argument
	}
	return "(" + strings.Join(terms, " OR ") + ")", args
}

// addMatch requires that one of the columns holds a text, in any letter case.
func (tx *Tx) addMatch(where *conditions, text string, columns ...string) {
	term, args := tx.dialect.match(domain.Fold(text), columns...)
	where.add(term, args...)
}

// addSearch requires that a task t holds the filter's search in one of its own texts, its results or its comments.
func (tx *Tx) addSearch(where *conditions, filter domain.Filter) {
	var anywhere conditions
	tx.addMatch(&anywhere, filter.Search, "t.title", "t.description", "t.notes", "t.verification_criteria")
	for _, attached := range []struct {
		table   string
		columns []string
	}{
		{"task_results", []string{"x.response", "x.error_message"}},
		{"mcp_task_comments", []string{"x.body"}},
	} {
		// One pass over a table costs less than a look into it for each task.
		var rows conditions
		rows.add("+o.project = ?", tx.project)
		if filter.Status != "" && filter.Status != domain.UnknownStatus {
			rows.add("+o.status = ?", string(filter.Status))
		}
		tx.addMatch(&rows, filter.Search, attached.columns...)
		source := attached.table + " x CROSS JOIN tasks o ON o.id = x.task_id"
		anywhere.add("t.id IN (SELECT x.task_id FROM "+source+" WHERE "+rows.String()+")", rows.args...)
	}
	where.add("("+strings.Join(anywhere.terms, " OR ")+")", anywhere.args...)
}
