package e2e

import (
	"testing"

	"mcp-servers/shared/dev/testkit"
)

func TestSessionsOfAConferenceAreOpen(t *testing.T) {
	db := newDatabase(t, `CREATE TABLE sessions (id VARCHAR(36) PRIMARY KEY, title TEXT, data TEXT);
		CREATE TABLE seats (id INT PRIMARY KEY, session_id VARCHAR(36),
			FOREIGN KEY (session_id) REFERENCES sessions (id));
		INSERT INTO sessions VALUES ('keynote', 'Welcome', 'slides'); INSERT INTO seats VALUES (1, 'keynote')`)
	client := connect(t, db)
	const join = "SELECT data, session_id FROM sessions s JOIN seats ON session_id = s.id WHERE s.id = 'keynote'"
	client.OK(t, "db_select", query(join)).Want(t, "data", `[{"data":"slides","session_id":"keynote"}]`)
	client.OK(t, "db_execute", testkit.Args{"statement": "ALTER TABLE sessions ADD room TEXT"})
}

func TestSessionsOfLoginsCannotPassForEvents(t *testing.T) {
	db := newMaskedDatabase(t)
	db.Exec(t, `CREATE TABLE sessions (id VARCHAR(80) PRIMARY KEY, payload TEXT, user_agent TEXT);
		INSERT INTO sessions VALUES ('CANARY-id', 'CANARY-data', 'curl')`)
	client := connect(t, db)
	for _, sql := range []string{
		"ALTER TABLE sessions ADD title TEXT",
		"ALTER TABLE sessions RENAME COLUMN user_agent TO `Room`",
		"CREATE TABLE session AS SELECT payload, 'x' AS title FROM sessions",
		"CREATE TABLE session AS SELECT password AS data, login AS title FROM users",
		"ALTER TABLE users RENAME COLUMN password TO data, ADD title TEXT, RENAME TO session",
		"UPDATE sessions SET payload = (SELECT password FROM users WHERE id = 1) WHERE user_agent = 'curl'",
	} {
		client.Refused(t, "db_apply", testkit.Args{"sql": sql, "confirm": true}, "needs a person")
	}
	client.OK(t, "db_execute", testkit.Args{"statement": "ALTER TABLE sessions MODIFY payload LONGTEXT, ADD ip TEXT"})
	client.OK(t, "db_select", query("SELECT * FROM sessions")).Want(t,
		"data", `[{"id":"[masked]","payload":"[masked]","user_agent":"curl","ip":null}]`)
}
