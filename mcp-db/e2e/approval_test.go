package e2e

import (
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

const (
	members = `CREATE TABLE member (id INT PRIMARY KEY, nickname VARCHAR(20));
		INSERT INTO member VALUES (1, 'a'), (2, 'b'), (3, 'c');
		CREATE TABLE keyless (n INT); INSERT INTO keyless VALUES (1), (1)`
	dropNickname  = `{"statement":"ALTER TABLE member DROP nickname"}`
	dropConfirmed = `{"statement":"ALTER TABLE member DROP nickname","confirm":true}`
	countNickname = "SELECT COUNT(*) FROM information_schema.COLUMNS " +
		"WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = 'member' AND COLUMN_NAME = 'nickname'"
)

// connectPerson starts mcp-db for a client that can ask a person.
func connectPerson(
	t *testing.T, db *testkit.Database, protocol string, person *testkit.Person, env ...string,
) *testkit.Client {
	t.Helper()
	options := testkit.Options{Env: db.Env(env...), Protocol: protocol, Person: person}
	return testkit.Connect(t, testkit.Binary(t, "mcp-db"), options)
}

func wantAsked(t *testing.T, person *testkit.Person, times int, parts ...string) {
	t.Helper()
	asked := person.Asked()
	if len(asked) != times {
		t.Fatalf("want %d questions, got %q", times, asked)
	}
	for _, part := range parts {
		if !strings.Contains(asked[times-1], part) {
			t.Errorf("%q is missing from the question %s", part, asked[times-1])
		}
	}
}

func TestAPersonDecidesWhateverTheModelConfirms(t *testing.T) {
	t.Parallel()
	for _, protocol := range testkit.Protocols {
		db := newDatabase(t, members)
		refuser := testkit.Answering(false)
		c := connectPerson(t, db, protocol, refuser)
		denial := c.Refused(t, "db_execute", dropConfirmed, "did not approve")
		if strings.Contains(denial.Text, "confirm") {
			t.Errorf("the denial coaches the model: %s", denial.Text)
		}
		wantAsked(t, refuser, 1, db.Name, "ALTER TABLE member DROP nickname", "Rows at stake: 3", "It can be undone")
		c.Refused(t, "db_delete", `{"table":"keyless","where":{"n":1},"confirm":true}`, "did not approve")
		wantAsked(t, refuser, 2, "DELETE", "keyless", "Rows at stake: 2", "It cannot be undone")
		c.Refused(t, "db_apply", `{"sql":"UPDATE member SET nickname = ''; DROP TABLE keyless","confirm":true}`,
			"did not approve")
		wantAsked(t, refuser, 3, "UPDATE member", "DROP TABLE keyless")
		wantValue(t, db,
			"SELECT CONCAT(GROUP_CONCAT(nickname ORDER BY id), (SELECT COUNT(*) FROM keyless)) FROM member",
			"a,b,c2")

		c.OK(t, "db_update", `{"table":"member","where":{"id":1},"data":{"nickname":"z"}}`)
		c.OK(t, "db_execute", `{"statement":"DROP TABLE member","dry_run":true}`).Want(t, "needs_confirm", "true")
		wantAsked(t, refuser, 3)

		approver := testkit.Answering(true)
		c = connectPerson(t, db, protocol, approver)
		c.OK(t, "db_execute", dropNickname)
		wantAsked(t, approver, 1)
		wantValue(t, db, countNickname, "0")
		c.Stop()
		wantValue(t, db, "SELECT COUNT(*) FROM "+db.Own("mcp_log")+
			" WHERE request LIKE '%approved_by=person:testkit%'", "1")
	}
}

func TestNoLockIsHeldWhileAPersonThinksAndGrowthAsksAgain(t *testing.T) {
	t.Parallel()
	for _, protocol := range testkit.Protocols {
		for tool, args := range map[string]string{
			"db_delete":  `{"table":"keyless","where":{"n":1}}`,
			"db_execute": `{"statement":"TRUNCATE keyless"}`,
		} {
			db := newDatabase(t, members)
			person := &testkit.Person{}
			person.Answer = func(string) any {
				if len(person.Asked()) > 1 {
					return false
				}
				_, err := db.DB.Exec("SET lock_wait_timeout = 5, innodb_lock_wait_timeout = 5;" +
					"UPDATE keyless SET n = 1;" +
					"ALTER TABLE keyless COMMENT 'in use'; INSERT INTO keyless VALUES (1)" +
					strings.Repeat(", (1)", 49))
				if err != nil {
					t.Error(err)
				}
				return true
			}
			connectPerson(t, db, protocol, person).Refused(t, tool, args, "did not approve")
			wantAsked(t, person, 2, "Rows at stake: 52")
			wantValue(t, db, "SELECT COUNT(*) FROM keyless", "52")
		}
	}
}

func TestTheApprovalPolicies(t *testing.T) {
	t.Parallel()
	const rename = `{"table":"member","where":{"id":1},"data":{"nickname":"z"},"confirm":true}`
	protocol := testkit.Protocols[0]
	t.Run("ask, with nobody to ask", func(t *testing.T) {
		db := newDatabase(t, members)
		c := connect(t, db)
		c.Refused(t, "db_execute", dropNickname, "confirm: true")
		c.OK(t, "db_execute", dropConfirmed)
		c.Stop()
		wantValue(t, db, "SELECT COUNT(*) FROM "+db.Own("mcp_log")+
			" WHERE request LIKE '%approved_by=model:testkit%'", "1")
	})
	t.Run("model", func(t *testing.T) {
		db, person := newDatabase(t, members), testkit.Answering(false)
		c := connectPerson(t, db, protocol, person, policyVariable(t, `{"approval":"model"}`))
		c.Refused(t, "db_execute", dropNickname, "confirm: true")
		c.OK(t, "db_execute", dropConfirmed)
		wantAsked(t, person, 0)
	})
	t.Run("strict", func(t *testing.T) {
		db, strict := newDatabase(t, members), policyVariable(t, `{"approval":"strict"}`)
		unwatched := connect(t, db, strict)
		for tool, args := range map[string]string{
			"db_update":  rename,
			"db_insert":  `{"table":"member","data":{"id":9},"confirm":true}`,
			"db_delete":  `{"table":"member","where":{"id":1},"confirm":true}`,
			"db_execute": `{"statement":"CREATE TABLE fresh (id INT PRIMARY KEY)","confirm":true}`,
			"db_apply":   `{"sql":"DELETE FROM member","confirm":true}`,
		} {
			unwatched.Refused(t, tool, args, "needs a person")
		}
		wantValue(t, db, "SELECT GROUP_CONCAT(nickname ORDER BY id) FROM member", "a,b,c")

		person := testkit.Answering(true)
		c := connectPerson(t, db, protocol, person, strict)
		undo := `{"confirm":true,"undo_id":` + c.OK(t, "db_update", rename).Get("undo_id") + `}`
		wantAsked(t, person, 1, "UPDATE", "'z'", "Rows at stake: 1")
		unwatched.Refused(t, "db_undo", undo, "needs a person")
		c.OK(t, "db_undo", undo)
		wantAsked(t, person, 2)

		typed := []string{"call", "db_execute", "statement=ALTER TABLE member DROP nickname"}
		for _, want := range []int{3, 0} {
			outcome := testkit.Run(t, testkit.Binary(t, "mcp-db"), testkit.Options{Env: db.Env(strict), Args: typed})
			if outcome.ExitCode != want {
				t.Errorf("%q gave %+v", typed, outcome)
			}
			typed = append(typed, "confirm=true")
		}
		wantValue(t, db, countNickname, "0")
	})
	t.Run("a slip", func(t *testing.T) {
		c := connect(t, testkit.NewDatabase(t), policyVariable(t, `{"approval":"never"}`))
		c.Refused(t, "db_tables", nil, `approval takes "ask"`)
	})
}
