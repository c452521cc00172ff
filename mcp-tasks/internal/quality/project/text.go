package project

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileBytes is the size of the largest text file that a scan reads.
const MaxFileBytes = 16 << 20

// TextReader reads files as UTF-8. It uses its memory again, so a text is valid until the next call.
type TextReader struct {
	raw  bytes.Buffer
	text []byte
}

// Read gives a file's text, or nil if the file is binary.
func (r *TextReader) Read(file io.Reader) ([]byte, error) {
	const (
		firstBytes  = 64 << 10 // This holds most source files whole, and little of a binary one.
		probedBytes = 8_000    // Git takes a file for binary if there is a NUL among these.
	)
	r.raw.Reset()
	err := r.readUpTo(file, firstBytes)
	if err != nil || bytes.IndexByte(r.text[:min(len(r.text), probedBytes)], 0) >= 0 {
		return nil, err
	}
	if r.raw.Len() == firstBytes {
		if err := r.readUpTo(file, MaxFileBytes+1); err != nil {
			return nil, err
		}
	}
	if r.raw.Len() > MaxFileBytes {
		return nil, fmt.Errorf("it is larger than %d MB", MaxFileBytes>>20)
	}
	return r.text, nil
}

func (r *TextReader) readUpTo(file io.Reader, size int) error {
	_, err := r.raw.ReadFrom(io.LimitReader(file, int64(size-r.raw.Len())))
	if err == nil {
		r.text, _, err = transform.Append(unicode.BOMOverride(transform.Nop), r.text[:0], r.raw.Bytes())
	}
	if r.text == nil {
		r.text = []byte{}
	}
	return withoutPath(err)
}

func (r *TextReader) readFile(name string) ([]byte, error) {
	// O_NONBLOCK changes nothing for a file, but spares the four system calls with which Go would try to set it.
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) //nolint:gosec // a file of the project
	if err != nil {
		return nil, withoutPath(err)
	}
	defer func() { _ = file.Close() }()
	return r.Read(file)
}

// ReadText gives the text of one of the project's files, or nil if it is binary.
func (t Tree) ReadText(path string) ([]byte, error) { return new(TextReader).readFile(t.Abs(path)) }
