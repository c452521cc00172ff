package settings

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// mysqlScheme matches the spellings of Symfony, Prisma, Rails, SQLAlchemy and JDBC.
var mysqlScheme = regexp.MustCompile(`^(?i)(jdbc:|pdo[-_])?(mysql[2i]?|mariadb|trilogy)(\+\w+)?$`)

// urlVariables takes a database URL apart into DB_* variables. Its errors never quote the URL, which has a password.
func urlVariables(text string) (Variables, error) {
	scheme, rest, found := strings.Cut(strings.TrimSpace(text), "://")
	if !found || !mysqlScheme.MatchString(scheme) {
		return nil,
			errors.New("it must start with mysql:// or mariadb://, as in mysql://user:password@host:3306/database")
	}
	if strings.Contains(rest, "${") {
		return nil, errors.New("it has a ${NAME} that its file does not set; write the value in its place")
	}
	account, rest := cutAccount(rest)
	user, password, _ := strings.Cut(account, ":")
	user, userErr := url.PathUnescape(user)
	password, passwordErr := url.PathUnescape(password)
	if userErr != nil || passwordErr != nil {
		return nil, errors.New("its user or password has a % that starts no escape; write % as %25")
	}
	location, err := url.Parse("//" + rest)
	if err != nil || !isHostAndDatabase(location) {
		return nil, errors.New("after the password it must go on as @host:3306/database; " +
			"write an @ in the password as %40, and a socket as ?socket=/path")
	}
	variables, err := optionVariables(location.RawQuery)
	if err != nil {
		return nil, err
	}
	for name, value := range map[string]string{
		"DB_USER": user, "DB_PASSWORD": password, "DB_HOST": location.Hostname(), "DB_PORT": location.Port(),
		"DB_NAME": strings.Trim(location.Path, "/"),
	} {
		variables.fill(name, value)
	}
	if _, err := strconv.ParseUint(cmp.Or(variables["DB_PORT"], "0"), 10, 16); err != nil {
		return nil, errors.New("its port must be a number up to 65535")
	}
	return variables, nil
}

// isHostAndDatabase is false too for the rest of a password that was cut at an @ of its own.
func isHostAndDatabase(location *url.URL) bool {
	firstOption, _, _ := strings.Cut(location.RawQuery, "=")
	return location.User == nil && !strings.ContainsAny(location.Host, "(,") &&
		!strings.Contains(strings.Trim(location.Path, "/"), "/") && !strings.Contains(firstOption, "@")
}

// cutAccount cuts at the last @ before the options, so that a password may hold @, /, ? and # as they are.
func cutAccount(text string) (account, rest string) {
	first := strings.IndexByte(text, '@')
	if first < 0 {
		return "", text
	}
	beforeOptions, _, _ := strings.Cut(text[first:], "?")
	last := first + strings.LastIndexByte(beforeOptions, '@')
	return text[:last], text[last+1:]
}

// optionVariable gives the variable that an option sets. Options are named in lower case, without - and _.
var optionVariable = map[string]string{
	"socket": "DB_SOCKET", "unixsocket": "DB_SOCKET", "user": "DB_USER", "password": "DB_PASSWORD",
	"sslca": "DB_TLS_CA", "sslrootcert": "DB_TLS_CA", "sslcert": "DB_TLS_CA", // the last is Prisma's
}

// tlsModes gives the DB_TLS that each driver's option and value mean. An empty mode leaves the choice open.
var tlsModes = map[string]map[string]string{
	"sslmode": {
		"disabled": "off", "disable": "off", "off": "off", "preferred": "preferred", "prefer": "preferred",
		"required": "required", "require": "required", "trust": "required", "verifyca": "verify-ca",
		"verifyidentity": "verify", "verifyfull": "verify", "verify": "verify",
	},
	"sslaccept":         {"strict": "verify", "acceptinvalidcerts": "required"},
	"ssl":               {"true": "verify", "false": "off", `{"rejectunauthorized":true}`: "verify"},
	"tls":               {"true": "verify", "false": "off", "skipverify": "required", "preferred": "preferred"},
	"usessl":            {"true": "required", "false": "off"},
	"ssldisabled":       {"true": "off", "false": ""},
	"sslverifycert":     {"true": "verify-ca", "false": ""},
	"sslverifyidentity": {"true": "verify", "false": ""},
	"sslcheckhostname":  {"true": "verify", "false": "verify-ca"},
}

// tlsStrictness orders the modes, since the strictest that a URL asks for applies.
var tlsStrictness = map[string]int{"off": 1, "preferred": 2, "required": 3, "verify-ca": 4, "verify": 5}

// optionVariables reads the part after the ?. An option that is a framework's own business, such as charset or
// serverVersion, is passed over. One about TLS never is, as that would connect less safely than it asks.
func optionVariables(query string) (Variables, error) {
	options, err := url.ParseQuery(query)
	if err != nil {
		return nil, errors.New("its options must have the form ?name=value&name=value")
	}
	plain := strings.NewReplacer("-", "", "_", "", " ", "")
	variables := Variables{}
	for written, values := range options {
		option, value := plain.Replace(strings.ToLower(written)), values[len(values)-1]
		mode, known := tlsModes[option][plain.Replace(strings.ToLower(value))]
		switch {
		case optionVariable[option] == "DB_SOCKET":
			variables.fill("DB_SOCKET", strings.Trim(value, "()")) // Prisma allows a path in parentheses
		case optionVariable[option] != "":
			variables.fill(optionVariable[option], value)
		case known && tlsStrictness[mode] > tlsStrictness[variables["DB_TLS"]]:
			variables["DB_TLS"] = mode
		case !known && (strings.Contains(option, "ssl") || strings.HasPrefix(option, "tls")):
			return nil, fmt.Errorf("its option %.30q is not supported as written; use ssl-mode (disabled, preferred, "+
				"required, verify-ca or verify-identity) and ssl-ca. Client certificates are not supported", written)
		}
	}
	return variables, nil
}
