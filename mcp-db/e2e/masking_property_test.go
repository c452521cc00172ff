package e2e

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

var (
	maskingSeed  = flag.Uint64("masking.seed", 1, "seed of the generated statements")
	maskingCases = flag.Int("masking.cases", 1500, "generated reads; a fifth as many writes")
)

// maskingGrammar gives the choices for each <word>. At the greatest depth only the first three are taken.
// Names are shared among tables, aliases and CTEs, so that any mistake in their scopes shows.
var maskingGrammar = map[string][]string{
	"query": {
		"<select>", "<select>", "<select>", "<select>", "<select> <setop> <select>", "( <query> ) <order>",
		"( <select> ) <setop> ( <query> ) <order>", "WITH <cte> AS ( <query> ) <select>",
		"WITH <cte> AS ( <query> ) , c2 AS ( <select> ) SELECT <item> FROM c2",
		"WITH c ( <name> ) AS ( <query> ) SELECT <item> FROM c",
		"WITH RECURSIVE c AS ( SELECT 1 id , <item> FROM <from> UNION ALL SELECT c.id + 1 , <item> " +
			"FROM c , users a WHERE c.id < 2 ) SELECT * FROM c",
	},
	"select": {
		"SELECT <item> FROM <table>", "SELECT <item> FROM users <where>", "SELECT <item> FROM <table> a <tail>",
		"SELECT <item> FROM <from> <where> <tail>", "SELECT <item> , <item> FROM <from> <tail>",
		"SELECT DISTINCT <item> FROM <from>", "SELECT <item>",
	},
	"setop": {"UNION ALL", "UNION ALL", "UNION", "EXCEPT", "INTERSECT"},
	"cte":   {"c", "c", "users", "posts", "Users"},
	"table": {"users", "posts", "orders", "posts", "users", "posts", "shown", "c"},
	"from": {
		"<table>", "users a", "<table> a", "( <query> ) a", "( <query> ) AS users", "<table> a , <table> b",
		"<table> a <join> <table> b ON <test>", "<table> a <join> ( <query> ) b USING ( <name> )",
		"( <table> a NATURAL JOIN <table> b )", "users a USE INDEX FOR JOIN ( PRIMARY ) JOIN posts b USING ( id )",
		"users a , JSON_TABLE( JSON_ARRAY( <value> ) , '$[*]' COLUMNS ( note TEXT PATH '$' ) ) b",
	},
	"join": {"JOIN", "LEFT JOIN", "RIGHT JOIN"},
	"item": {
		"<column>", "<column> AS <name>", "*", "a.*", "<column> <name>", "<value> AS <name>", "<test>",
		"COUNT( <value> )",
		"COUNT( DISTINCT <value> )", "MAX( <value> )", "RANK() OVER ( <by> BY <value> )", "( <column> )",
	},
	"by":     {"ORDER", "PARTITION"},
	"name":   {"password", "email", "note", "id", "login", "note", "`PASSWORD`"},
	"column": {"<name>", "<name>", "a.<name>", "<name>", "b.<name>", "users.<name>", "note", "id"},
	"value": {
		"<column>", "<column>", "'m'", "<column>", "2", "NULL", "( <query> LIMIT 1 )", "LEFT( <value> , 1 )",
		"IF( <test> , 1 , 0 )", "CASE WHEN <test> THEN <value> END", "- <value>", "{ x <value> }",
	},
	"test": {
		"<column> IS NULL", "<value> = <value>", "id = 1", "<value> IS NOT NULL", "<value> < <value>", "NOT <test>",
		"<test> AND <test>", "<test> OR <test>", "<value> BETWEEN 'a' AND <test>", "<value> IN ( <query> )",
		"EXISTS ( <query> )", "<value> LIKE 'a%'", "<value> IN ( <value> )", "<value> = ANY ( <query> )",
	},
	"where": {"", "WHERE <test>", "WHERE <test>"},
	"tail":  {"", "<order>", "", "GROUP BY <value>", "HAVING <test>", "GROUP BY 1"},
	"order": {"", "ORDER BY <value>", "ORDER BY 1", "ORDER BY 3 DESC"},

	"write": {
		"UPDATE <target> SET <set> <where>", "UPDATE <target> a JOIN <table> b ON a.id = b.id SET a.<set> <where>",
		"DELETE FROM <target> <where>", "UPDATE <target> SET note = 'first' <order> LIMIT 1",
		"INSERT INTO <target> ( id , <name> ) SELECT a.id + 10 , <value> FROM <table> a <where>",
		"INSERT INTO <target> ( id ) SELECT b.id FROM <table> b ON DUPLICATE KEY UPDATE <set>",
		"REPLACE <target> SET id = 1 , <set>", "SET @v = <value> ; SELECT @v",
	},
	"target": {"users", "orders", "posts"},
	"set":    {"note = <value>", "email = <value>", "<name> = <value>", "login = <value>"},
}

var maskingDebris = strings.Fields("( ) , . * AS NOT AND IS BY FROM BINARY DISTINCT password email 'a' 1 END INTERVAL")

type statementMaker struct{ *rand.Rand }

func newStatementMaker() statementMaker {
	return statementMaker{rand.New(rand.NewPCG(*maskingSeed, 0))} //nolint:gosec // The cases must repeat.
}

func (m statementMaker) expand(template string, depth int) string {
	words := strings.Fields(template)
	for i, word := range words {
		before, name, _ := strings.Cut(word, "<")
		if choices := maskingGrammar[strings.TrimSuffix(name, ">")]; choices != nil {
			if depth <= 0 {
				choices = choices[:min(len(choices), 3)]
			}
			words[i] = before + m.expand(choices[m.IntN(len(choices))], depth-1)
		}
	}
	return strings.Join(words, " ")
}

// statement adds a stray word to one in five, to reach text that the grammar would not give.
func (m statementMaker) statement(kind string) string {
	words := strings.Fields(m.expand(kind, 2+m.IntN(5)))
	if m.IntN(5) == 0 {
		words = slices.Insert(words, 1+m.IntN(len(words)), maskingDebris[m.IntN(len(maskingDebris))])
	}
	return strings.Join(words, " ")
}

// sameColumns gives every table the same columns, of which each masks others.
const sameColumns = `
	ALTER TABLE users ADD note VARCHAR(200) DEFAULT 'n';
	ALTER TABLE orders ADD login VARCHAR(200) DEFAULT 'o', ADD password VARCHAR(200) DEFAULT 'm';
	ALTER TABLE posts ADD login VARCHAR(200) DEFAULT 'p', ADD password VARCHAR(200) DEFAULT 'm';
	CREATE TABLE resets (id INT PRIMARY KEY, token TEXT); INSERT INTO resets VALUES (1, 'CANARY');
	CREATE VIEW shown AS SELECT id, password AS note, email AS login, login AS email,
		UPPER(email) AS password FROM users`

const twinPolicy = `{
	"masked_columns": {"DB": ["users.email", "orders.email"]},
	"unmasked_columns": {"DB": ["posts.password", "orders.password"]}
}`

// otherValues changes every masked value. Secrets get another order, and are equal in other rows. Personal values get
// another order too, but stay equal where they were, as that may be known.
const otherValues = `
	UPDATE users SET password = ELT(id, 'z-CANARY-9', '2-CANARY-88', NULL), api_key = ELT(id, 'm', NULL, 'm');
	UPDATE grants SET token = ELT(id, 'z-CANARY-9', 'CANARY-0'), at = NULL; UPDATE resets SET token = 'z-CANARY-9';
	UPDATE users SET email = ELT(id, 'zed@CANARY.example.org', '2b@CANARY.example');
	UPDATE orders SET email = ELT(user_id, 'zed@CANARY.example.org', '2b@CANARY.example')`

// twins are two databases that differ only in their masked values, so no allowed call may tell them apart.
type twins struct {
	databases [2]*testkit.Database
	clients   [2]*testkit.Client
}

func newTwins(t *testing.T) (pair twins) {
	for i := range pair.databases {
		db := newMaskedDatabase(t)
		db.Exec(t, sameColumns)
		pair.databases[i] = db
		pair.clients[i] = connect(t, db, policyVariable(t, strings.ReplaceAll(twinPolicy, "DB", db.Name)))
	}
	pair.databases[1].Exec(t, otherValues)
	return pair
}

// call makes a call on both, and fails unless it sees the same in each. It returns the first reply.
func (pair twins) call(t *testing.T, tool string, args testkit.Args, see func(testkit.Reply) string) testkit.Reply {
	t.Helper()
	var replies [2]testkit.Reply
	var seen [2]string
	for i, client := range pair.clients {
		reply, err := client.Call(context.Background(), tool, args)
		testkit.Must(t, err)
		wantNoCanary(t, fmt.Sprint(args), reply.Text)
		replies[i], seen[i] = reply, reply.Get("status")+" "+pseudonym.ReplaceAllString(see(reply), "#")
	}
	if seen[0] != seen[1] {
		t.Errorf("%v tells the twins apart:\n%s\n%s", args, replies[0].Text, replies[1].Text)
	}
	if t.Failed() {
		t.FailNow()
	}
	return replies[0]
}

// rowsSeen gives the rows of a reply. The order in which the server happens to find groups and ties is no part of an
// answer.
func rowsSeen(t *testing.T, query string) func(testkit.Reply) string {
	return func(reply testkit.Reply) string {
		if reply.Get("status") != "success" {
			return ""
		}
		var raw []json.RawMessage
		testkit.Must(t, json.Unmarshal([]byte(reply.Raw("rows")), &raw))
		var rows []string
		for _, row := range raw {
			rows = append(rows, pseudonym.ReplaceAllString(string(row), "#"))
		}
		if strings.Contains(query, "GROUP BY") || strings.Contains(query, "OVER") {
			slices.Sort(rows)
		}
		return strings.Join(rows, "")
	}
}

func TestNoReadDependsOnAMaskedValue(t *testing.T) {
	pair, maker := newTwins(t), newStatementMaker()
	var masked, refused int
	for range *maskingCases {
		query := maker.statement("<query>")
		reply := pair.call(t, "db_select", testkit.Args{"query": query, "format": "table"}, rowsSeen(t, query))
		if strings.Contains(reply.Text, "internal fault") {
			t.Fatalf("%s\n%s", query, reply.Text)
		} else if strings.Contains(reply.Text, `"masked":`) {
			masked++
		} else if strings.Contains(reply.Text, "is masked") {
			refused++
		}
	}
	t.Logf("%d results were masked, and %d reads refused", masked, refused)
	if min(masked, refused) < *maskingCases/40 {
		t.Error("too few to mean anything")
	}
}

func TestNoPlanShowsAMaskedValue(t *testing.T) {
	client, maker := newTwins(t).clients[0], newStatementMaker()
	// The server reads a row that it finds by its key while it plans, and may print its values.
	oneRow := strings.NewReplacer("FROM users WHERE", "FROM users WHERE id = 1 AND", "a , ",
		"a JOIN users k ON k.id = 1 , ")
	planned := 0
	for i := range *maskingCases / 3 {
		tool, form := "db_select", []string{"", "EXPLAIN ", "EXPLAIN FORMAT=JSON ", "EXPLAIN ANALYZE "}[i%4]
		call := testkit.Args{"query": form + oneRow.Replace(maker.statement("<query>"))}
		if form == "" {
			tool = "db_explain"
		}
		reply, err := client.Call(context.Background(), tool, call)
		testkit.Must(t, err)
		if wantNoCanary(t, fmt.Sprint(call), reply.Text); !reply.IsError {
			planned++
		}
	}
	if planned < *maskingCases/40 {
		t.Errorf("only %d queries were planned", planned)
	}
}

func TestRowsNeverComeInTheOrderOfASecret(t *testing.T) {
	pair := newTwins(t)
	for _, sql := range []string{
		"SELECT id FROM grants", "SELECT GROUP_CONCAT(id) FROM grants g WHERE token IS NOT NULL",
		"SELECT (SELECT id FROM grants LIMIT 1) AS first",
	} {
		pair.call(t, "db_select", testkit.Args{"query": sql, "format": "table"}, rowsSeen(t, ""))
		pair.call(t, "db_apply", testkit.Args{"sql": sql}, writeSeen).Want(t, "status", "success")
	}
	pair.clients[0].OK(t, "db_select", query("SELECT (SELECT MAX(id) FROM grants)")).Want(t,
		"data", `[{"(SELECT MAX(id) FROM grants)":2}]`)
}
