package config

import (
	"slices"
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

func TestDatabasesFromTheEnvironment(t *testing.T) {
	for _, c := range []struct {
		list, name string
		want       []string
	}{
		{"", "", []string{"ki_dev", "ki_content"}},
		{"", "ki_dev", []string{"ki_dev"}},
		{" shop, blog,", "other", []string{"shop", "blog"}},
	} {
		t.Setenv("MCP_DB_DATABASES", c.list)
		t.Setenv("DB_NAME", c.name)
		s, err := Load()
		testkit.Must(t, err)
		if !slices.Equal(s.Databases, c.want) {
			t.Errorf("%+v gives %q", c, s.Databases)
		}
	}
}

func TestBadSettingNamesItsVariable(t *testing.T) {
	for name, value := range map[string]string{
		"MCP_DB_DATABASES": " , ", "MCP_DB_READ_ONLY": "maybe", "MCP_DB_UNDO_DAYS": "0",
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, value)
			if _, err := Load(); err == nil || !strings.Contains(err.Error(), name) {
				t.Errorf("%s=%s gives %v", name, value, err)
			}
		})
	}
}
