package validators

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzRawBytesOfADumpBecomeTheSameBytesInHex(f *testing.F) {
	f.Add("\xff\x00'\"\\\n\r\x1a")
	f.Add("\\%\xfe\\_''; -- ")
	escape := strings.NewReplacer("\x00", `\0`, "'", `\'`, `"`, `\"`, `\`, `\\`, "\n", `\n`, "\r", `\r`, "\x1a", `\Z`)
	f.Fuzz(func(t *testing.T, value string) {
		const header, insert = "/*!50503 SET NAMES utf8mb4 */;\n", "INSERT INTO t VALUES ('é',%s);"
		quoted := "'" + escape.Replace(value) + "'"
		undeclared, want := fmt.Sprintf(insert, quoted), fmt.Sprintf(" x'%x'", value)
		if utf8.ValidString(value) {
			want = quoted
		}
		if got := WithHexStrings(header + undeclared); got != header+fmt.Sprintf(insert, want) {
			t.Errorf("%q became %q", value, got)
		}
		if got := WithHexStrings(undeclared); got != undeclared {
			t.Errorf("without SET NAMES, %q became %q", value, got)
		}
	})
}
