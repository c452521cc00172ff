// Package textfile reads the text files that users write: settings, policies, contracts and task lists.
package textfile

import (
	"bytes"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mcp-servers/shared/contracts"
)

// Decode is Read for a text that may be too large for memory.
func Decode(file io.Reader) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(transform.Nop))
}

// Read returns the file's text. A byte order mark selects UTF-8 or UTF-16 and is dropped;
// without one the bytes come back as they are. A file of more than maxBytes is refused.
func Read(path string, maxBytes int64) ([]byte, error) {
	file, err := os.Open(path) //nolint:gosec // The user chooses which of their files to read.
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()

	tooLarge := contracts.Errorf(contracts.Invalid, "%s is larger than the limit of %d bytes", path, maxBytes)
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > maxBytes {
		return nil, tooLarge
	}
	text := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	// A pipe has no size, so the limit applies while reading too.
	_, err = text.ReadFrom(io.LimitReader(Decode(file), maxBytes+1))
	if int64(text.Len()) > maxBytes {
		return nil, tooLarge
	}
	return text.Bytes(), err
}
