package board

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
)

const (
	// How much of a diff a page shows, in bytes. A file's own page shows far more than the page of all files.
	patchBytes, fileBytes, filePageBytes = 400_000, 40_000, 2_000_000
	// readBytes is how much of it is read, so that a generated file does not hide those that follow it.
	readBytes = 20_000_000
	// blockLines are drawn together, once they are scrolled into view.
	blockLines = 200
)

type diffView struct {
	Files []filePatch
	// Only is the path of the one file that was asked for.
	Only string
	// Cut is set if files are missing at the end. Rest are those of them that the evidence lists.
	Cut  bool
	Rest []domain.FileChange
	// Problem says why there is no diff.
	Problem error
}

type filePatch struct {
	// Change is nil for a file that the evidence does not list. Heading then names it in git's words.
	Change  *domain.FileChange
	Heading string
	Blocks  [][]lineRun
	Cut     bool
}

// lineRun is a stretch of lines of one kind. An element for each line would make a large diff slow to draw.
type lineRun struct{ Kind, Text string }

var lineKinds = map[byte]string{'+': "added", '-': "removed", '@': "hunk"}

func (b *board) diff(r *http.Request, evidence *domain.Evidence) diffView {
	view, limit, perFile := diffView{Only: r.Form.Get("file")}, readBytes, fileBytes
	if view.Only != "" {
		limit, perFile = filePageBytes, filePageBytes
	}
	diff, err := b.tasks.Diff(r.Context(), refOf(r), view.Only, limit)
	if view.Problem, view.Cut = err, diff.Cut; err != nil || evidence == nil {
		return view
	}
	changes := map[string]*domain.FileChange{}
	for i, file := range evidence.Files {
		changes["a/"+cmp.Or(file.From, file.Path)+" b/"+file.Path] = &evidence.Files[i]
	}
	room, listed := patchBytes, map[*domain.FileChange]bool{}
	// Within a file every line of content starts with a sign, so none can pass for this heading.
	for _, patch := range strings.Split("\n"+diff.Patch, "\ndiff --git ")[1:] {
		if room <= 0 {
			view.Cut = true
			break
		}
		heading, body, _ := strings.Cut(patch, "\n")
		file := filePatch{Change: changes[heading], Heading: heading}
		if _, hunks, found := strings.Cut(body, "\n@@"); found {
			body = "@@" + hunks
		}
		shown := domain.Clip(body, perFile)
		for lines := range slices.Chunk(slices.Collect(strings.Lines(shown)), blockLines) {
			file.Blocks = append(file.Blocks, runsOf(strings.Join(lines, "")))
		}
		file.Cut, listed[file.Change] = shown != body, true
		view.Files, room = append(view.Files, file), room-len(heading)-len(shown)
	}
	for i, file := range evidence.Files {
		if !listed[&evidence.Files[i]] {
			view.Rest = append(view.Rest, file)
		}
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
