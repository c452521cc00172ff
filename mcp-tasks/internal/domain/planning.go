package domain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"mcp-servers/shared/contracts"
)

// Complexity rates how much a task asks of one worker.
type Complexity struct {
	Level            string   `json:"level"`
	DescriptionChars int      `json:"description_chars"`
	Dependencies     int      `json:"dependencies"`
	NotesChars       int      `json:"notes_chars"`
	Advice           []string `json:"advice"`
}

// Assess gives the highest level that any measure exceeds.
func Assess(task *contracts.Task, dependencies int) Complexity {
	complexity := Complexity{
		DescriptionChars: utf8.RuneCountInString(Text(task.Description)),
		Dependencies:     dependencies,
		NotesChars:       utf8.RuneCountInString(Text(task.Notes)),
	}
	level, specific := 0, []string{}
	for _, measure := range []struct {
		value      int
		thresholds []int
		advice     string
	}{
		{complexity.DescriptionChars, []int{500, 1000, 2000},
			"The description is long: turn it into a list of requirements and tick them off."},
		{dependencies, []int{2, 5, 10}, "It builds on several tasks: read their summaries before you design anything."},
		{complexity.NotesChars, []int{200, 500, 1000},
			"The notes are long: they probably hold constraints that the description omits."},
	} {
		exceeded, _ := slices.BinarySearch(measure.thresholds, measure.value)
		if exceeded > 0 {
			specific = append(specific, measure.advice)
		}
		level = max(level, exceeded)
	}
	complexity.Level = []string{"low", "medium", "high", "very_high"}[level]
	complexity.Advice = append([]string{[]string{
		"Small enough to do in one go.",
		"Outline the steps before you start.",
		"Work in stages, and check each before the next.",
		"Too large for one task: split it with split_tasks before you start.",
	}[level]}, specific...)
	return complexity
}

// ParseFileType reads a file type in English, in any case, or in Chinese.
func ParseFileType(text string) (contracts.FileType, error) {
	names := contracts.FileType("").Enum()
	normal := strings.NewReplacer(" ", "_", "-", "_").Replace(strings.ToUpper(strings.TrimSpace(text)))
	for i, chinese := range []string{"待修改", "參考資料", "依賴文件", "輸出結果", "待建立", "其他"} {
		if normal == chinese || normal == names[i] {
			return contracts.FileType(names[i]), nil
		}
	}
	return "", contracts.Errorf(contracts.Invalid, "file type %.40q is unknown; use one of %s", text,
		strings.Join(names, ", "))
}

// MergeFiles adds files to a list, replacing those with the same path.
func MergeFiles(list, files []contracts.RelatedFile) []contracts.RelatedFile {
	merged := append([]contracts.RelatedFile{}, list...)
	for _, file := range files {
		i := slices.IndexFunc(merged, func(old contracts.RelatedFile) bool { return old.Path == file.Path })
		if i >= 0 {
			merged[i] = file
		} else {
			merged = append(merged, file)
		}
	}
	return merged
}

const maxDigestChars = 15_000

// Digest describes a task's related files without reading them.
type Digest struct {
	Summary string `json:"summary"`
	Content string `json:"content"`
	LeftOut int    `json:"left_out"`
}

// DigestFiles lists the files to modify first, and stops at maxDigestChars, or at limit characters if that is less.
func DigestFiles(files []contracts.RelatedFile, limit int) Digest {
	if len(files) == 0 {
		return Digest{Summary: "No related files."}
	}
	order := []contracts.FileType{
		contracts.FileToModify, contracts.FileCreate, contracts.FileReference, contracts.FileDependency,
		contracts.FileOutput, contracts.FileOther,
	}
	files = slices.SortedStableFunc(slices.Values(files), func(a, b contracts.RelatedFile) int {
		return cmp.Compare(slices.Index(order, a.Type), slices.Index(order, b.Type))
	})

	const roomForNotice = 60
	var content strings.Builder
	digest, chars := Digest{}, 0
	for i, file := range files {
		line := describeFile(file)
		if chars += utf8.RuneCountInString(line); chars > min(limit, maxDigestChars)-roomForNotice {
			digest.LeftOut = len(files) - i
			fmt.Fprintf(&content, "(%d more files left out; tasks_get lists them all)", digest.LeftOut)
			break
		}
		content.WriteString(line)
	}
	digest.Content = content.String()

	const named = 5
	var first []string
	for _, file := range files[:min(named, len(files))] {
		first = append(first, fmt.Sprintf("%s (%s)", Clip(file.Path, 120), file.Type))
	}
	digest.Summary = fmt.Sprintf("Related files (%d): %s", len(files), strings.Join(first, ", "))
	if len(files) > named {
		digest.Summary += fmt.Sprintf(" and %d more", len(files)-named)
	}
	return digest
}

func describeFile(file contracts.RelatedFile) string {
	line := fmt.Sprintf("- %s %s", file.Type, file.Path)
	switch {
	case file.LineEnd > 0:
		line += fmt.Sprintf(", lines %d-%d", max(file.LineStart, 1), file.LineEnd)
	case file.LineStart > 0:
		line += fmt.Sprintf(", from line %d", file.LineStart)
	}
	if file.Description != "" {
		line += ": " + file.Description
	}
	return line + "\n"
}
