package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// ParsePolicy reads the text of a policy file, for the default connection. The databases apply unless it has
// allowed_databases. What it doesn't understand is an error that names the line, since a skipped rule would widen it.
func ParsePolicy(text string, databases ...string) (*Policy, error) {
	file, err := parseFile(text, databases)
	return file.policy, err
}

// parsedFile is all that a policy file says.
type parsedFile struct {
	policy      *Policy
	connections []namedPolicy
}

func parseFile(text string, databases []string) (parsedFile, error) {
	text = norm.NFC.String(text) // macOS may save ö as o and a mark, which would match no table
	if err := checkSyntax(text); err != nil {
		return parsedFile{}, err
	}
	policy := NewPolicy(databases...)
	if err := walkPolicy(text, policy, policyFile.setting); err != nil {
		return parsedFile{}, err
	}
	connections, err := parseConnections(text, databases)
	if err != nil {
		return parsedFile{}, err
	}
	return parsedFile{policy, connections}, nil
}

func checkSyntax(text string) error {
	if strings.TrimSpace(text) == "" {
		return errors.New("line 1: the file is empty; the smallest policy is {}")
	}
	// The decoder's own offsets are vague for errors within a value; those of a whole-text check are exact.
	var syntax *json.SyntaxError
	if err := json.Unmarshal([]byte(text), new(json.RawMessage)); errors.As(err, &syntax) {
		return fmt.Errorf("line %d: %w (JSON has straight double quotes, no comments, "+
			"and no comma before a closing bracket)", lineAt(text, syntax.Offset-1), err)
	}
	return nil
}

// walkPolicy calls member for each top-level key of valid JSON, and puts the line before its error.
func walkPolicy(text string, policy *Policy, member func(f policyFile, key string) error) error {
	f := policyFile{json.NewDecoder(strings.NewReader(text)), policy}
	if err := f.object("the policy", func(key string) error { return member(f, key) }); err != nil {
		return fmt.Errorf("line %d: %w", lineAt(text, f.InputOffset()), err)
	}
	return nil
}

func lineAt(text string, offset int64) int {
	before := text[:max(offset, 0)]
	return 1 + max(strings.Count(before, "\n"), strings.Count(before, "\r"))
}

// policyFile walks valid JSON token by token, which shows repeated keys and keeps the position for errors.
type policyFile struct {
	*json.Decoder
	policy *Policy
}

func (f policyFile) setting(key string) (err error) {
	switch key {
	case "allowed_databases":
		f.policy.databases, err = f.list(key, checkDatabaseName)
	case "allowed_tables":
		f.policy.allowed, err = f.patterns(key, checkPattern)
	case "denied_tables":
		f.policy.denied, err = f.patterns(key, checkPattern)
	case "masked_columns":
		f.policy.masked, err = f.patterns(key, checkColumnPattern)
	case "unmasked_columns":
		f.policy.unmasked, err = f.patterns(key, checkColumnPattern)
	case "read_only_tables":
		f.policy.readOnly, err = f.patterns(key, checkPattern)
	case "blocked_keywords":
		var phrases []string
		phrases, err = f.list(key, checkPhrase)
		f.policy.blocked = nil
		for _, phrase := range phrases {
			f.policy.blocked = append(f.policy.blocked, strings.Fields(strings.ToUpper(phrase)))
		}
	case "approval":
		f.policy.Approval, err = f.approval()
	case "connections":
		err = f.skip() // see parseConnections
	case "limits":
		err = f.object(key, f.limit)
	default:
		err = fmt.Errorf("unknown key %q; the keys are allowed_databases, allowed_tables, denied_tables, "+
			"read_only_tables, masked_columns, unmasked_columns, blocked_keywords, approval, limits, connections "+
			"and _comment", key)
	}
	return err
}

func (f policyFile) limit(key string) (err error) {
	const day = 24 * 60 * 60
	limits := &f.policy.Limits
	switch key {
	case "max_rows":
		limits.MaxRows, err = f.count(key, 1_000_000)
	case "max_query_length":
		limits.MaxQueryLength, err = f.count(key, 1_000_000)
	case "query_timeout_sec":
		limits.QueryTimeout, err = f.seconds(key, day)
	case "ddl_timeout_sec":
		limits.DDLTimeout, err = f.seconds(key, 7*day)
	default:
		err = fmt.Errorf("unknown limit %q; the limits are max_rows, max_query_length, query_timeout_sec and "+
			"ddl_timeout_sec", key)
	}
	return err
}

func (f policyFile) count(key string, most float64) (int, error) {
	token, _ := f.Token()
	n, _ := token.(float64)
	if n < 1 || n > most || n != math.Trunc(n) {
		return 0, fmt.Errorf("%s must be a whole number from 1 to %.0f, without quotes", key, most)
	}
	return int(n), nil
}

func (f policyFile) seconds(key string, most float64) (time.Duration, error) {
	token, _ := f.Token()
	n, _ := token.(float64)
	if n < 0.01 || n > most {
		return 0, fmt.Errorf("%s must be a number of seconds from 0.01 to %.0f, without quotes", key, most)
	}
	return time.Duration(n * float64(time.Second)), nil
}

// patterns reads a list of patterns for each database.
func (f policyFile) patterns(key string, check func(string) error) (map[string][]string, error) {
	tables := map[string][]string{}
	return tables, f.object(key, func(database string) error {
		err := checkDatabaseName(database)
		if err != nil {
			return fmt.Errorf("%s has the key %q, which %w", key, database, err)
		}
		folded := strings.ToLower(database)
		if _, repeated := tables[folded]; repeated {
			return fmt.Errorf("%s has database %q twice, in different letter case; merge the two", key, database)
		}
		tables[folded], err = f.list(key+"."+database, check)
		return err
	})
}

// object calls member for each key but comments, with the decoder before that key's value.
func (f policyFile) object(name string, member func(key string) error) error {
	if token, _ := f.Token(); token != json.Delim('{') {
		return fmt.Errorf("%s must be an object, in { }", name)
	}
	seen := map[string]bool{}
	for f.More() {
		token, err := f.Token()
		key, _ := token.(string)
		switch {
		case err != nil:
		case strings.HasPrefix(key, "_comment"):
			err = f.skip()
		case seen[key]:
			err = fmt.Errorf("%s has the key %q twice; merge the two", name, key)
		default:
			seen[key] = true
			err = member(key)
		}
		if err != nil {
			return err
		}
	}
	_, err := f.Token()
	return err
}

func (f policyFile) list(name string, check func(string) error) ([]string, error) {
	notList := fmt.Errorf(`%s must be a list of strings, such as ["a", "b"]`, name)
	if token, _ := f.Token(); token != json.Delim('[') {
		return nil, notList
	}
	var items []string
	for f.More() {
		token, _ := f.Token()
		item, ok := token.(string)
		if !ok {
			return nil, notList
		}
		if err := check(item); err != nil {
			return nil, fmt.Errorf("%s has %q, which %w", name, item, err)
		}
		items = append(items, item)
	}
	_, err := f.Token()
	return items, err
}

// checkName refuses the slips that would make a rule match nothing without anyone noticing.
func checkName(name string) error {
	switch {
	case name == "":
		return errors.New("is empty")
	case name != strings.TrimSpace(name):
		return errors.New("starts or ends with a space")
	case strings.ContainsRune(name, unicode.ReplacementChar):
		return errors.New("is not UTF-8; save the file as UTF-8")
	case strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }):
		return errors.New("holds an invisible character")
	case strings.HasPrefix(name, "`") || strings.HasSuffix(name, "`"):
		return errors.New("is in backticks; write the bare name")
	case strings.ContainsAny(name[:1], `'"`):
		return errors.New("is in quotes of its own; write the bare name")
	case strings.ContainsAny(name[:1], "!-~") || strings.HasPrefix(strings.ToLower(name), "not "):
		return errors.New("looks like an exception, but a list has none; " +
			"hide a table with denied_tables, and open a column with unmasked_columns")
	}
	return nil
}

func checkDatabaseName(name string) error {
	if strings.ContainsAny(name, "*,") {
		return errors.New("is not one database's name; list each database by itself, without globs")
	}
	return checkName(name)
}

func checkPattern(pattern string) error {
	if strings.ContainsAny(pattern, "%,.") {
		return errors.New("holds %, a comma or a dot; list each table by itself, without its database, " +
			"with * for any text and ? for any one character")
	}
	if strings.HasPrefix(pattern, "^") || strings.ContainsAny(pattern, "|{") {
		return errors.New("looks like a regular expression; list each name by itself, with * for any text")
	}
	if strings.Contains(pattern, "[!") {
		return errors.New("holds [!, which excludes nothing here; write [^ in its place")
	}
	if _, err := matchGlob(pattern, ""); err != nil {
		return errors.New("is not a valid glob; * is any text, ? any one character and [a-z] one of a set")
	}
	return checkName(pattern)
}

func checkPhrase(phrase string) error {
	stray := func(r rune) bool {
		return r != ' ' && r != '_' && r != '$' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}
	if strings.TrimSpace(phrase) == "" || strings.ContainsFunc(phrase, stray) {
		return errors.New(`is not a keyword, a function name or a phrase such as "INTO OUTFILE"`)
	}
	return nil
}
