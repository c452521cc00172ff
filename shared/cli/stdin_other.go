//go:build !unix

package cli

import "os"

func pollableStdin() *os.File { return os.Stdin }
