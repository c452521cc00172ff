package lexer

import (
	"slices"
	"testing"
)

func TestWithoutLiterals(t *testing.T) {
	for sql, want := range map[string]string{
		`SET p = MD5('it''s'), n=-1.5e3, h IN (0xFF, x'AB', "b")`: `SET p = MD5(?), n=-?, h IN (?, x?, ?)`,
		"/* was 'a' */ SELECT `t1`.c2 # 'b\nFROM t1 -- c":         "SELECT `t1`.c2 FROM t1",
		"SELECT 1 FROM u WHERE p = 'cut sho":                      "SELECT ? FROM u WHERE p = ?",
		"SELECT a % 2 /*!50000 , 'b' */ [ /* open":                "SELECT a % ? , ? [ ?",
	} {
		if got := WithoutLiterals(sql); got != want {
			t.Errorf("%s\n got: %s\nwant: %s", sql, got, want)
		}
	}
}

func TestExecutableCommentsFollowTheServer(t *testing.T) {
	const script = "/*!a*/ /*!40101b*/ /*!80000 c*/ /*!100500 d*/ /*M!e*/ /*M!110000 f*/ /*!1 g*/"
	for mode, want := range map[Mode][]string{
		{Version: 101106}:             {"A", "B", "D", "E", "", "G"},
		{Version: 80400, MySQL: true}: {"A", "B", "C", "", "G"},
	} {
		for source, err := range Statements(script, mode, Size{Rows: 9, Length: 9999}) {
			var got []string
			for _, token := range source.Tokens {
				got = append(got, token.Key)
			}
			if err != nil || !slices.Equal(got, want) {
				t.Errorf("%+v: got %q, %v; want %q", mode, got, err, want)
			}
		}
	}
}
