package validators

import (
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
	"mcp-servers/shared/contracts"
)

// CheckReadable is the policy's CheckRead, but for the views of information_schema that a query may read.
func CheckReadable(policy *config.Policy, table domain.Name) error {
	if !isInformationSchema(table.Database) {
		return policy.CheckRead(table.Database, table.Name)
	}
	if !listsStructure(lexer.Upper(table.Name)) {
		return contracts.Errorf(contracts.Denied,
			"%s is not allowed: only the views that list names, structure and settings are, such as TABLES, "+
				"COLUMNS, STATISTICS and KEY_COLUMN_USAGE; for views and stored code, use SHOW FULL TABLES, "+
				"SHOW TRIGGERS, SHOW FUNCTION STATUS or SHOW CREATE", table)
	}
	return nil
}

func isInformationSchema(database string) bool {
	const name = "INFORMATION_SCHEMA"
	return len(database) == len(name) && lexer.Upper(database) == name
}

// listsStructure names what is allowed, so that a view added by a later server or a plugin starts out closed.
func listsStructure(view string) bool { return slices.Contains(openViews, view) }

var openViews = strings.Fields(`
	SCHEMATA TABLES COLUMNS STATISTICS PARTITIONS PARAMETERS SEQUENCES PERIODS KEY_PERIOD_USAGE KEY_COLUMN_USAGE
	TABLE_CONSTRAINTS REFERENTIAL_CONSTRAINTS CHECK_CONSTRAINTS GEOMETRY_COLUMNS ST_GEOMETRY_COLUMNS TABLE_STATISTICS
	INDEX_STATISTICS VIEW_TABLE_USAGE VIEW_ROUTINE_USAGE SCHEMATA_EXTENSIONS TABLES_EXTENSIONS COLUMNS_EXTENSIONS
	TABLE_CONSTRAINTS_EXTENSIONS INNODB_SYS_TABLES INNODB_SYS_COLUMNS INNODB_SYS_INDEXES INNODB_SYS_FIELDS
	INNODB_SYS_VIRTUAL INNODB_SYS_FOREIGN INNODB_SYS_FOREIGN_COLS INNODB_SYS_TABLESTATS INNODB_TABLES INNODB_INDEXES
	INNODB_FIELDS INNODB_VIRTUAL INNODB_FOREIGN INNODB_FOREIGN_COLS INNODB_TABLESTATS CHARACTER_SETS COLLATIONS
	COLLATION_CHARACTER_SET_APPLICABILITY ENGINES PLUGINS KEYWORDS SQL_FUNCTIONS SPATIAL_REF_SYS
	ST_SPATIAL_REFERENCE_SYSTEMS ST_UNITS_OF_MEASURE INNODB_FT_DEFAULT_STOPWORD KEY_CACHES LOCALES GLOBAL_VARIABLES
	SESSION_VARIABLES SYSTEM_VARIABLES GLOBAL_STATUS SESSION_STATUS OPTIMIZER_COSTS INNODB_METRICS
	INNODB_BUFFER_POOL_STATS`)
