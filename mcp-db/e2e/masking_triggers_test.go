package e2e

import (
	"testing"

	"mcp-servers/shared/dev/testkit"
)

func TestATriggerThatCopiesAMaskedValueNeedsAPerson(t *testing.T) {
	db := newMaskedDatabase(t)
	db.Exec(t, `CREATE TABLE history (id INT, password TEXT, note TEXT); CREATE TABLE relay (password TEXT);
		CREATE PROCEDURE keep(v TEXT) INSERT INTO history (note) VALUES (v);
		CREATE PROCEDURE keep_all() INSERT INTO history (note) SELECT password FROM users;
		CREATE TRIGGER onward AFTER INSERT ON relay FOR EACH ROW INSERT INTO history (note) VALUES (NEW.password)`)
	client := connect(t, db, maskingVariable(t, db))
	calls := []toolCall{
		{"db_update", testkit.Args{
			"table": "users", "where": firstRow, "data": testkit.Args{"token_type": "mac"}, "confirm": true,
		}},
		{"db_apply", testkit.Args{"sql": "SELECT 1; UPDATE users SET token_type = 'x' WHERE id = 1", "confirm": true}},
	}
	install := func(t *testing.T, body string) {
		db.Exec(t, "DROP TRIGGER IF EXISTS audit")
		db.Exec(t, "CREATE TRIGGER audit BEFORE UPDATE ON users FOR EACH ROW "+body)
	}

	for _, body := range []string{
		"SET NEW.bio = OLD.password",
		"SET NEW.login = 'x', new.bio = LEFT(old.email, 9)",
		"INSERT INTO history (id, note) VALUES (OLD.id, JSON_OBJECT('was', OLD.password))",
		"INSERT history VALUES (1, NULL, 'a'), (2, NULL, NEW.api_key)",
		"REPLACE INTO history SET note = OLD.password",
		"INSERT INTO history (note) SELECT secret FROM accounts",
		"INSERT INTO posts (id) VALUES (1) ON DUPLICATE KEY UPDATE note = OLD.password",
		"BEGIN IF NEW.id > 0 THEN UPDATE posts p SET p.note = OLD.password WHERE id = 1; END IF; END",
		"BEGIN DECLARE v TEXT DEFAULT OLD.password; SET NEW.bio = v; END",
		"BEGIN DECLARE api_key TEXT; SET api_key = OLD.password; END",
		"BEGIN DECLARE v TEXT; SELECT secret INTO v FROM accounts LIMIT 1; SET NEW.bio = v; END",
		"CALL keep(OLD.password)",
		"CALL keep_all",
		"SET NEW.bio = hash_of(2)",
		"INSERT INTO relay VALUES (OLD.password)",
	} {
		t.Run(body, func(t *testing.T) {
			install(t, body)
			refusesAll(t, client, calls, "needs a person")
			wantValue(t, db, "SELECT token_type FROM users WHERE id = 1", "bearer")
			wantValue(t, db, "SELECT COUNT(*) FROM history", "0")
		})
	}

	install(t, "INSERT INTO history (note) VALUES (OLD.password)")
	client.Refused(t, calls[0].tool, calls[0].args, "trigger audit into `note`", "It cannot be undone")

	for _, body := range []string{
		"SET NEW.password = SHA2(NEW.password, 256), NEW.email = LOWER(NEW.email)",
		"SET NEW.bio = IF(NEW.password <=> OLD.password, OLD.bio, 'changed')",
		"BEGIN IF NEW.password <> OLD.password OR LENGTH(NEW.password) < 3 THEN SET NEW.bio = 'new'; END IF; END",
		"INSERT INTO history (id, password, note) VALUES (OLD.id, OLD.password, NEW.login)",
		"CALL keep(OLD.login)",
		"UPDATE orders SET email = NEW.email, note = NEW.login WHERE email = OLD.email",
		"BEGIN DECLARE n INT; SELECT COUNT(*) INTO n FROM accounts WHERE secret = NEW.password; END",
	} {
		t.Run(body, func(t *testing.T) {
			install(t, body)
			for _, call := range calls {
				client.OK(t, call.tool, call.args)
			}
		})
	}
}
