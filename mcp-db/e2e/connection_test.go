package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"math/big"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mcp-servers/shared/dev/testkit"
)

func TestAWrongPasswordIsNamedAndNeverShown(t *testing.T) {
	t.Parallel()
	db := testkit.NewDatabase(t)
	const password = "not-yet-the-right-one"
	db.Exec(t, "CREATE USER "+db.Name+" IDENTIFIED BY 'other'; GRANT ALL ON "+db.Name+".* TO "+db.Name)
	env := []string{"DB_USER=" + db.Name, "DB_PASSWORD=" + password}
	c := connect(t, db, env...)
	refusal := c.Refused(t, "db_select", query("SELECT 1"), "refused the login", "DB_PASSWORD").Want(t, "status",
		"error")
	doctor := testkit.Run(t, testkit.Binary(t, "mcp-db"),
		testkit.Options{Env: db.Env(env...), Args: []string{"doctor"}})
	if doctor.ExitCode != 1 || !strings.Contains(doctor.Stdout, "FAIL  database: ") {
		t.Errorf("doctor gave %+v", doctor)
	}
	db.Exec(t, "ALTER USER "+db.Name+" IDENTIFIED BY '"+password+"'")
	c.OK(t, "db_select", query("SELECT 1"))
	if shown := refusal.Text + c.OK(t, "db_stats", nil).Text + c.Stderr() + doctor.Stdout +
		doctor.Stderr; strings.Contains(shown, password) {
		t.Errorf("the password is in %s", shown)
	}
}

func TestAStoppedDatabaseIsNamedAndComesBack(t *testing.T) {
	t.Parallel()
	server := testkit.NewServer(t)
	db := server.NewDatabase(t)
	db.Exec(t, shop)
	early := connect(t, db)
	early.OK(t, "db_select", query("SELECT 1"))
	server.Kill()
	late := connect(t, db)
	for _, c := range []*testkit.Client{early, late} {
		for _, call := range readCalls {
			c.Refused(t, call.tool, call.args, "cannot reach the database", "DB_HOST").Want(t, "status", "error")
		}
	}
	testkit.Must(t, server.Start())
	for _, c := range []*testkit.Client{early, late} {
		for _, call := range readCalls {
			c.OK(t, call.tool, call.args)
		}
	}
}

func TestAMissingDefaultDatabaseHidesNoOther(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, shop)
	c := connect(t, db, "DB_NAME=absent", "LOG_DB_NAME="+db.Name, "MCP_DB_DATABASES=absent,"+db.Name)
	c.Refused(t, "db_select", query("SELECT 1"), "Unknown database 'absent'", "DB_NAME")
	c.OK(t, "db_databases", nil).Want(t, "databases.#", "1", "databases.0.name", db.Name)
	c.OK(t, "db_select", testkit.Args{"query": "SELECT DATABASE() AS d", "database": db.Name}).Want(t, "data.0.d",
		db.Name)
	c.Refused(t, "db_select", query("SELECT * FROM customer"), "Unknown database 'absent'")
}

func TestSocketAndTLS(t *testing.T) {
	t.Parallel()
	certificate, key := newCertificate(t)
	stranger, _ := newCertificate(t)
	db := testkit.NewServer(t, "--ssl-cert="+certificate, "--ssl-key="+key).NewDatabase(t)
	db.Exec(t, "CREATE USER local@localhost IDENTIFIED BY 'p'; GRANT ALL ON "+db.Name+".* TO local@localhost")
	for _, c := range []struct {
		env       []string
		encrypted bool
		refusal   string
	}{
		{env: nil, encrypted: true},
		{env: []string{"DB_TLS=off"}},
		{env: []string{"DB_TLS=verify", "DB_TLS_CA=" + certificate}, encrypted: true},
		{env: []string{"DB_TLS=verify", "DB_TLS_CA=" + stranger}, refusal: "not trusted"},
		{env: []string{"DB_TLS=verify", "DB_TLS_CA=" + certificate, "DB_HOST=localhost"}, refusal: "verify-ca"},
		{env: []string{"DB_TLS=verify-ca", "DB_TLS_CA=" + certificate, "DB_HOST=localhost"}, encrypted: true},
		{env: []string{"DB_TLS=VERIFY_CA", "DB_TLS_CA=" + stranger}, refusal: "not trusted"},
		{env: []string{"DB_TLS=required"}, encrypted: true},
		{env: []string{"DB_TLS=verify"}, refusal: "not trusted"},
		{env: []string{"DB_SOCKET=" + db.Server.Socket, "DB_USER=local", "DB_PASSWORD=p"}},
		{env: []string{"DB_SOCKET=" + filepath.Join(t.TempDir(), "absent")}, refusal: "DB_SOCKET"},
	} {
		t.Run(strings.Join(c.env, " "), func(t *testing.T) {
			client, cipher := connect(t, db, c.env...), query("SHOW SESSION STATUS LIKE 'Ssl_cipher'")
			if c.refusal != "" {
				client.Refused(t, "db_select", cipher, c.refusal)
				return
			}
			if got := client.OK(t, "db_select", cipher).Get("data.0.Value"); (got != "") != c.encrypted {
				t.Errorf("the cipher is %q", got)
			}
			client.OK(t, "db_select", query("SELECT LPAD('', 5000000, 'x') AS s")).Want(t, "data.0.s.length", "5000000")
		})
	}
}

func TestVerifyRefusesAServerWithoutTLS(t *testing.T) {
	t.Parallel()
	db := testkit.NewServer(t, "--tls-version=", "--loose-skip-ssl").NewDatabase(t)
	connect(t, db, "DB_TLS=preferred").OK(t, "db_select", query("SHOW SESSION STATUS LIKE 'Ssl_cipher'")).Want(t,
		"data.0.Value", "")
	for _, mode := range []string{"required", "verify"} {
		connect(t, db, "DB_TLS="+mode).Refused(t, "db_select", query("SELECT 1"), "enable TLS on the server", "DB_TLS")
	}
}

// newCertificate writes a self-signed certificate for 127.0.0.1, and its key.
func newCertificate(t *testing.T) (certificatePath, keyPath string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	testkit.Must(t, err)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "test"},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore:   time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IsCA: true,
		BasicConstraintsValid: true,
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	testkit.Must(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	testkit.Must(t, err)
	write := func(kind string, content []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		testkit.Must(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}), 0o600))
		return path
	}
	return write("CERTIFICATE", certificate), write("PRIVATE KEY", private)
}

func TestTheFirstAllowedDatabaseIsTheDefault(t *testing.T) {
	t.Parallel()
	a, b := newDatabase(t, shop), newDatabase(t, "CREATE TABLE t (n INT); INSERT INTO t VALUES (7)")
	for _, allowed := range []string{
		"MCP_DB_DATABASES=" + a.Name + "," + b.Name,
		policyVariable(t, `{"allowed_databases": ["`+a.Name+`", "`+b.Name+`"]}`),
	} {
		c := connect(t, a, "DB_NAME=", allowed)
		c.OK(t, "db_select", query("SELECT n, DATABASE() AS d FROM "+b.Name+".t")).Want(t, "data.0.n", "7", "data.0.d",
			a.Name)
		deleted := c.OK(t, "db_delete", testkit.Args{"table": "purchase", "where": firstRow})
		c.OK(t, "db_undo", testkit.Args{"undo_id": deleted.Get("undo_id")})
		c.OK(t, "db_stats", testkit.Args{"limit": 1}).Want(t, "logs.0.status", "success")
	}
}

// urlOf is a database's URL, with the administrator's password.
func urlOf(db *testkit.Database) string {
	return "mysql://" + testkit.AdminUser + ":" + db.Server.Password + "@" + db.Settings().Address() + "/" + db.Name
}

func writeFile(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	testkit.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestAURLOrAFrameworksFileNamesTheDatabase(t *testing.T) {
	t.Parallel()
	db, other := testkit.NewDatabase(t), testkit.NewDatabase(t)
	laravel := fmt.Sprintf("APP_NAME=Shop\nDB_CONNECTION=mysql\nDB_HOST=127.0.0.1\nDB_PORT=%d\n"+
		"DB_DATABASE=%s\nDB_USERNAME=%s\nDB_PASSWORD=%s\n", db.Server.Port, db.Name, testkit.AdminUser,
		db.Server.Password)
	symfony := `DATABASE_URL="` + urlOf(db) + `?serverVersion=8.0.32&charset=utf8mb4"`
	inherited := []string{"DATABASE_URL=" + urlOf(other), "DB_DATABASE=" + other.Name, "DB_USERNAME=nobody"}
	for _, c := range []struct {
		file string
		env  []string
		want string
	}{
		{"", []string{"DB_URL=" + urlOf(db)}, db.Name},
		{laravel, inherited, db.Name},
		{symfony, inherited, db.Name},
		{symfony, []string{"DB_NAME=" + other.Name}, other.Name},
		{laravel + "DB_SOCKET=/absent", []string{"DB_URL=" + urlOf(other)}, other.Name},
		{"", db.Env(inherited...), db.Name},
	} {
		options := testkit.Options{Env: c.env, Args: []string{"--env-file", writeFile(t, t.TempDir(), ".env", c.file)}}
		testkit.Connect(t, testkit.Binary(t, "mcp-db"), options).
			OK(t, "db_select", query("SELECT DATABASE() AS d")).Want(t, "data.0.d", c.want)
		options.Args = append(options.Args, "doctor")
		if doctor := testkit.Run(t, testkit.Binary(t, "mcp-db"), options); doctor.ExitCode != 0 ||
			strings.Contains(doctor.Stdout, db.Server.Password) {
			t.Errorf("doctor gave %+v", doctor)
		}
	}
	tools := testkit.Options{Env: []string{"DB_URL=" + urlOf(db), "DB_NAME=" + other.Name}, Args: []string{"tools"}}
	if got := testkit.Run(t, testkit.Binary(t, "mcp-db"), tools); !strings.Contains(got.Stderr, "DB_NAME disagree") {
		t.Errorf("two databases give %+v", got)
	}
}
