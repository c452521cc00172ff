package tools

import (
	"embed"
	"strings"
	"sync"
	"text/template"
)

//go:embed guidance/*.md
var guidanceFiles embed.FS

var guidanceTemplates = sync.OnceValue(func() *template.Template {
	return template.Must(template.ParseFS(guidanceFiles, "guidance/*.md"))
})

// guide fills in a template of the guidance folder. It panics if template and data disagree, which is a fault in the
// program.
func guide(name string, data any) string {
	var text strings.Builder
	if err := guidanceTemplates().ExecuteTemplate(&text, name+".md", data); err != nil {
		panic(err)
	}
	// Git may check the files out with Windows line ends.
	return strings.TrimSpace(strings.ReplaceAll(text.String(), "\r\n", "\n"))
}
