package dbpool

import (
	"fmt"
	"slices"
	"strings"

	"mcp-servers/shared/contracts"
)

// The oldest releases that have everything that the servers use.
var (
	oldestMariaDB = []int{10, 6}
	oldestMySQL   = []int{8, 0}
)

// IsMariaDB reports whether a server with this VERSION() is MariaDB, and not MySQL.
func IsMariaDB(version string) bool { return strings.Contains(version, "MariaDB") }

// CheckVersion refuses a server whose VERSION() is too old. A version that is not numbers passes.
func CheckVersion(version string) error {
	product, oldest := "MySQL", oldestMySQL
	if IsMariaDB(version) {
		// MariaDB 10 puts 5.5.5 in front for old clients, and some proxies pass that on.
		product, oldest, version = "MariaDB", oldestMariaDB, strings.TrimPrefix(version, "5.5.5-")
	}
	release := make([]int, 2)
	read, _ := fmt.Sscanf(version, "%d.%d", &release[0], &release[1])
	if read < 2 || slices.Compare(release, oldest) >= 0 {
		return nil
	}
	number, _, _ := strings.Cut(version, "-")
	return contracts.Errorf(contracts.Unavailable,
		"the database server is %s %s, which is too old: upgrade it to MariaDB %d.%d or MySQL %d.%d, or later",
		product, number, oldestMariaDB[0], oldestMariaDB[1], oldestMySQL[0], oldestMySQL[1])
}
