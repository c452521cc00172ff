package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/joho/godotenv"

	"mcp-servers/shared/textfile"
)

const maxEnvFileBytes = 1 << 20

// LoadEnvFile completes the environment: it takes DB_URL apart, and adds a .env file's variables where they are not
// set already. With an empty path it reads the .env beside the binary, if there is one. The working directory
// is never searched: a .env there belongs to the user's own application, whose database may be production.
func LoadEnvFile(path string) error {
	variables := Environment()
	if err := errors.Join(variables.ExpandURL("DB_URL"), os.Unsetenv("DB_URL")); err != nil {
		return err
	}
	read := ReadEnvFile
	if path == "" {
		read = readBesideBinary
	}
	file, err := read(path)
	if err != nil {
		return err
	}
	variables.Add(file)
	for name, value := range variables {
		if old, isSet := os.LookupEnv(name); name != "" && (!isSet || old != value) {
			if err := os.Setenv(name, value); err != nil {
				return fmt.Errorf("cannot set %s: %w", name, err)
			}
		}
	}
	return nil
}

// ReadEnvFile reads a file that the user has named, which may be a framework's own .env.
// Its database settings come back as our DB_* variables.
func ReadEnvFile(path string) (Variables, error) {
	return readEnvFile(path, Variables.adoptFrameworkNames)
}

func readBesideBinary(string) (Variables, error) {
	binary, err := os.Executable()
	if err != nil {
		return nil, err
	}
	variables, err := readEnvFile(filepath.Join(filepath.Dir(binary), ".env"), func(v Variables) error {
		return v.ExpandURL("DB_URL")
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return variables, err
}

func readEnvFile(path string, translate func(Variables) error) (Variables, error) {
	text, err := textfile.Read(path, maxEnvFileBytes)
	if err != nil {
		return nil, fmt.Errorf("cannot read the env file: %w", err)
	}
	variables, err := parseEnvFile(string(text))
	if err == nil {
		variables.resolveReferences()
		err = translate(variables)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return variables, nil
}

var reference = regexp.MustCompile(`\$\{\w+\}`)

// resolveReferences replaces ${NAME} in the database's settings, where the same file sets NAME.
func (v Variables) resolveReferences() {
	const maxDepth, maxValueBytes = 4, 4096
	for name, value := range v {
		if !strings.HasPrefix(name, "DB_") && name != "DATABASE_URL" {
			continue
		}
		for depth := 0; depth < maxDepth && len(value) <= maxValueBytes; depth++ {
			value = reference.ReplaceAllStringFunc(value, func(written string) string {
				if found, isSet := v[strings.Trim(written, "${}")]; isSet && len(found) <= maxValueBytes {
					return found
				}
				return written
			})
		}
		v[name] = value
	}
}

// parseEnvFile takes $ literally, and a backslash unless a quote, a $ or another follows,
// because godotenv would turn the password "a$B1" into "a" and the path "C:\db" into "C:db".
// It reports a line number in place of godotenv's errors, which quote the file and so its passwords.
func parseEnvFile(text string) (Variables, error) {
	const dollar, backslash = "\ufdd0", "\ufdd1" // Unicode keeps these out of all text.
	hide := strings.NewReplacer("$", dollar, `\$`, `\`+dollar, `\\`, `\\`, `\"`, `\"`, `\'`, `\'`, `\`, backslash)
	show := strings.NewReplacer(dollar, "$", backslash, `\`)
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	values, err := godotenv.Unmarshal(hide.Replace(text) + "\n")
	if err != nil {
		for i, line := range strings.Split(text, "\n") {
			if _, err := godotenv.Unmarshal(line + "\n"); err != nil {
				return nil, fmt.Errorf(
					"line %d is not NAME=value with matching quotes; correct it, and save the file as UTF-8", i+1)
			}
		}
		return nil, errors.New("a quote is not closed; write each line as NAME=value")
	}
	for name, value := range values {
		values[name] = show.Replace(value)
	}
	return values, nil
}
