package board

import (
	"html/template"
	"regexp"
)

// mentions finds each #4 in HTML that the board wrote itself. It also matches what must be passed over:
// links, code, tags and character references.
var mentions = regexp.MustCompile(`(?s)<a .*?</a>|<code.*?</code>|<pre.*?</pre>|<[^>]*>|&#\w+;|\B#[1-9]\d{0,17}\b`)

// linkTasks turns each mention of a task into a link to its page, whose address is prefix and the number.
func linkTasks(html template.HTML, prefix string) template.HTML {
	linked := mentions.ReplaceAllStringFunc(string(html), func(match string) string {
		if match[0] != '#' {
			return match
		}
		return `<a href="` + prefix + match[1:] + `">` + match + "</a>"
	})
	return template.HTML(linked) //nolint:gosec // It adds only digits and the board's own address to safe HTML.
}
