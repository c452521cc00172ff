package board

import (
	"bytes"
	"html/template"
	"net/url"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"
)

// markdown renders text that anyone may have written. HTML in it is shown as text, an image becomes a link,
// and only web and mail addresses are linked.
type markdown struct{ converter goldmark.Markdown }

func newMarkdown() markdown {
	return markdown{goldmark.New(
		goldmark.WithExtensions(
			extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
			extension.Strikethrough, extension.Linkify, extension.TaskList),
		goldmark.WithRendererOptions(html.WithHardWraps(), renderer.WithNodeRenderers(util.Prioritized(inertNodes{}, 0))),
	)}
}

func (m markdown) render(text string) (template.HTML, error) {
	var out bytes.Buffer
	var err error
	if isTooTangled(text) {
		out.WriteString(`<pre class="wrapped">` + template.HTMLEscapeString(text) + "</pre>")
	} else {
		err = m.converter.Convert([]byte(text), &out)
	}
	return template.HTML(out.String()), err //nolint:gosec // Both ways escape all of the text.
}

// isTooTangled spots text that would take the parser seconds: at worst it reads a whole paragraph for each mark in it.
func isTooTangled(text string) bool {
	const mostSteps = 200_000_000
	steps, length, marks := 0, 0, 0
	for line := range strings.Lines(text) {
		if strings.Trim(line, " \t\r\n") == "" {
			steps, length, marks = steps+length*marks, 0, 0
			continue
		}
		length += len(line)
		for _, mark := range []string{"[", "]", "*", "_", "~", "`", "<", ">", "|", "- ", "+ ", ". ", ") ", "\n"} {
			marks += strings.Count(line, mark)
		}
	}
	return steps+length*marks > mostSteps
}

// inertNodes replaces goldmark's rendering of the nodes that could load or run something.
// A BufWriter keeps its first error, which Convert returns.
type inertNodes struct{}

func (inertNodes) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	for _, kind := range []ast.NodeKind{ast.KindRawHTML, ast.KindHTMLBlock} {
		r.Register(kind, renderHTMLAsText)
	}
	for _, kind := range []ast.NodeKind{ast.KindLink, ast.KindImage, ast.KindAutoLink} {
		r.Register(kind, renderLink)
	}
}

func renderHTMLAsText(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	switch n := node.(type) {
	case *ast.RawHTML:
		template.HTMLEscape(w, n.Segments.Value(source))
	case *ast.HTMLBlock:
		_, _ = w.WriteString("<pre>")
		template.HTMLEscape(w, n.Lines().Value(source))
		if n.HasClosure() {
			template.HTMLEscape(w, n.ClosureLine.Value(source))
		}
		_, _ = w.WriteString("</pre>\n")
	}
	return ast.WalkSkipChildren, nil
}

func renderLink(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	var target, label []byte
	switch n := node.(type) {
	case *ast.Link:
		target = n.Destination
	case *ast.Image:
		target, label = n.Destination, []byte("image: ")
	case *ast.AutoLink:
		target, label = n.URL(source), n.Label(source)
		if n.AutoLinkType == ast.AutoLinkEmail {
			target = append([]byte("mailto:"), target...)
		}
	}
	address := string(util.URLEscape(target, true))
	opening, closing := `<span class="unlinked" title="`, "</span>"
	if u, err := url.Parse(address); err == nil && (u.Scheme == "mailto" || u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")) {
		opening, closing = `<a rel="noreferrer" target="_blank" href="`, "</a>"
	}
	if !entering {
		_, _ = w.WriteString(closing)
		return ast.WalkContinue, nil
	}
	_, _ = w.WriteString(opening + template.HTMLEscapeString(address) + `">`)
	template.HTMLEscape(w, label)
	return ast.WalkContinue, nil
}
