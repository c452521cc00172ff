// Package taskfiles reads the task lists of Shrimp Task Manager, Task Master and beads, and our own exports,
// into the archive format.
package taskfiles

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"unicode/utf8"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/textfile"
)

// Limits on a file. The last two apply to other tools' files.
const (
	maxBytes = 1 << 30
	// These two bound the memory that decoding takes, which a file's size does not.
	maxContainers, maxValues = 5_000_000, 30_000_000

	maxTasks = 500_000
	// maxDepth keeps a task's metadata within the 32 levels that MariaDB accepts as JSON.
	maxDepth = 24
)

// Format names the tool that wrote a file.
type Format string

// The formats that Read tells apart by content.
const (
	Export     Format = "mcp-tasks"
	Shrimp     Format = "Shrimp Task Manager"
	TaskMaster Format = "Task Master"
	Beads      Format = "beads"
)

// File is a task list that is ready to import.
type File struct {
	Format  Format
	Archive *domain.Archive
	// Notes say what could not be taken over as it was.
	Notes []string
}

// Read reads a task list in any of the formats.
func Read(path string) (*File, error) {
	text, err := textfile.Read(path, maxBytes)
	if err != nil {
		return nil, invalid("%w", err)
	}
	file, err := parse(text)
	if err != nil {
		return nil, invalid("%s: %w", path, err)
	}
	return file, nil
}

func invalid(format string, args ...any) error {
	return contracts.Errorf(contracts.Invalid, format, args...)
}

func parse(text []byte) (*File, error) {
	if err := cmp.Or(checkUTF8(text), checkCounts(text)); err != nil {
		return nil, err
	}
	var mark struct{ Format string }
	if json.Unmarshal(text, &mark) == nil && mark.Format == domain.ArchiveFormat {
		archive, err := domain.ParseArchive(text)
		return &File{Format: Export, Archive: archive}, err
	}
	objects := newStream(text)
	first, err := objects.next()
	if errors.Is(err, io.EOF) {
		return nil, invalid("the file is empty")
	} else if err != nil {
		return nil, err
	}
	list, err := convert(first, objects)
	if err != nil {
		return nil, err
	}
	return list.finish(), nil
}

func convert(first object, rest *stream) (*taskList, error) {
	if _, hasList := first["tasks"]; !hasList && isBead(first) {
		return readBeads(first, rest)
	}
	tags, err := taskMasterTags(first)
	if err != nil {
		return nil, err
	}
	if len(tags) == 0 {
		return nil, invalid(`this is no task list of %s, %s, %s or %s: it has neither a "tasks" list, at the top or under a tag, nor an issue on each line`,
			Shrimp, TaskMaster, Beads, Export)
	}
	if _, err := rest.next(); !errors.Is(err, io.EOF) {
		return nil, invalid("line %d: more text follows the task list; remove it, or import each list from a file of its own", rest.line)
	}
	if tasks, ok := first["tasks"].([]any); ok && isShrimp(tasks) {
		return readShrimp(tasks)
	}
	return readTaskMaster(tags)
}

// checkUTF8 refuses what the JSON decoder would silently turn into replacement characters.
func checkUTF8(text []byte) error {
	number := 0
	for line := range bytes.Lines(text) {
		if number++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return invalid("line %d is not UTF-8 text; save the file as UTF-8", number)
		}
	}
	return nil
}

func checkCounts(text []byte) error {
	containers, values, quoted := 0, 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\':
			i++
		case quoted:
		case c == '{' || c == '[':
			containers++
		case c == ',':
			values++
		}
	}
	if containers > maxContainers || values > maxValues {
		return invalid("the file has more than %d objects and lists or %d values, which is the limit; split it", maxContainers, maxValues)
	}
	return nil
}

// stream reads JSON objects that follow one another, and knows the line on which the latest began.
type stream struct {
	text    []byte
	decoder *json.Decoder
	start   int
	line    int
}

func newStream(text []byte) *stream {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return &stream{text: text, decoder: decoder, line: 1}
}

func (s *stream) next() (object, error) {
	start := len(s.text) - len(bytes.TrimLeft(s.text[s.decoder.InputOffset():], " \t\r\n"))
	s.start, s.line = start, s.lineAt(start)

	var value any
	err := s.decoder.Decode(&value)
	switch found, isObject := value.(object); {
	case errors.Is(err, io.EOF):
		return nil, err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, invalid("the file ends inside the JSON that starts on line %d; it was cut short, so copy it again", s.line)
	case err != nil:
		return nil, invalid("line %d is not valid JSON (%w); look there for a stray comma, a comment or a merge conflict", s.faultyLine(), err)
	case !isObject:
		return nil, invalid("line %d: a JSON object {...} should start here; import the tool's own tasks.json or issues.jsonl", s.line)
	case isDeeper(found, maxDepth):
		return nil, invalid("the JSON that starts on line %d is nested more than %d levels deep, which is the limit", s.line, maxDepth)
	default:
		return found, nil
	}
}

func (s *stream) lineAt(offset int) int {
	return s.line + bytes.Count(s.text[s.start:offset], []byte("\n"))
}

// faultyLine scans the latest value again, because a Decoder's offset leaves out the space between values.
func (s *stream) faultyLine() int {
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(s.text[s.start:], new(struct{}))); ok {
		return s.lineAt(s.start + max(0, int(syntax.Offset)-1))
	}
	return s.line
}

func isDeeper(value any, levels int) bool {
	if levels < 0 {
		return true
	}
	switch value := value.(type) {
	case object:
		for _, item := range value {
			if isDeeper(item, levels-1) {
				return true
			}
		}
	case []any:
		for _, item := range value {
			if isDeeper(item, levels-1) {
				return true
			}
		}
	}
	return false
}
