package config

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode"

	"mcp-servers/mcp-db/internal/domain"
)

// MaskOf returns the mask that a column gets from its name. Only one that holds text or bytes can be a secret.
//
// Where masked_columns and unmasked_columns both match, the pattern that spells out more decides.
func (p *Policy) MaskOf(table domain.Name, column string, holdsText bool) domain.Mask {
	opened := bestMatch(p.unmasked, table, column, p.Server.FoldsCase)
	masked := bestMatch(p.masked, table, column, true)
	switch {
	case opened > masked:
		return domain.Unmasked
	case opened == 0 && holdsText && (NamesSecret(column) || tableNamesSecret(table.Name, column)):
		return domain.Secret
	case masked > 0:
		return domain.Personal
	}
	return domain.Unmasked
}

// MaskIn is MaskOf for a table whose columns are known, and can show that its sessions are no logins.
func (p *Policy) MaskIn(table *domain.Table, c domain.Column) domain.Mask {
	ofEvents := IsSessionColumn(table.Name, c.Name) &&
		slices.ContainsFunc(table.Columns, func(other domain.Column) bool { return DescribesEvent(other.Name) })
	return p.MaskOf(table.ID(), c.Name, c.Type.Kind.HoldsText() && !ofEvents)
}

// Unmasks reports whether unmasked_columns opens a column by a pattern that names its very table. Only that opens a
// column whose values come from a masked one, as in a view.
func (p *Policy) Unmasks(table domain.Name, column string) bool {
	return slices.ContainsFunc(p.unmasked[strings.ToLower(table.Database)], func(pattern string) bool {
		name, glob, _ := strings.Cut(pattern, ".")
		return p.SameName(name, table.Name) && matchesAny([]string{glob}, column, true)
	})
}

// MayMask reports whether a column of this name would be masked in some table, other than by IsBareName.
func (p *Policy) MayMask(column string) bool {
	for _, patterns := range p.masked {
		for _, pattern := range patterns {
			if _, glob, _ := strings.Cut(pattern, "."); matchesAny([]string{glob}, column, true) {
				return true
			}
		}
	}
	return NamesSecret(column)
}

// bestMatch returns the length without stars of the longest table.column pattern that matches, or 0.
func bestMatch(patterns map[string][]string, table domain.Name, column string, foldTable bool) (best int) {
	for _, pattern := range patterns[strings.ToLower(table.Database)] {
		tableGlob, columnGlob, _ := strings.Cut(pattern, ".")
		if matchesAny([]string{tableGlob}, table.Name, foldTable) && matchesAny([]string{columnGlob}, column, true) {
			best = max(best, len(pattern)-strings.Count(pattern, "*"))
		}
	}
	return best
}

func checkColumnPattern(pattern string) error {
	table, column, _ := strings.Cut(pattern, ".")
	if table == "" || column == "" || strings.Contains(column, ".") {
		return errors.New(`is not table.column; write "users.email", "*.email" or "users.*", without the database`)
	}
	if err := checkPattern(table); err != nil {
		return err
	}
	return checkPattern(column)
}

// NamesSecret reports whether a column's name says that it holds a secret. The last word of a name tells what the
// column is, so password_changed_at and token_type are none. Words that only tell the form, as in password_hash,
// are passed over.
func NamesSecret(column string) bool {
	var buffer [8]string
	words := appendWords(buffer[:0], column)
	for i, word := range slices.Backward(words) {
		before := ""
		if i > 0 {
			before = words[i-1]
		}
		if i > 1 && before == "factor" { // two_factor_code is a secret, and form_factor_code is none
			before = words[i-2] + before
		}
		if isSecretWord(before, word) {
			return true
		}
		if i == 0 || !slices.Contains(formWords, word) {
			break
		}
	}
	return false
}

// tableNamesSecret reports whether a column with a neutral name holds the secret that its table is named for,
// as authtoken_token.key, api_keys.value and sessions.id do.
func tableNamesSecret(table, column string) bool {
	return domain.HasName(bareNames, column) && (NamesSecret(table) || NamesSecret(table+"_"+column)) ||
		IsSessionColumn(table, column)
}

// IsSessionColumn reports whether a column is a secret only for being in a table of sessions.
func IsSessionColumn(table, column string) bool {
	return strings.Contains(strings.ToLower(table), "session") && // spares most reads the globs
		domain.HasName(sessionColumns, column) && matchesAny(sessionTables, table, true)
}

// DescribesEvent reports whether a column is one that a talk or a lesson has, and no login.
func DescribesEvent(column string) bool { return matchesAny(eventColumns, column, true) }

// IsBareName reports whether a column's name leaves it to the table's to say whether it is a secret.
func IsBareName(column string) bool {
	return domain.HasName(bareNames, column) || domain.HasName(sessionColumns, column)
}

var (
	bareNames = []string{"key", "hash", "digest", "value"}
	// Web frameworks keep logins in these tables: the id is the cookie, and the data holds tokens. Other tables of
	// sessions, such as chat_sessions, are as often about something else.
	sessionTables = strings.Fields("session sessions django_session ci_sessions php_sessions spring_session* " +
		"*_woocommerce_sessions *user_session *user_sessions *auth_session *auth_sessions *login_sessions")
	sessionColumns = strings.Fields("id sid sess_id session_id payload data sess sess_data session_data " +
		"session_value session vars attribute_bytes")
	eventColumns = strings.Fields("title session_title topic abstract speaker* room room_id venue venue_id " +
		"track track_id capacity starts_at conference_id")
)

var formWords = strings.Fields("hash hashed digest md sha bcrypt scrypt argon pbkdf aes crypt crypted encrypted enc " +
	"cipher ciphertext plain plaintext clear raw text value string str data blob bin hex base b pem json " +
	"old new prev previous current legacy temp tmp backup history confirm confirmation reset v " +
	"live test sandbox prod production staging dev")

// secondFactors has the names of a login's second step. Digits are no part of a word, so 2fa is fa.
const secondFactors = " mfa tfa fa twofa twofactor secondfactor multifactor"

var addressesWithSecrets = strings.Fields("database db connection redis amqp smtp mongo mongodb otp totp otpauth")

// secretKinds lists words that alone say too little, each with the words before it that make a secret of it.
var secretKinds = []struct {
	word  string
	kinds []string
}{
	{"key", strings.Fields("api secret private priv access auth authentication encryption decryption crypto signing " +
		"hmac activation reset recovery session master client consumer app license licence webhook totp otp security " +
		"secure login sso shared preshared password" + secondFactors)},
	{"code", strings.Fields("recovery backup reset auth authorization verification activation confirmation access " +
		"security otp secret pin password remember" + secondFactors)},
	{"answer", []string{"secret", "security"}},
	{"phrase", []string{"pass", "seed", "recovery", "secret"}},
	{"string", []string{"authentication", "connection"}},
	{"url", addressesWithSecrets},
	{"uri", addressesWithSecrets},
	{"header", []string{"auth", "authorization"}},
	{"passe", []string{"de", "motde"}},
	{"seed", []string{"otp", "totp", "mfa"}},
	{"hash", []string{"auth", "key", "pin", "recovery", "reset", "session", "pass", "pwd", "pw", "nt", "ntlm"}},
}

func isSecretWord(before, word string) bool {
	if word == "pass" || word == "userpass" {
		return !slices.Contains([]string{"boarding", "season", "day", "first", "second", "render"}, before)
	}
	switch word = strings.TrimSuffix(word, "s"); word {
	case "pw", "pwd", "psw", "pswd", "salt", "otp", "totp", "jwt", "cvv", "cvc", "credential", "psk", "dsn",
		"kennwort", "wachtwoord", "senha", "contrasena", "contraseña":
		return true
	}
	// These also count where a name runs its words together, as in newpassword and passwordhash.
	stem := word
	for _, form := range [...]string{"hash", "salt", "md", "sha"} {
		stem = strings.TrimSuffix(stem, form)
	}
	for _, ending := range [...]string{"password", "passwd", "passwort", "passcode", "secret", "token"} {
		if strings.HasSuffix(stem, ending) {
			return true
		}
	}
	for _, last := range secretKinds {
		if kind, found := strings.CutSuffix(word, last.word); found {
			return slices.Contains(last.kinds, cmp.Or(kind, before))
		}
	}
	return false
}

// appendWords cuts a name into lower-case words, at all that is not a letter and where camelCase has a hump.
func appendWords(words []string, name string) []string {
	start, last := 0, ' '
	for i, r := range name + " " {
		if !unicode.IsLetter(r) || unicode.IsUpper(r) && unicode.IsLower(last) {
			if unicode.IsLetter(last) {
				words = append(words, strings.ToLower(name[start:i]))
			}
			start = i
		} else if !unicode.IsLetter(last) {
			start = i
		}
		last = r
	}
	return words
}

// Unmatched lists the patterns of denied_tables and masked_columns for a database that match none of its tables.
// They hide nothing, and so may be slips.
func (p *Policy) Unmatched(database string, tables []*domain.Table) (patterns []string) {
	for _, pattern := range slices.Concat(p.denied[strings.ToLower(database)], p.masked[strings.ToLower(database)]) {
		tableGlob, columnGlob, hasColumn := strings.Cut(pattern, ".")
		isColumn := func(c domain.Column) bool { return matchesAny([]string{columnGlob}, c.Name, true) }
		if !slices.ContainsFunc(tables, func(t *domain.Table) bool {
			return matchesAny([]string{tableGlob}, t.Name, true) &&
				(!hasColumn || slices.ContainsFunc(t.Columns, isColumn))
		}) {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}
