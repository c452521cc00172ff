package board

import (
	"html/template"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/dev/testkit"
)

func TestMentionsOfTasksAreLinked(t *testing.T) {
	for html, want := range map[template.HTML]string{
		"<p>see #4, (#12)</p>":               `<p>see <a href="/t/4">#4</a>, (<a href="/t/12">#12</a>)</p>`,
		"&#34;a#4 #4b #0 C#7&#39;":           "",
		"<code>#4</code><pre>\n#4</pre>":     "",
		`<a href="http://a/#4">#4</a>`:       "",
		`<span class="unlinked" title="#4">`: "",
	} {
		if want == "" {
			want = string(html)
		}
		if got := linkTasks(html, "/t/"); string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestLabelsComeBackFromTheirField(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		labels := domain.CleanLabels(rapid.SliceOf(rapid.StringMatching(`[ab," ]{1,6}`)).Draw(t, "labels"))
		if got := domain.CleanLabels(splitLabels(joinLabels(labels))); !slices.Equal(got, labels) {
			t.Fatalf("%q came back as %q", labels, got)
		}
	})
}

// FuzzLabels checks that labels come back from their field as they went in.
func FuzzLabels(f *testing.F) {
	f.Add(`a, "b"`, "c")
	f.Fuzz(func(t *testing.T, first, second string) {
		labels := domain.CleanLabels([]string{first, second})
		if strings.ContainsAny(first+second, "\r\n") { // A field of one line has none.
			return
		}
		if got := domain.CleanLabels(splitLabels(joinLabels(labels))); !slices.Equal(got, labels) {
			t.Fatalf("%q came back as %q", labels, got)
		}
	})
}
