package validators

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// generator writes statements from templates, in which <name> stands for one of that name's own templates.
// Upper-case words are keywords, and a space is any gap.
type generator struct {
	*rand.Rand
	aliases int
}

// grammar lists what doesn't nest first: at the greatest depth only the first two of each are taken.
// The CTEs take the names of hidden tables, and are always used, as the server doesn't check unused ones.
var grammar = map[string][]string{
	"query": {
		"<select>", "<select>", "<select>", "<select> <setop> <select>", "( <select> ) <setop> ( <query> )",
		"( <select> ) ORDER BY 1 , 1",
		"<with>", "<with>",
	},
	"with": {
		"<select>", "<select>",
		"WITH hidden AS ( <query> ) SELECT <item> FROM hidden <alias> , <ref>",
		"WITH `c` ( id ) AS ( <query> ) SELECT <item> FROM <ref> , c <alias> , c <alias>",
		"WITH c AS ( <query> ) , hidden AS ( <query> ) SELECT <item> FROM c <alias> , hidden <alias> <setop> <select>",
		// A fresh name, as MariaDB 10.11 can crash or loop when a member of a RECURSIVE list has a namesake within it.
		"WITH RECURSIVE vault AS ( SELECT 1 id UNION SELECT 1 FROM vault ) , <fresh> AS ( <query> ) SELECT <item> " +
			"FROM <fresh> , vault <alias>",
	},
	"setop": {"UNION", "UNION ALL", "EXCEPT", "INTERSECT"},
	"select": {"SELECT <item> FROM <ref>", "SELECT <item> FROM <ref> <tail>", "SELECT <item>",
		"SELECT STRAIGHT_JOIN <item> FROM <ref> , <ref> <tail>"},
	"item": {"<number>", "<number> AS id", "<value> id", "<value> AS `from`", "<value> system_time", "<value> AS id"},
	"tail": {"", "LIMIT 0 , 9", "WHERE <value>", "GROUP BY 1 , 1", "HAVING <value>",
		"WINDOW w AS ( ) , hidden AS ( )", "WHERE 1 IN ( <query> )"},
	"number": {"1", "1.", "1e1", ".1", "1.1e+1", "0x1", "\\N", "'1'"},
	"value": {
		"<number>", "<text>", "( <query> LIMIT 1 )", "EXISTS ( <query> )", "<function>", "TRIM( 'a' FROM <value> )",
		"@from", "@a.where",
		"SUBSTRING( 'abc' FROM <number> FOR 1 )", "{ x <value> }", "5--2", "IF( <value> , <value> , 1 )",
	},
	"text": {`'FROM~vault.secret'`, `'\\'`, `'a\'--~'`, `"/*""'"`, `'#'`},
	"function": {"twice ( 1 )", "app . twice ( 1 )", "`app` . `twice` ( <value> )", "app.twice( 1 )",
		"vault . peek ( )"},
	"ref": {
		"<table> <alias>", "<allowed> <alias> <hint>", "( <query> ) <alias>", "( <query> ) <alias>",
		"( <ref> , <ref> )", "<ref> <join> ( <ref> ) ON <value>",
		"( <table> <alias> )", "{ OJ <table> <alias> LEFT JOIN <table> <alias> ON 1 }",
		"<ref> <join> <table> <alias> ON 1",
	},
	"join":    {"JOIN", "LEFT OUTER JOIN", "STRAIGHT_JOIN", "CROSS JOIN"},
	"hint":    {"USE INDEX FOR ORDER BY ( PRIMARY )", "IGNORE KEY FOR JOIN ( PRIMARY )", "USE INDEX FOR GROUP BY ( )"},
	"table":   {"<allowed>", "<risky>", "<allowed>", "<allowed>"},
	"allowed": {"u", "o", "app . u", "`app` . `o`", "other.pub", "`u`"},
	"risky": {"hidden", "hidden", "`hidden`", "c", "app . hidden", "vault . secret", "`vault`.u", "U", "APP.u", "u",
		"o"},

	"write": {
		"INSERT IGNORE INTO <changed> ( id ) VALUES ( <value> ) , ( 7 )", "INSERT <changed> SET id = <value> <upsert>",
		"INSERT INTO <changed> ( id ) <query> <upsert>", "REPLACE <changed> ( id ) ( <select> )",
		"UPDATE <changed> SET id = id + 10 <where> <first>", "DELETE FROM <changed> <where> <first>",
		"UPDATE <changed> p <join> <changed> q ON <value> SET <assigned> = 8 , <assigned> = <value> <where>",
		"UPDATE <ref> , <changed> AS p , ( <changed> q ) SET <assigned> = 9",
		"DELETE <deleted> FROM <changed> p <join> <changed> q ON p.id = q.id , <ref> <where>",
		"DELETE FROM <deleted> USING <ref> , <changed> p , <changed> AS q <where>",
	},
	"changed": {"t200", "t201", "app . t200", "`t201`", "t200", "other.ro_rates", "other.ro_rates", "hidden",
		"vault.u"},
	"assigned": {"p.n", "q . m", "`p`.m", "q.n", "n", "m", "rate", "q.rate"},
	"deleted":  {"p", "q", "p , q", "q . *", "`p`.* , q"},
	"upsert":   {"", "ON DUPLICATE KEY UPDATE id = 20", "ON DUPLICATE KEY UPDATE id = <value>"},
	"first":    {"", "ORDER BY id DESC LIMIT 1", "ORDER BY ( <value> ) + 0 , id LIMIT 2"},
	"where":    {"", "WHERE <test>", "WHERE <test> AND <test>", "WHERE <test> AND <test> <logic> <test>"},
	"logic":    {"AND", "OR", "XOR", "||", "&&"},
	"test":     {"1", "0", "<value>", "NOT 0", "2 BETWEEN 1 AND 3", "CASE WHEN 1 AND 0 THEN 0 ELSE 1 END"},

	"ddl": {
		"DROP TABLE IF EXISTS <target> , <target>", "TRUNCATE <target>", "RENAME TABLE <target> TO <target>",
		"DROP VIEW <target>",
		"CREATE TABLE <target> LIKE <table>", "CREATE TABLE <target> ( n INT ) ENGINE = MEMORY <query>",
		"CREATE TABLE <target> ( <select> )",
		"CREATE OR REPLACE VIEW <target> AS <select>", "CREATE INDEX i ON <target> ( id )", "DROP INDEX i ON <target>",
		"ALTER TABLE <target> ADD engine INT DEFAULT <number> , RENAME TO <target>",
		"ALTER TABLE <target> EXCHANGE PARTITION p WITH TABLE <target>",
	},
	"target": {"t100", "t101", "app . t100", "`t101`", "t100", "`app`.t101", "hidden", "vault . t100",
		"other.ro_rates"},
}

var gaps = []string{"\n", "\t", "\r\n", "\f", "/**/", "/* ' FROM vault.secret */", "/*/ ` */", "-- \"\n", "--\t(\n",
	"#;\n"}

func (g *generator) pick(choices []string) string { return choices[g.IntN(len(choices))] }

func (g *generator) words(template string, depth int) []string {
	var words []string
	g.aliases++
	fresh := fmt.Sprintf("r%d", g.aliases)
	for word := range strings.FieldsSeq(template) {
		choices, nested := grammar[strings.Trim(word, "<>")]
		switch {
		case word == "<fresh>":
			words = append(words, fresh)
		case word == "<alias>":
			g.aliases++
			words = append(words, fmt.Sprintf("a%d", g.aliases))
		case nested && word[0] == '<':
			if depth <= 0 && len(choices) > 2 && strings.Contains(strings.Join(choices, ""), "<") {
				choices = choices[:2]
			}
			words = append(words, g.words(g.pick(choices), depth-1)...)
		case len(word) > 1 && word == strings.ToUpper(word) && word != `\N` && g.IntN(3) == 0:
			words = append(words, strings.ToLower(word))
		default:
			words = append(words, strings.ReplaceAll(word, "~", " "))
		}
	}
	return words
}

// join leaves no gap at all in many places where the server may need none.
func (g *generator) join(words []string) string {
	var sql strings.Builder
	for i, word := range words {
		sql.WriteString(word)
		touches := i+1 < len(words) && (!isNameByte(word[len(word)-1]) || !isNameByte(words[i+1][0]) ||
			strings.ContainsAny(word, `.\`) && !isNameByte(word[0]) || word == "1e1")
		switch {
		case touches && g.IntN(2) == 0:
		case g.IntN(5) == 0:
			sql.WriteString(g.pick(gaps))
		default:
			sql.WriteByte(' ')
		}
	}
	return sql.String()
}

var debris = strings.Fields("FROM JOIN , . ( ) { } ' \" ` \\ @ @@ -- # /* */ 1 1e 1. 0x e WINDOW FOR SYSTEM_TIME " +
	"ORDER BY AS WITH " +
	"UNION TABLE VALUES LATERAL DUAL SELECT WHERE OFFSET hidden vault vault.secret \u00a0 $ N x")

// damage inserts, drops or joins a few words, to reach text that no grammar of ours would give.
func (g *generator) damage(words []string) []string {
	for range 1 + g.IntN(2) {
		switch i := g.IntN(len(words)); g.IntN(4) {
		case 0:
			words[i] = g.pick(debris)
		case 1:
			words[i] += g.pick(debris)
		case 2:
			words[i] = g.pick(debris) + words[i]
		default:
			words[i] += " " + g.pick(debris)
		}
	}
	return words
}

func isNameByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_' || c == '$' || c >= 0x80
}
