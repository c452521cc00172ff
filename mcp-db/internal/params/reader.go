package params

import (
	"regexp"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
)

var (
	// endsTerm has the words and symbols between which a term stands.
	endsTerm = set(`, ) AND && OR || XOR SELECT FROM WHERE ON JOIN SET HAVING BY LIMIT UNION EXCEPT INTERSECT UPDATE
		WHEN THEN ELSE END`)
	compares   = set("= <=> <> != < <= > >= := IN BETWEEN LIKE")
	arithmetic = set("+ - * / % DIV MOD")
	// keepsValue has the words before a bracket that leave a value as it is.
	keepsValue = set("IN NOT ROW COALESCE IFNULL NULLIF IF FIELD LEAST GREATEST MIN MAX ANY_VALUE VALUES VALUE")
	makesBytes = set("UNHEX UUID_TO_BIN INET6_ATON FROM_BASE64 AES_ENCRYPT BINARY VARBINARY BLOB MEDIUMBLOB LONGBLOB")
	// soleArgument gives the meaning of a parameter that is all that a function gets.
	soleArgument = map[string]Meaning{"UNHEX": Digits, "CONCAT": Text, "BIN_TO_UUID": Bytes, "INET6_NTOA": Bytes}
)

// bytesInReply matches a binary value as replies give it.
var bytesInReply = regexp.MustCompile(`^0[xX]([0-9a-fA-F]{2})+$`)

func set(words string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}

// reader cuts a statement into terms, in one pass.
type reader struct {
	lexer.Cursor
	columns      columns
	mayMeetBytes bool
	uses         []Use
	quoted       *domain.Column
}

// readList reads terms up to a closing bracket. Those that compare nothing themselves, such as a function's arguments
// or the items after IN, are part of the outer term, if there is one.
func (r *reader) readList(outer *term, function string) {
	for assigns := false; !r.AtEnd() && !r.At(")"); {
		if r.At("SELECT") {
			outer = nil
		}
		if before := r.Peek(-1).Key; before != "," {
			assigns = before == "SET" || before == "UPDATE"
		}
		t := r.readTerm()
		t.stores = assigns
		switch {
		case function == "UNHEX": // the caller takes the text apart
			r.settle(t, Use{Meaning: Text})
		case outer != nil && !t.compares:
			outer.absorb(t)
		default:
			r.settle(t, t.use(r.mayMeetBytes))
		}
		if !r.At(")") {
			r.Next()
		}
	}
}

func (r *reader) settle(t term, use Use) {
	for _, i := range t.placeholders {
		r.uses[i] = use
	}
	if t.quotesBytes && t.compares && use.Column != nil && !use.Stored {
		r.quoted = use.Column
	}
}

func (r *reader) readTerm() (t term) {
	for between := false; !r.AtEnd(); {
		switch token := r.Peek(0); {
		case between && r.Accept("AND"):
			between = false
		case endsTerm[token.Key]:
			return t
		case token.Kind == lexer.Placeholder:
			t.placeholders, r.uses = append(t.placeholders, len(r.uses)), append(r.uses, Use{})
			r.Next()
		case token.Key == "(":
			r.readBrackets(&t)
		case token.Key == "AS", token.Key == "COLLATE", token.Key == "USING":
			r.Next()
			if r.Peek(0).IsName() && !r.At("BINARY") {
				r.Next()
			}
		case token.IsName() && r.Peek(1).Key != "(" && !lexer.IsReserved(token.Key):
			r.readColumn(&t)
		default:
			between = between || token.Key == "BETWEEN"
			t.compares = t.compares || compares[token.Key]
			t.computes = t.computes || arithmetic[token.Key]
			t.bytesMade = t.bytesMade || makesBytes[token.Key]
			t.unknown = t.unknown || token.Kind == lexer.Variable
			if token.Kind == lexer.String {
				t.prefixed = t.prefixed || r.Name(token) == "0x"
				t.quotesBytes = t.quotesBytes || bytesInReply.MatchString(r.Name(token))
			}
			r.Next()
		}
	}
	return t
}

func (r *reader) readColumn(t *term) {
	isKeyword := lexer.IsKeyword(r.Peek(0).Key)
	path := r.Names(".")
	if stored, _ := r.columns.stored(path); !isKeyword || stored != nil || r.columns.origins(path) != nil {
		t.add(r.columns.find(path))
	}
}

func (r *reader) readBrackets(t *term) {
	before := r.Peek(-1)
	r.Next()
	meaning, decides := soleArgument[before.Key]
	if decides && r.Peek(0).Kind == lexer.Placeholder && r.Peek(1).Key == ")" {
		r.uses = append(r.uses, Use{Meaning: meaning})
		r.Pos += 2
		return
	}
	isCall := before.IsName() && !endsTerm[before.Key] && !compares[before.Key]
	t.hex = t.hex || before.Key == "HEX"
	t.computes = t.computes || isCall && !keepsValue[before.Key]
	t.unknown = t.unknown || r.At("SELECT") || r.At("WITH")
	r.readList(t, before.Key)
	r.Next()
}

// readInsertedRows reads an INSERT or REPLACE up to the end of its VALUES, each of which meets the column in its place.
func (r *reader) readInsertedRows() {
	if !r.AcceptAny("INSERT", "REPLACE") {
		return
	}
	for r.AcceptAny("LOW_PRIORITY", "HIGH_PRIORITY", "IGNORE", "INTO") {
	}
	targets := r.insertedColumns(r.columns.table(r.Names(".")))
	if !r.AcceptAny("VALUES", "VALUE") {
		r.Pos = 0
		return
	}
	for more := true; more; more = r.Accept(",") {
		r.Accept("ROW")
		for place, inRow := 0, r.Accept("("); inRow && !r.AtEnd(); {
			t := r.readTerm()
			if t.stores = true; place < len(targets) {
				t.add(targets[place])
			}
			r.settle(t, t.use(r.mayMeetBytes))
			switch r.Next().Key {
			case ",":
				place++
			case ")":
				inRow = false
			}
		}
	}
}

// insertedColumns reads an INSERT's list of columns. Without one they are all that SELECT * gives.
func (r *reader) insertedColumns(table *domain.Table) (targets []*domain.Column) {
	if table == nil {
		return nil
	}
	if !r.Accept("(") {
		for i, column := range table.Columns {
			if !strings.Contains(strings.ToUpper(column.Extra), "INVISIBLE") {
				targets = append(targets, &table.Columns[i])
			}
		}
		return targets
	}
	for _, name := range r.Names(",") {
		targets = append(targets, table.Column(name))
	}
	r.Accept(")")
	return targets
}
