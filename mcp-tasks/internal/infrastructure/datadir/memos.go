package datadir

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Memos holds small texts by key: what this user has typed or seen, which is no part of the shared list.
type Memos struct {
	dir    Dir
	folder string
}

// Memos gives the set of memos that the parts of a scope name together.
func (d Dir) Memos(scope ...string) Memos {
	return Memos{d, filepath.Join(string(d), "memos", fileName(fmt.Sprintf("%q", scope)))}
}

func fileName(key string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(key))) }

// Get gives the text under a key, or "".
func (m Memos) Get(key string) string {
	text, _ := os.ReadFile(filepath.Join(m.folder, fileName(key)))
	return string(text)
}

// All gives every text.
func (m Memos) All() (texts []string) {
	files, _ := fs.Glob(os.DirFS(m.folder), "[0-9a-f]*") // The pattern is valid, and leaves out unfinished files.
	for _, name := range files {
		if text, err := fs.ReadFile(os.DirFS(m.folder), name); err == nil {
			texts = append(texts, string(text))
		}
	}
	return texts
}

// Put stores a text under a key. An empty one removes the key.
func (m Memos) Put(key, text string) error {
	path := filepath.Join(m.folder, fileName(key))
	if text != "" {
		err := m.dir.writeWhole(path, func(file io.Writer) error {
			_, err := io.WriteString(file, text)
			return err
		})
		// The data folder's own .gitignore may be older than the memos.
		return cmp.Or(err, createNew(filepath.Join(m.folder, ".gitignore"), "*\n"))
	}
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return m.dir.unwritable(err)
	}
	return nil
}
