package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/joho/godotenv"

	"mcp-servers/shared/textfile"
)

const maxEnvFileBytes = 1 << 20

// LoadEnvFile adds a .env file's variables to the environment, where they are not set already.
// With an empty path it reads the .env beside the binary, if there is one. The working directory
// is never searched: a .env there belongs to the user's own application.
func LoadEnvFile(path string) error {
	optional := path == ""
	if optional {
		binary, err := os.Executable()
		if err != nil {
			return err
		}
		path = filepath.Join(filepath.Dir(binary), ".env")
	}
	text, err := textfile.Read(path, maxEnvFileBytes)
	if optional && errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("cannot read the env file: %w", err)
	}
	values, err := parseEnvFile(string(text))
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for name, value := range values {
		if _, isSet := os.LookupEnv(name); !isSet {
			if err := os.Setenv(name, value); err != nil {
				return fmt.Errorf("%s: cannot set %s: %w", path, name, err)
			}
		}
	}
	return nil
}

// parseEnvFile takes $ literally, and a backslash unless a quote or another follows,
// because godotenv would turn the password "a$B1" into "a" and the path "C:\db" into "C:db".
// It reports a line number in place of godotenv's errors, which quote the file and so its passwords.
func parseEnvFile(text string) (map[string]string, error) {
	const dollar, backslash = "\uf8ff", "\uf8fe"
	hide := strings.NewReplacer("$", dollar, `\\`, `\\`, `\"`, `\"`, `\'`, `\'`, `\`, backslash)
	show := strings.NewReplacer(dollar, "$", backslash, `\`)
	values, err := godotenv.Unmarshal(hide.Replace(text) + "\n")
	if err != nil {
		for i, line := range strings.Split(text, "\n") {
			if _, err := godotenv.Unmarshal(line + "\n"); err != nil {
				return nil, fmt.Errorf("line %d is not NAME=value with matching quotes; correct it, and save the file as UTF-8", i+1)
			}
		}
		return nil, errors.New("a quote is not closed; write each line as NAME=value")
	}
	for name, value := range values {
		values[name] = show.Replace(value)
	}
	return values, nil
}
