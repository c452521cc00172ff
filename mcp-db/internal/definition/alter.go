package definition

import (
	"cmp"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
)

// Sources says, by its name in lower case, which existing column each column of a wanted definition takes its values
// from. One without an entry is new. Nil stands for the columns of the same names.
type Sources map[string]string

// Of returns the column of a table that a wanted column comes from.
func (s Sources) Of(wanted Column, t *Table) (Column, bool) {
	if s == nil {
		return t.Column(wanted.Name)
	}
	return t.Column(s[strings.ToLower(wanted.Name)])
}

// Alter returns the clauses of the ALTER TABLE that turns one definition into another, or "" if they agree.
// It adds no foreign key, as MariaDB cannot drop and add one name in the same statement; see AddForeignKeys.
func Alter(now, want *Table, sources Sources) string {
	var clauses []string
	for _, key := range Missing(now.ForeignKeys, want.ForeignKeys) {
		clauses = append(clauses, "DROP FOREIGN KEY "+domain.QuoteName(key.Name))
	}
	for _, check := range Missing(now.Checks, want.Checks) {
		clauses = append(clauses, "DROP CONSTRAINT "+domain.QuoteName(check.Name))
	}
	clauses = slices.Concat(clauses, columnClauses(now, want, sources), indexClauses(now.Indexes, want.Indexes))
	for _, check := range Missing(want.Checks, now.Checks) {
		clauses = append(clauses, "ADD "+checkSQL(check))
	}
	text := strings.Join(append(clauses, optionClauses(now, want)...), ", ")
	if now.Partitioning != want.Partitioning {
		return join(text, cmp.Or(want.Partitioning, "REMOVE PARTITIONING"))
	}
	return text
}

// AddForeignKeys returns the clauses that give a table foreign keys. They declare its plain indexes again, which costs
// nothing, because the server would otherwise replace those that it once made for such keys, under other names.
func AddForeignKeys(t *Table, keys []ForeignKey) string {
	plain := slices.DeleteFunc(slices.Clone(t.Indexes), func(i Index) bool { return !i.plain() })
	clauses := replaceIndexes(plain, plain)
	for _, key := range keys {
		clauses = append(clauses, "ADD "+key.SQL())
	}
	return strings.Join(clauses, ", ")
}

func columnClauses(now, want *Table, sources Sources) (clauses []string) {
	var staying []string // in their present order, and not yet in place
	for _, c := range now.Columns {
		isSource := func(wanted Column) bool {
			source, found := sources.Of(wanted, now)
			return found && source.Name == c.Name
		}
		if slices.ContainsFunc(want.Columns, isSource) {
			staying = append(staying, c.Name)
		} else {
			clauses = append(clauses, "DROP COLUMN "+domain.QuoteName(c.Name))
		}
	}
	position := "FIRST"
	for _, c := range want.Columns {
		source, found := sources.Of(c, now)
		change := "CHANGE COLUMN " + domain.QuoteName(source.Name) + " " + want.columnSQL(c)
		switch {
		case !found:
			clauses = append(clauses, join("ADD COLUMN", want.columnSQL(c), position))
		case staying[0] != source.Name:
			clauses = append(clauses, join(change, position))
		case source.Name != c.Name || !source.same(c):
			clauses = append(clauses, change)
		}
		staying = slices.DeleteFunc(staying, func(name string) bool { return found && name == source.Name })
		position = "AFTER " + domain.QuoteName(c.Name)
	}
	return clauses
}

// indexClauses also restores the order. An added index goes last, so those that follow it are declared again.
func indexClauses(now, want []Index) []string {
	now, want = slices.Clone(now), slices.Clone(want)
	isPrimary := func(i Index) bool { return i.Name == primary }
	dropped, added := Missing(now, want), Missing(want, now)
	// The server itself puts the primary key first.
	now, want = slices.DeleteFunc(Missing(now, dropped), isPrimary), slices.DeleteFunc(want, isPrimary)
	for len(now) > 0 && now[0].SQL == want[0].SQL {
		now, want = now[1:], want[1:]
	}
	if key, found := find(added, primary); found {
		want = append([]Index{key}, want...)
	}
	return replaceIndexes(append(dropped, now...), want)
}

func replaceIndexes(dropped, added []Index) (clauses []string) {
	for _, index := range dropped {
		clauses = append(clauses, "DROP KEY "+domain.QuoteName(index.Name))
	}
	for _, index := range added {
		clauses = append(clauses, "ADD "+index.SQL)
	}
	return clauses
}

func optionClauses(now, want *Table) (clauses []string) {
	isEncoding := func(option Part) bool { return option.Name == charsetOption || option.Name == "COLLATE" }
	charset, collation := want.encoding()
	if charset != now.Option(charsetOption) || collation != now.Option("COLLATE") {
		clauses = append(clauses, join(charsetOption+"="+charset, prefixed("COLLATE=", collation)))
	}
	clauses = append(clauses, texts(slices.DeleteFunc(Missing(want.Options, now.Options), isEncoding))...)
	for _, option := range now.Options {
		if _, wanted := find(want.Options, option.Name); !wanted && !isEncoding(option) {
			clauses = append(clauses, option.Name+"="+unsetValue(option.Name))
		}
	}
	if want.Counter != "" && want.Counter != now.Counter {
		clauses = append(clauses, "AUTO_INCREMENT="+want.Counter)
	}
	return clauses
}

// unsetValue is the value at which the server no longer prints an option.
func unsetValue(option string) string {
	switch option {
	case "COMMENT", "COMPRESSION":
		return "''"
	case "KEY_BLOCK_SIZE", "MAX_ROWS", "MIN_ROWS", "AVG_ROW_LENGTH", "CHECKSUM", "DELAY_KEY_WRITE", "AUTOEXTEND_SIZE":
		return "0"
	case "TABLESPACE":
		return "innodb_file_per_table"
	}
	return "DEFAULT"
}
