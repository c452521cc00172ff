package foreign

import "strings"

// Dialect holds the queries by which one kind of database describes its tables.
type Dialect struct {
	// columns takes a database ("" for ours) and a table, and lists the table's columns.
	columns string
	// referrers lists every foreign key.
	referrers string
	// keyColumns takes a key's database, table and name, and pairs each of its columns with the one it refers to.
	keyColumns string
	// textTypes are the column types whose values the driver gives as bytes although they are text.
	textTypes []string
	// mayBeOdd gives, by column type, a condition on %[1]s that finds the values of column.isOdd.
	mayBeOdd map[string]string
}

// SQLite is the dialect of the embedded store.
var SQLite = &Dialect{
	columns: `SELECT name, lower(type) AS type, hidden > 1 AS is_generated, pk > 0 AS in_primary_key,
			pk = 1 AND upper(type) = 'INTEGER' AND max(pk) OVER () = 1 AS auto_increments
		FROM pragma_table_xinfo(?2) WHERE ?1 = '' ORDER BY cid`,
	referrers: `SELECT '' AS child_database, t.name AS child_table, k.id AS key_name, '' AS parent_database,
			coalesce((SELECT name FROM sqlite_schema WHERE name = k."table" COLLATE NOCASE), '') AS parent_table,
			k.on_delete
		FROM sqlite_schema t, pragma_foreign_key_list(t.name) k
		WHERE t.type = 'table' AND k.seq = 0 ORDER BY t.name, k.id`,
	keyColumns: `SELECT k."from" AS child_column, coalesce((SELECT name FROM pragma_table_info(k."table")
			WHERE name = k."to" COLLATE NOCASE OR k."to" IS NULL AND pk = k.seq + 1), '') AS parent_column
		FROM pragma_foreign_key_list(?2) k WHERE ?1 = '' AND k.id = CAST(?3 AS INTEGER) ORDER BY k.seq`,
}

const isNoDate = "%[1]s IS NOT NULL AND TO_DAYS(CONCAT(%[1]s)) IS NULL"

// MySQL is the dialect of MariaDB and MySQL.
var MySQL = &Dialect{
	columns: `SELECT column_name AS name, data_type AS type, COALESCE(generation_expression, '') <> '' AS is_generated,
			column_key = 'PRI' AS in_primary_key, extra LIKE '%auto_increment%' AS auto_increments
		FROM information_schema.columns
		WHERE table_schema = COALESCE(NULLIF(?, ''), DATABASE()) AND table_name = ? ORDER BY ordinal_position`,
	// Tables in other databases may refer to ours too.
	referrers: `SELECT IF(constraint_schema = DATABASE(), '', constraint_schema) AS child_database,
			table_name AS child_table, constraint_name AS key_name,
			IF(unique_constraint_schema = DATABASE(), '', unique_constraint_schema) AS parent_database,
			referenced_table_name AS parent_table, delete_rule AS on_delete
		FROM information_schema.referential_constraints ORDER BY 1, 2, 3`,
	keyColumns: `SELECT column_name AS child_column, referenced_column_name AS parent_column
		FROM information_schema.key_column_usage
		WHERE table_schema = COALESCE(NULLIF(?, ''), DATABASE()) AND table_name = ? AND constraint_name = ?
			AND referenced_column_name IS NOT NULL
		ORDER BY ordinal_position`,
	textTypes: strings.Fields(`char varchar tinytext text mediumtext longtext json enum set uuid inet4 inet6
		date time datetime timestamp year decimal tinyint smallint mediumint int bigint double`),
	mayBeOdd: map[string]string{
		"enum": "COALESCE(%[1]s, '') = ''", "date": isNoDate, "datetime": isNoDate, "timestamp": isNoDate,
	},
}
