package settings

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// database gives the DB_* variables that have a value and that the servers read, as "HOST=h NAME=n".
func database(v Variables) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(v)) {
		short, _ := strings.CutPrefix(name, "DB_")
		if slices.Contains(strings.Fields("HOST PORT SOCKET USER PASSWORD NAME TLS TLS_CA"), short) && v[name] != "" {
			parts = append(parts, short+"="+v[name])
		}
	}
	return strings.Join(parts, " ")
}

func TestURLsAsFrameworksWriteThem(t *testing.T) {
	const plain = "HOST=h NAME=shop PASSWORD=p USER=u"
	for text, want := range map[string]string{
		"mysql://u:p@h/shop?serverVersion=10.11.2-MariaDB&charset=utf8mb4": plain,

		"pdo-mysql://u:p@h/shop":                       plain,
		"mysql2://u:p@h/shop?pool=5":                   plain,
		"trilogy://u:p@h/shop":                         plain,
		"mysql+pymysql://u:p@h/shop":                   plain,
		" MariaDB+mariadbconnector://u:p@h/shop/ ":     plain,
		"jdbc:mariadb://h/shop?user=u&password=p":      plain,
		"mysql://u:p@h/shop?application=a@b":           plain,
		"mysql://u%40x:%21a%2Fb+c@[::1]:3307/my%20db":  "HOST=::1 NAME=my db PASSWORD=!a/b+c PORT=3307 USER=u@x",
		"mysql://u:1#?/:@x@h/shop":                     "HOST=h NAME=shop PASSWORD=1#?/:@x USER=u",
		"mysql://root@h":                               "HOST=h USER=root",
		"mysql+mysqldb://u:@/shop?unix_socket=/a/b:c":  "NAME=shop SOCKET=/a/b:c USER=u",
		"mysql://u@localhost/shop?socket=(/run/m)":     "HOST=localhost NAME=shop SOCKET=/run/m USER=u",
		"mysql://h?ssl-mode=REQUIRED":                  "HOST=h TLS=required",
		"mysql2://h?ssl_mode=verify_ca&sslca=/ca.pem":  "HOST=h TLS=verify-ca TLS_CA=/ca.pem",
		"mysql://h?sslaccept=strict&sslcert=ca.pem":    "HOST=h TLS=verify TLS_CA=ca.pem",
		"mysql://h?ssl_verify_cert=True&ssl=true":      "HOST=h TLS=verify",
		"mysql://h?ssl_ca=/c&ssl_check_hostname=false": "HOST=h TLS=verify-ca TLS_CA=/c",
	} {
		if v, err := urlVariables(text); err != nil || database(v) != want {
			t.Errorf("%s gives %q, %v; want %q", text, database(v), err, want)
		}
	}
}

func TestABadURLNamesItsFaultAndNotItsPassword(t *testing.T) {
	for text, want := range map[string]string{ //nolint:gosec // The passwords are made up.
		"postgresql://u:secret@h/shop":           "mysql://",
		"u:secret@tcp(h:3306)/shop":              "mysql://",
		"mysql://u:secret@tcp(h:3306)/shop":      "@host:3306/database",
		"mysql://u:secret/shop":                  "@host:3306/database",
		"mysql://u:x@y?secret@h/shop":            "%40",
		"mysql://u:secret%@h/shop":               "%25",
		"mysql://u:secret@h:70000/shop":          "port",
		"mysql://u:secret@${HOST}/shop":          "${NAME}",
		"mysql://u:secret@h/shop?ssl-mode=maybe": "ssl-mode",
		"mysql://u:secret@h/shop?ssl_key=k.pem":  "Client certificates",
	} {
		_, err := urlVariables(text)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s gives %v; want %q", text, err, want)
		}
	}
}

func TestFrameworkFiles(t *testing.T) {
	const laravel = "DB_CONNECTION=mysql DB_HOST=h DB_DATABASE=shop DB_USERNAME=u "
	for lines, want := range map[string]string{ //nolint:gosec // The passwords are made up.
		laravel + "DB_PASSWORD=p":                           "HOST=h NAME=shop PASSWORD=p USER=u",
		laravel + "DB_PASSWORD=null DB_NAME=ours":           "HOST=h NAME=ours USER=u",
		laravel + "DB_URL=mysql://v:q@i/blog":               "HOST=i NAME=blog PASSWORD=q USER=v",
		"DATABASE_URL=mysql://u@h/shop DB_PASSWORD=p":       "HOST=h NAME=shop PASSWORD=p USER=u",
		"DATABASE_URL=mysql://u@h/shop DB_URL=mysql://i/b":  "HOST=i NAME=b",
		`U=u N=${U}_dev DATABASE_URL="mysql://${U}@h/${N}"`: "HOST=h NAME=u_dev USER=u",
		"#\rDB_HOST=h\rDB_USERNAME=u\r":                     "HOST=h USER=u",
		"DB_PASSWORD=${NOT_SET}$a":                          "PASSWORD=${NOT_SET}$a",
		`DB_PASSWORD="a\$b" DB_USER='a\$b'`:                 `PASSWORD=a$b USER=a\$b`,
		"DATABASE_URL=pg://x DB_HOST=h DB_USER=u DB_NAME=n": "HOST=h NAME=n USER=u",
		"DATABASE_URL=mysql://u@h/shop DB_HOST=i":           "DATABASE_URL and DB_HOST disagree",
		"DATABASE_URL=postgresql://u@h/shop":                "DATABASE_URL is not valid",
		"DB_CONNECTION=pgsql DB_USERNAME=u DB_PASSWORD=p":   "DB_CONNECTION is pgsql",
	} {
		path := filepath.Join(t.TempDir(), ".env")
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(lines, " ", "\n")), 0o600); err != nil {
			t.Fatal(err)
		}
		v, err := ReadEnvFile(path)
		if err == nil && database(v) != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %q, %v; want %q", lines, database(v), err, want)
		}
	}
}

func FuzzURL(f *testing.F) {
	f.Add("u:p@[::1]:3306/shop?ssl-mode=required")
	f.Fuzz(func(t *testing.T, rest string) {
		const password = "c4nary"
		_, err := urlVariables("mysql://u:" + password + "@" + rest)
		if err != nil && !strings.Contains(rest, password) && strings.Contains(err.Error(), password) {
			t.Errorf("the error has the password: %v", err)
		}
	})
}

// FuzzEnvFile checks that a password in single quotes arrives as it was written, and that no error repeats it.
func FuzzEnvFile(f *testing.F) {
	f.Add(`a$B1 #c\d`, "DB_HOST=\"h")
	f.Add("${X}\uf8ff", "export A=b # note\r\n")
	f.Fuzz(func(t *testing.T, password, rest string) {
		const canary = "c4nary"
		if strings.ContainsAny(password, "'\r\n\ufdd0\ufdd1") || strings.Contains(rest, "DB_PASSWORD") {
			return
		}
		password += canary
		variables, err := parseEnvFile("DB_PASSWORD='" + password + "'\n" + rest)
		if err != nil && strings.Contains(err.Error(), canary) || err == nil && variables["DB_PASSWORD"] != password {
			t.Errorf("%q came back as %q, with the error %v", password, variables["DB_PASSWORD"], err)
		}
	})
}
