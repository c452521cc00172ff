package validators

import (
	"slices"
	"testing"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/domain"
)

func TestEffectsOfStoredCode(t *testing.T) {
	for body, want := range map[string]Effects{
		"SET NEW.a = 'delete', new.`b c` := NEW.d /* UPDATE */": {Sets: []string{"a", "b c"}},
		"IF NEW.a = 1 THEN SIGNAL SQLSTATE '45000'; END IF":     {},
		"SET @n = REPLACE(other.f(NEW.update), 1, 2)": {Calls: []domain.Name{{Database: "app",
			Name: "REPLACE"}, {Database: "other", Name: "f"}}},
		"BEGIN DECLARE n INT; SELECT 1 INTO n FROM t FOR UPDATE; END":      {},
		"BEGIN SET NEW.a = 1; insert into log SET n = 1; END":              {Writes: true, Sets: []string{"a"}},
		"REPLACE log SET n = 1":                                            {Writes: true},
		"UPDATE t SET n = 1":                                               {Writes: true},
		"CALL anything":                                                    {Writes: true},
		"SET NEW.a = 'a text that the catalogue gives unescaped: it's ok'": {Writes: true},
		"": {Writes: true},
	} {
		got := EffectsOf(config.Server{}, "app", body)
		if got.Writes != want.Writes || !slices.Equal(got.Sets, want.Sets) || !slices.Equal(got.Calls, want.Calls) {
			t.Errorf("%s: got %+v, want %+v", body, got, want)
		}
	}
}
