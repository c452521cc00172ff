package masking

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"
	"sync"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/shared/contracts"
)

// Marker stands in for a secret.
const Marker = "[masked]"

const (
	pseudonymStart = "[masked:"
	pseudonymBytes = 8
)

// pseudonymKey lives only in this process, so no one can compute the pseudonym of a guess.
var pseudonymKey = sync.OnceValue(func() []byte { return []byte(rand.Text()) })

var pseudonymForm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[masked:[0-9a-f]{16}]`) })

// Hider turns the JSON of a value that is not NULL into the text that is shown in its place.
type Hider = func(value []byte) string

// hiderFor returns nil for a column that is not masked. What it returns is for one goroutine.
func hiderFor(mask domain.Mask) Hider {
	switch mask {
	case domain.Secret:
		return func([]byte) string { return Marker }
	case domain.Personal:
		mac := hmac.New(sha256.New, pseudonymKey())
		sum := make([]byte, 0, sha256.Size)
		return func(value []byte) string {
			mac.Reset()
			mac.Write(value)
			return pseudonymStart + hex.EncodeToString(mac.Sum(sum)[:pseudonymBytes]) + "]"
		}
	}
	return nil
}

// IsMarker reports whether a text is the marker of a secret, or holds a pseudonym.
func IsMarker(text string) bool {
	return strings.TrimSpace(text) == Marker ||
		strings.Contains(text, pseudonymStart) && pseudonymForm().MatchString(text)
}

// MarkerError refuses to store a marker in a column.
func MarkerError(column string) error {
	place := "a value"
	if column != "" {
		place = "the value for " + domain.QuoteName(column)
	}
	return contracts.Errorf(contracts.Denied, "%s is a marker, which a reply showed in the place of a masked value, "+
		"and it would overwrite the real one; leave the column out, or give it a real value", place)
}
