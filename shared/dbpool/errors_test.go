package dbpool

import (
	"testing"

	"github.com/go-sql-driver/mysql"
)

func TestAFullDiskIsNoFaultOfAStatement(t *testing.T) {
	for _, c := range []struct {
		number  uint16
		message string
		want    bool
	}{
		{1114, "The table 't' is full", true},
		{3675, "Create table/tablespace 't' failed, as disk is full", true},
		{3, `Error writing file './s/#sql-alter-7b7a-c.frm' (Errcode: 28 "No space left on device")`, true},
		{1005, "Can't create table `s`.`t` (errno: 135 \"No more room in record file\")", true},
		{1005, "Can't create table `s`.`t` (errno: 184 \"Tablespace already exists\")", true},
		{3, "Error writing file '/tmp/MLfd=41' (OS errno 28 - No space left on device)", true},
		{1030, "Got error 28 - 'No space left on device' from storage engine", true},
		{1005, "Can't create table `s`.`t` (errno: 121 \"Duplicate key on write or update\")", false},
		{1171, "All parts of a PRIMARY KEY must be NOT NULL", false},
	} {
		if got := IsServerTrouble(&mysql.MySQLError{Number: c.number, Message: c.message}); got != c.want {
			t.Errorf("%s: got %t, want %t", c.message, got, c.want)
		}
	}
}
