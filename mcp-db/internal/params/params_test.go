package params

import (
	"slices"
	"strings"
	"testing"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
)

func table(name string, columns ...string) *domain.Table {
	t := &domain.Table{Name: name}
	for _, column := range columns {
		name, declared, _ := strings.Cut(column, " ")
		t.Columns = append(t.Columns, domain.Column{Name: name, Type: domain.ParseType(declared)})
	}
	return t
}

var tables = []*domain.Table{
	table("customer", "id binary(16)", "version binary(16)", "wallet varchar(50)", "age int"),
	table("purchase", "id int", "customer_id binary(16)"),
	table("block", "id char(66)", "n int"),
}

// meanings spells the uses of a statement's placeholders with a letter each: Text, Bytes, Digits or Unclear.
func meanings(source lexer.Source) string {
	var letters []byte
	named := slices.DeleteFunc(slices.Clone(tables), func(t *domain.Table) bool {
		return !strings.Contains(source.Text, t.Name)
	})
	uses, _ := Uses([]lexer.Source{source}, named)
	for _, use := range uses {
		letters = append(letters, "TBDU"[use.Meaning])
	}
	return string(letters)
}

func TestUses(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT * FROM customer WHERE id = ? OR wallet = ? ORDER BY age LIMIT ?":                      "BTU",
		"SELECT * FROM customer WHERE (? <> `ID` AND (id NOT IN (?, ?))) GROUP BY 1":                  "BBB",
		"SELECT * FROM customer WHERE id BETWEEN ? AND ? AND LOWER(wallet) LIKE ?":                    "BBT",
		"SELECT * FROM customer WHERE (id, version) IN ((?, ?)) ORDER BY FIELD(id, ?) DESC":           "BBB",
		"SELECT IF(id = ?, wallet, ?), SUM(wallet = ?) AS n FROM customer":                            "BTT",
		"SELECT * FROM customer c JOIN block AS b ON b.id = ? LEFT JOIN purchase ON c.id = ?":         "TB",
		"SELECT * FROM purchase WHERE customer_id IN (SELECT id FROM customer WHERE id = ?)":          "B",
		"SELECT LOWER(HEX(id)) AS id FROM customer WHERE id = ? OR LOWER(HEX(id)) = ?":                "BD",
		"SELECT * FROM customer WHERE id = UNHEX(?) OR id = UNHEX(SUBSTRING(?, 3))":                   "DT",
		"SELECT * FROM customer WHERE CONCAT('0x', HEX(id)) = ? OR id = CONCAT(?)":                    "TT",
		"WITH c AS (SELECT * FROM customer) SELECT * FROM c WHERE c.id = ?":                           "B",
		"SELECT * FROM (SELECT id AS wallet FROM customer) c WHERE wallet = ?":                        "U",
		"SELECT * FROM (SELECT c.id AS k, wallet w FROM customer c) d WHERE k = ? AND d.w = ?":        "BT",
		"SELECT * FROM (SELECT id wallet, MAX(id) code FROM customer) d WHERE wallet = ? OR code = ?": "UU",
		"WITH d (wallet) AS (SELECT id FROM customer) SELECT * FROM d WHERE wallet = ?":               "U",
		"SELECT * FROM customer WHERE ? IN (SELECT id FROM customer) OR BIN_TO_UUID(id) = ?":          "UU",
		"SELECT * FROM customer WHERE EXISTS (SELECT 1 FROM block WHERE id = ?)":                      "U",
		"SELECT * FROM customer WHERE (id, wallet) = (?, ?)":                                          "UU",
		"SELECT ?, n FROM block WHERE id = ?":                                                         "TT",
		"SELECT * FROM block WHERE UNHEX(MD5(id)) = ?":                                                "U",
		"UPDATE customer SET wallet = ?, version = COALESCE(?, version) WHERE id = ?":                 "TBB",
		"INSERT INTO customer (wallet, id) VALUES (?, ?), (?, ?) ON DUPLICATE KEY UPDATE id = ?":      "TBTBB",
		"REPLACE customer VALUES (?, IF(1, ?, NULL), ?, 1)":                                           "BBT",
		"INSERT INTO customer SET id = ?":                                                             "B",
		"INSERT INTO purchase (id, customer_id) SELECT 1, ? FROM customer WHERE customer.id = ?":      "UB",
	} {
		source, err := lexer.Lex(sql, lexer.Mode{})
		if got := meanings(source); err != nil || got != want {
			t.Errorf("%s\ngives %s, %v; want %s", sql, got, err, want)
		}
	}
}

func FuzzEveryPlaceholderGetsAUse(f *testing.F) {
	f.Add("INSERT INTO customer (id) VALUES (UNHEX(?)), (?) ON DUPLICATE KEY UPDATE id = IF(a BETWEEN ? AND 1, 1, ?)")
	f.Fuzz(func(t *testing.T, sql string) {
		if source, err := lexer.Lex(sql, lexer.Mode{}); err == nil {
			if questionMarks, percents := source.CountPlaceholders(); len(meanings(source)) != questionMarks+percents {
				t.Errorf("%q gives %s", sql, meanings(source))
			}
		}
	})
}
