package board

import (
	"regexp"
	"strings"
	"testing"
)

func TestMarkdown(t *testing.T) {
	const link = `<a rel="noreferrer" target="_blank" href=`
	for _, c := range []struct{ name, text, want string }{
		{"emphasis", "**bold** `a<b`", "<p><strong>bold</strong> <code>a&lt;b</code></p>"},
		{"generic type", "a List<String> here", "<p>a List&lt;String&gt; here</p>"},
		{"script", "<script>\nalert(1)\n</script>", "<pre>&lt;script&gt;\nalert(1)\n&lt;/script&gt;</pre>"},
		{"handler", `x <img src=x onerror="go()">`, "<p>x &lt;img src=x onerror=&#34;go()&#34;&gt;</p>"},
		{
			"web link", "[docs](https://example.com/?a=1&b=2)",
			"<p>" + link + `"https://example.com/?a=1&amp;b=2">docs</a></p>`,
		},
		{"bare link", "see www.example.com", "<p>see " + link + `"http://www.example.com">www.example.com</a></p>`},
		{"mail", "<a@example.com>", "<p>" + link + `"mailto:a@example.com">a@example.com</a></p>`},
		{
			"image", "![chart](https://example.com/a.png)",
			"<p>" + link + `"https://example.com/a.png">image: chart</a></p>`,
		},
		{"script link", "[x](JavaScript:go())", `<p><span class="unlinked" title="JavaScript:go()">x</span></p>`},
		{
			"script link in entities", "[x](&#106;avascript:go())",
			`<p><span class="unlinked" title="javascript:go()">x</span></p>`,
		},
		{
			"script autolink", "<javascript:go()>",
			`<p><span class="unlinked" title="javascript:go()">javascript:go()</span></p>`,
		},
		{
			"data image", "![x](data:image/png;base64,AA)",
			`<p><span class="unlinked" title="data:image/png;base64,AA">image: x</span></p>`,
		},
		{
			"endless quotes", strings.Repeat(">", 50_000),
			`<pre class="wrapped">` + strings.Repeat("&gt;", 50_000) + "</pre>",
		},
		{"long and ordinary", strings.Repeat("*a* b\n\n", 50_000),
			strings.TrimSpace(strings.Repeat("<p><em>a</em> b</p>\n", 50_000))},
		{"entity in a tag", "a <b title=&amp;> b", "<p>a &lt;b title=&amp;amp;&gt; b</p>"},
		{"checklist", "- [x] done", "<ul>\n<li><input checked=\"\" disabled=\"\" type=\"checkbox\"> done</li>\n</ul>"},
		{"table, aligned without a style", "a|\n-:|", "<table>\n<thead>\n<tr>\n<th " +
			"align=\"right\">a</th>\n</tr>\n</thead>\n</table>"},
		{"file of the project", "[main](src/main.go)", `<p><span class="unlinked" title="src/main.go">main</span></p>`},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, err := newMarkdown().render(c.text)
			if err != nil || strings.TrimSpace(string(got)) != c.want {
				t.Errorf("got %.300s, %v\nwant %.300s", got, err, c.want)
			}
		})
	}
}

// FuzzMarkdown checks that no text brings a tag, an attribute or an address of its own onto a page.
func FuzzMarkdown(f *testing.F) {
	f.Add("<b onclick=go()>[a](javascript:go()) ![b](http://a/\"b) #4\n\n```js\n<script>\n```\n|a|\n|-:|\n- [x] c")
	tags := regexp.MustCompile(`<[^>]*>`)
	ours := regexp.MustCompile(`^</?(?:p|h[1-6]|[uo]l|li|em|strong|del|code|pre|blockquote|[bh]r|span|a|input|` +
		`table|thead|tbody|t[rhd])(?: (?:class|title|rel|target|start|align|type|checked|disabled)="[^"]*"|` +
		` href="(?i:https?:|mailto:|/tasks/)[^"]*")*>$`)
	renderer := newMarkdown()
	f.Fuzz(func(t *testing.T, text string) {
		html, err := renderer.render(text)
		if err != nil {
			t.Fatal(err)
		}
		for _, tag := range tags.FindAllString(string(linkTasks(html, "/tasks/")), -1) {
			if !ours.MatchString(tag) {
				t.Fatalf("%q gives the tag %s", text, tag)
			}
		}
	})
}
