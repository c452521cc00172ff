package changes

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/values"
	"mcp-servers/mcp-db/internal/lexer"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

const operators = "=, !=, <, <=, >, >=, like, not like, in, not in, between"

// Condition returns the SQL for one entry of a where: a value, null, a list, or an object of comparisons.
func Condition(column *domain.Column, test json.RawMessage) (string, error) {
	c := comparer{column, domain.QuoteName(column.Name)}
	var comparisons contracts.Cells
	if !startsWith(test, '{') || json.Unmarshal(test, &comparisons) != nil || comparisons["_truncated"] != nil {
		return c.equal(test)
	}
	if len(comparisons) == 0 {
		return "", c.invalid("the object is empty; use one of " + operators)
	}
	if _, found := contracts.RepeatedKey(test); found {
		return "", c.invalid("an operator is given twice; give it once, with a list where it takes one")
	}
	var terms []string
	for _, operator := range slices.Sorted(maps.Keys(comparisons)) {
		term, err := c.compare(operator, comparisons[operator])
		if err != nil {
			return "", err
		}
		terms = append(terms, term)
	}
	return strings.Join(terms, " AND "), nil
}

// explainWhere puts in plain words the server's refusal to compare a column with text that it could not store.
func explainWhere(err error) error {
	const mixOfTwo, mixOfThree, mixOfMany, cannotConvert, impossibleConversion = 1267, 1270, 1271, 3854, 3988
	switch dbpool.Number(err) {
	case mixOfTwo, mixOfThree, mixOfMany, cannotConvert, impossibleConversion:
		return contracts.Errorf(contracts.Invalid, "a value in where has a character that its column's character set "+
			"lacks, as latin1 and utf8mb3 lack emoji, so no row holds it; leave that value out. "+
			"db_describe with show_create shows the character sets")
	}
	return err
}

type comparer struct {
	column *domain.Column
	quoted string
}

func (c comparer) invalid(why string) error {
	return contracts.Errorf(contracts.Invalid, "where, column %q: %s", c.column.Name, why)
}

func (c comparer) compare(operator string, operand json.RawMessage) (string, error) {
	word := strings.Join(strings.Fields(strings.ToUpper(strings.ReplaceAll(operator, "_", " "))), " ")
	if (word == "IN" || word == "NOT IN") && startsWith(operand, '"') && bytes.ContainsAny(operand, "([{', ") {
		return "", c.invalid(operator + ` takes a list of values, such as ["a", "b"]; ` + useApply)
	}
	var texts []string
	if json.Unmarshal(operand, &texts) != nil {
		texts = []string{""}
		_ = json.Unmarshal(operand, &texts[0]) // any other value is no SQL
	}
	if word != "=" && word != "LIKE" && slices.ContainsFunc(texts, isSubquery) {
		return "", c.invalid("a value is compared as it is, and never run as SQL; " + useApply)
	}
	switch word {
	case "=", "IN", "IS":
		return c.equal(operand)
	case "!=", "<>", "NOT IN", "IS NOT":
		term, err := c.equal(operand)
		if term == matchesNothing {
			return "", c.invalid("an empty list after " + operator +
				" would match every row; list the values to leave out")
		}
		return "NOT (" + term + ")", err
	case "<", "<=", ">", ">=":
		bound, err := c.bound(operand)
		return c.quoted + word + bound, err
	case "BETWEEN":
		return c.between(operand)
	case "LIKE", "NOT LIKE":
		if !startsWith(operand, '"') {
			return "", c.invalid(`like takes a string, such as "a%"`)
		}
		if c.column.Type.Kind == domain.Binary && strings.HasPrefix(texts[0], "0x") {
			return "", c.invalid("a pattern is matched against the bytes, not their digits; " +
				"pass a statement with HEX(column) LIKE to db_apply")
		}
		pattern, err := values.Compared(domain.Type{Declared: c.column.Type.Declared}, c.column.Name, operand)
		return c.quoted + " " + word + " " + string(pattern), err
	}
	return "", contracts.Errorf(contracts.Invalid, "where, column %q: unknown operator '%.40s'; use one of %s; %s",
		c.column.Name, contracts.Private(operator), operators, useApply)
}

const matchesNothing = "FALSE"

// equal matches a value or any of a list. Null, in a list too, matches NULL.
func (c comparer) equal(operand json.RawMessage) (string, error) {
	items := []json.RawMessage{operand}
	if startsWith(operand, '[') {
		items = nil
		if err := json.Unmarshal(operand, &items); err != nil {
			return "", err
		}
	}
	var literals, terms []string
	for _, item := range items {
		literal, err := c.scalar(item)
		switch {
		case err != nil:
			return "", err
		case literal == values.Null:
			terms = []string{c.quoted + " IS NULL"}
		case c.column.Type.Kind == domain.JSON: // IN would compare it as text
			literals = append(literals, c.quoted+"="+string(literal))
		default:
			literals = append(literals, string(literal))
			if other, found := values.AlsoEqual(c.column.Type, item); found {
				literals = append(literals, string(other))
			}
		}
	}
	if c.column.Type.Kind == domain.JSON {
		terms = append(terms, literals...)
	} else if len(literals) > 0 {
		terms = append(terms, c.quoted+" IN ("+strings.Join(literals, ",")+")")
	}
	if len(terms) == 0 {
		return matchesNothing, nil
	}
	return Batch(terms).Any(), nil
}

func (c comparer) between(operand json.RawMessage) (string, error) {
	var ends []json.RawMessage
	if json.Unmarshal(operand, &ends) != nil || len(ends) != 2 {
		return "", c.invalid("between takes a list of two values")
	}
	low, err := c.bound(ends[0])
	if err != nil {
		return "", err
	}
	high, err := c.bound(ends[1])
	return c.quoted + " BETWEEN " + low + " AND " + high, err
}

func (c comparer) bound(operand json.RawMessage) (string, error) {
	literal, err := c.scalar(operand)
	if literal == values.Null {
		return "", c.invalid(`null has no order; write null for IS NULL, or {"!=": null} for IS NOT NULL`)
	}
	return string(literal), err
}

func (c comparer) scalar(value json.RawMessage) (values.Literal, error) {
	literal, err := values.Compared(c.column.Type, c.column.Name, value)
	if err == nil && (startsWith(value, '[') || startsWith(value, '{')) {
		return "", c.invalid("a list or an object stands where one value must; write JSON as a string")
	}
	return literal, err
}

func startsWith(value json.RawMessage, first byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(value), []byte{first})
}

const useApply = "for other conditions, such as a subquery, pass the whole statement to db_apply"

// isSubquery reports whether text reads as a query. Compared as a value it would equal no row, and differ from all.
func isSubquery(text string) bool {
	c := lexer.Read(text)
	_ = c.Accept("ALL") || c.Accept("ANY")
	bracketed := c.At("(")
	for c.Accept("(") {
	}
	if c.Accept("SELECT") {
		return bracketed && !c.At(")") || c.Find("FROM")
	}
	return c.At("WITH") && c.Find("AS", "(", "SELECT")
}
