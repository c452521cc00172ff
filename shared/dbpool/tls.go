package dbpool

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"mcp-servers/shared/textfile"
)

// TLSMode says whether connections are encrypted, and whether the server must prove who it is.
type TLSMode string

// The values of DB_TLS.
const (
	TLSOff       TLSMode = "off"
	TLSPreferred TLSMode = "preferred" // encrypts if the server can
	TLSRequired  TLSMode = "required"  // encrypts, and takes any certificate
	TLSVerifyCA  TLSMode = "verify-ca" // checks the certificate's authority
	TLSVerify    TLSMode = "verify"    // checks its host name too
)

// UnmarshalText accepts a mode in any letter case.
func (m *TLSMode) UnmarshalText(text []byte) error {
	*m = TLSMode(strings.ReplaceAll(strings.ToLower(string(text)), "_", "-"))
	if !slices.Contains([]TLSMode{TLSOff, TLSPreferred, TLSRequired, TLSVerifyCA, TLSVerify}, *m) {
		return errors.New("use off, preferred, required, verify-ca or verify")
	}
	return nil
}

// configureTLS verifies the server whenever a CA is given: whoever names one expects it to be used.
func (s Settings) configureTLS(config *mysql.Config) error {
	switch {
	case s.TLS == TLSOff:
	case s.TLSCA != "" || s.TLS == TLSVerify || s.TLS == TLSVerifyCA:
		roots, err := s.authorities()
		if err != nil {
			return err
		}
		config.TLS = &tls.Config{RootCAs: roots, ServerName: strings.Trim(s.Host, "[]"), MinVersion: tls.VersionTLS12}
		if s.TLS == TLSVerifyCA || s.TLS == TLSRequired {
			config.TLS.InsecureSkipVerify, config.TLS.VerifyConnection = true, verifyAuthority(roots)
		}
		// IAM and LDAP logins send the password itself, which only a server that has proved who it is may see.
		config.AllowCleartextPasswords = true
	case s.TLS == TLSRequired:
		config.TLSConfig = "skip-verify"
	case s.Socket == "":
		config.TLSConfig = "preferred"
	}
	return nil
}

// authorities returns nil for the system's own.
func (s Settings) authorities() (*x509.CertPool, error) {
	name := s.setting("DB_TLS_CA", "ssl-ca")
	if s.TLSCA == "" && s.TLS == TLSVerifyCA {
		// Anyone can get a certificate from a public authority, so only its host name would mean anything.
		return nil, fmt.Errorf("to check only the authority, %s must name it: MySQL keeps its own in ca.pem", name)
	}
	if s.TLSCA == "" {
		return nil, nil
	}
	pem, err := textfile.Read(s.TLSCA, maxSecretFileBytes)
	if err != nil {
		return nil, fmt.Errorf("%s must name a readable file: %w", name, err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s must name a file of PEM certificates, and %s holds none", name, s.TLSCA)
	}
	return roots, nil
}

// verifyAuthority is the standard check of a certificate, without that of its host name.
func verifyAuthority(roots *x509.CertPool) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
		for _, certificate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(certificate)
		}
		if _, err := state.PeerCertificates[0].Verify(options); err != nil {
			return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
		}
		return nil
	}
}

// handshakeError is a failure to set up TLS.
type handshakeError struct{ error }

func (e handshakeError) Unwrap() error { return e.error }

// failedInTLS reports whether an error of connecting came from the TLS handshake.
// That is the only step whose read errors the driver does not replace with its own.
func failedInTLS(err error) bool {
	network, isNetwork := errors.AsType[*net.OpError](err)
	return isNetwork && network.Op == "read" || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		strings.Contains(err.Error(), "tls: ")
}
