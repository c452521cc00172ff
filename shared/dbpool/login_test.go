package dbpool

import (
	"bytes"
	"crypto/tls"
	"encoding/pem"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// tokenServer plays the login of a server that asks for the password in clear text, as one that uses IAM or LDAP does.
// It refuses every login, with the password that it got as its message. Without a certificate, its TLS handshakes fail.
func tokenServer(t *testing.T, certificates []tls.Certificate) Settings {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			refuseLogin(conn, &tls.Config{Certificates: certificates, MinVersion: tls.VersionTLS12})
		}
	}()
	return Settings{Host: "127.0.0.1", Port: listener.Addr().(*net.TCPAddr).AddrPort().Port(), User: "u"}
}

func refuseLogin(conn net.Conn, config *tls.Config) {
	const (
		capabilities = "\x01\x8a\x2d\x02\x00\x08\x00" // protocol 4.1, TLS and plugins, around a collation and a status
		greeting     = "\x0a8.4.0\x00\x01\x00\x00\x0012345678\x00" + capabilities + "\x15" +
			"\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00123456789012\x00mysql_native_password\x00"
		tlsRequestBytes = 32
	)
	defer func() { _ = conn.Close() }()
	var sequence byte
	exchange := func(payload string) []byte {
		if payload != "" {
			_, _ = conn.Write(append([]byte{byte(len(payload) & 0xff), 0, 0, sequence}, payload...))
		}
		header := make([]byte, 4)
		_, _ = io.ReadFull(conn, header)
		answer := make([]byte, int(header[0])|int(header[1])<<8)
		_, _ = io.ReadFull(conn, answer)
		sequence = header[3] + 1
		return answer
	}
	if len(exchange(greeting)) == tlsRequestBytes {
		conn = tls.Server(conn, config)
		exchange("")
	}
	password := exchange("\xfemysql_clear_password\x00")
	exchange("\xff\x15\x04#28000got " + string(bytes.TrimRight(password, "\x00")))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// login returns a function that tries to log in, and says how that went.
func login(t *testing.T, s Settings) func() string {
	config, err := s.DriverConfig()
	must(t, err)
	return func() string {
		_, err := Connect(t.Context(), config)
		return s.Explain(err).Error()
	}
}

func TestAClearTextPasswordGoesOnlyOverVerifiedTLS(t *testing.T) {
	web := httptest.NewTLSServer(nil) // for its certificate, which is valid for 127.0.0.1
	web.Close()
	dir := t.TempDir()
	authority, token := filepath.Join(dir, "ca.pem"), filepath.Join(dir, "token")
	must(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw}),
		0o600))
	server := tokenServer(t, web.TLS.Certificates)
	server.PasswordFile = token
	for _, c := range []struct {
		mode            TLSMode
		authority, want string
	}{
		{TLSOff, "", "set DB_TLS to verify"}, {TLSPreferred, "", "set DB_TLS to verify"},
		{TLSRequired, "", "set DB_TLS to verify"}, {TLSVerify, "", "not trusted"},
		{TLSVerify, authority, "got renewed"}, {TLSVerifyCA, authority, "got renewed"},
	} {
		server.TLS, server.TLSCA = c.mode, c.authority
		must(t, os.WriteFile(token, []byte("expired\n"), 0o600))
		try := login(t, server)
		must(t, os.WriteFile(token, []byte("renewed\n"), 0o600))
		if got := try(); !strings.Contains(got, c.want) {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}

func TestAFailedHandshakeNamesItsVariable(t *testing.T) {
	server := tokenServer(t, nil)
	server.TLS = TLSPreferred
	if got := login(t, server)(); !strings.Contains(got, "TLS handshake") || !strings.Contains(got, "DB_TLS") {
		t.Error(got)
	}
}

func TestVersions(t *testing.T) {
	for version, refusal := range map[string]string{
		"5.7.44-log": "MySQL 5.7.44", "10.5.23-MariaDB-0+deb11u1": "MariaDB 10.5.23",
		"5.5.5-10.3.39-MariaDB": "MariaDB 10.3.39",
		"8.0.11":                "", "9.6.0": "", "10.6.4-MariaDB": "", "5.5.5-10.11.6-MariaDB": "",
		"12.0.2-MariaDB-ubu2404": "",
	} {
		if err := CheckVersion(version); (err == nil) != (refusal == "") ||
			err != nil && !strings.Contains(err.Error(), refusal) {
			t.Errorf("%s gives %v", version, err)
		}
	}
}
