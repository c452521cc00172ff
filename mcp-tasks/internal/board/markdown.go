package board

import (
	"bytes"
	"html/template"
	"io"
	"net/url"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/renderer"
	"github.com/yuin/goldmark/v2/renderer/html"
)

// markdown renders text that anyone may have written. HTML in it is shown as text, an image becomes a link,
// and only web and mail addresses are linked.
type markdown struct {
	parser   parser.Parser
	renderer html.Renderer
}

func newMarkdown() markdown {
	asText, link := html.NodeRendererFunc(renderHTMLAsText), html.NodeRendererFunc(renderLink)
	return markdown{
		parser.New(parser.WithExtensions(extension.NewGFMParser())),
		html.New(
			html.WithHardWraps(),
			html.WithExtensions(
				extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
				extension.NewStrikethroughHTMLRenderer(),
				extension.NewTaskListItemHTMLRenderer(),
			),
			html.WithNodeRenderers(map[ast.NodeKind]html.NodeRenderer{
				ast.KindRawHTML: asText, ast.KindHTMLBlock: asText, ast.KindLink: link, ast.KindImage: link,
				ast.KindAutoLink: link,
			}),
		),
	}
}

func (m markdown) render(text string) (template.HTML, error) {
	var out bytes.Buffer
	var err error
	if isTooTangled(text) {
		out.WriteString(`<pre class="wrapped">` + template.HTMLEscapeString(text) + "</pre>")
	} else {
		source := []byte(text)
		err = m.renderer.Render(&out, source, m.parser.Parse(source))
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

func renderHTMLAsText(
	w io.Writer, source []byte, node ast.Node, entering bool, _ renderer.Context,
) (_ ast.WalkStatus, err error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	switch n := node.(type) {
	case *ast.RawHTML:
		_, err = io.WriteString(w, template.HTMLEscapeString(n.Value.Value(source)))
	case *ast.HTMLBlock:
		_, err = io.WriteString(w, "<pre>"+template.HTMLEscapeString(n.Value.Str(source))+"</pre>\n")
	}
	return ast.WalkSkipChildren, err
}

func renderLink(w io.Writer, source []byte, node ast.Node, entering bool, _ renderer.Context) (ast.WalkStatus, error) {
	var target, label string
	switch n := node.(type) {
	case *ast.Link:
		target = n.Destination.Value(source)
	case *ast.Image:
		target, label = n.Destination.Value(source), "image: "
	case *ast.AutoLink:
		target, label = n.Destination.Value(source), n.Label.Value(source)
	}
	opening, tag := `<span class="unlinked" title="`, "</span>"
	if isWebOrMail(target) {
		opening, tag = `<a rel="noreferrer" target="_blank" href="`, "</a>"
	}
	if entering {
		tag = opening + template.HTMLEscapeString(target) + `">` + template.HTMLEscapeString(label)
	}
	_, err := io.WriteString(w, tag)
	return ast.WalkContinue, err
}

func isWebOrMail(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Scheme == "mailto" || u.Host != "" && (u.Scheme == "http" || u.Scheme == "https"))
}
