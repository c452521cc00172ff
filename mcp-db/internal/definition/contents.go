package definition

import "mcp-servers/mcp-db/internal/domain"

// Bytes is SQL for bytes that are equal only where values of a column are the same in every bit.
func (c Column) Bytes(value string) string {
	switch t := c.DataType(); {
	case t.Kind == domain.Float:
		value += "+0e0"
	case t.Name == "timestamp":
		value = "UNIX_TIMESTAMP(" + value + ")"
	}
	return "CAST(" + value + " AS BINARY)"
}

// DiffersFromDefault is the SQL condition that a column holds something else than what ADD COLUMN fills it with.
func (c Column) DiffersFromDefault() string {
	value := domain.QuoteName(c.Name)
	switch t := c.DataType(); {
	case c.Default == "NULL" || c.Default == "" && !c.NotNull:
		return value + " IS NOT NULL"
	case c.Default != "":
		return "NOT " + c.Bytes(value) + "<=>" + c.Bytes("DEFAULT("+value+")")
	case t.Kind == domain.Enum:
		return value + "+0<>1"
	case t.Kind == domain.JSON:
		return "JSON_TYPE(" + value + ")<>'NULL'"
	case t.Kind == domain.Text || t.Kind == domain.Binary:
		return "LENGTH(TRIM(x'00' FROM CAST(" + value + " AS BINARY)))>0"
	}
	return value + "+0<>0"
}
