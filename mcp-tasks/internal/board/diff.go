package board

import (
	"net/http"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
)

// How much of a diff a page shows, in bytes. A file's own page shows far more than the page of all files.
const patchBytes, fileBytes, filePageBytes = 400_000, 40_000, 2_000_000

type diffView struct {
	Files []filePatch
	// Only is the path of the one file that was asked for.
	Only string
	// Cut is set if files are missing at the end.
	Cut bool
	// Problem says why there is no diff.
	Problem error
}

type filePatch struct {
	// Change is nil for a file that the evidence does not list. Heading then names it in git's words.
	Change  *domain.FileChange
	Heading string
	Runs    []lineRun
	Cut     bool
}

// lineRun is a stretch of lines of one kind. An element for each line would make a large diff slow to draw.
type lineRun struct{ Kind, Text string }

var lineKinds = map[byte]string{'+': "added", '-': "removed", '@': "hunk"}

func (b *board) diff(r *http.Request, evidence *domain.Evidence) diffView {
	view, limit, perFile := diffView{Only: r.Form.Get("file")}, patchBytes, fileBytes
	if view.Only != "" {
		limit, perFile = filePageBytes, filePageBytes
	}
	diff, err := b.tasks.Diff(r.Context(), refOf(r), view.Only, limit)
	if view.Problem, view.Cut = err, diff.Cut; err != nil || evidence == nil {
		return view
	}
	changes := map[string]*domain.FileChange{}
	for i, file := range evidence.Files {
		from := file.Path
		if file.From != "" {
			from = file.From
		}
		changes["a/"+from+" b/"+file.Path] = &evidence.Files[i]
	}
	// Within a file every line of content starts with a sign, so none can pass for this heading.
	for _, patch := range strings.Split("\n"+diff.Patch, "\ndiff --git ")[1:] {
		heading, body, _ := strings.Cut(patch, "\n")
		file := filePatch{Change: changes[heading], Heading: heading}
		if _, hunks, found := strings.Cut(body, "\n@@"); found {
			body = "@@" + hunks
		}
		shown := domain.Clip(body, perFile)
		file.Runs, file.Cut = runsOf(shown), shown != body
		view.Files = append(view.Files, file)
	}
	return view
}

func runsOf(patch string) (runs []lineRun) {
	start, end := 0, 0
	for line := range strings.Lines(patch) {
		if kind := lineKinds[line[0]]; len(runs) == 0 || kind != runs[len(runs)-1].Kind {
			runs, start = append(runs, lineRun{Kind: kind}), end
		}
		end += len(line)
		runs[len(runs)-1].Text = patch[start:end]
	}
	return runs
}
