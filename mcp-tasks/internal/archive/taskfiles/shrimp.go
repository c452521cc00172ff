package taskfiles

import (
	"slices"
	"strconv"

	"github.com/google/uuid"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/shared/contracts"
)

// isShrimp tells Shrimp's list from Task Master's flat one, whose tasks have a title and no name.
func isShrimp(tasks []any) bool {
	has := func(field string) bool {
		return slices.ContainsFunc(tasks, func(task any) bool {
			fields, _ := task.(object)
			return fields[field] != nil
		})
	}
	return has("name") && !has("title")
}

func readShrimp(tasks []any) (*taskList, error) {
	list := newTaskList(Shrimp)
	return list, eachTask(tasks, `"tasks"`, func(fields object) error {
		e, err := list.add(fields, key{id: idOf(fields["id"])})
		if err != nil {
			return err
		}
		e.Description = e.longText("description")
		e.readTitle("name")
		e.Notes = e.notes("implementationGuide", "Implementation guide")
		e.VerificationCriteria = e.longText("verificationCriteria")
		e.outcome = e.text("summary", validators.MaxLongText)
		e.readStatus("status")
		e.readTimes("createdAt", "updatedAt", "completedAt")
		e.readRelatedFiles()
		e.readDependencies(func(id string) []string { return []string{id} })
		if own, err := uuid.Parse(e.key.id); err == nil {
			e.adopt(own)
		} else {
			e.identify(e.key.id, e.Title)
		}
		return e.seal()
	})
}

func (e *entry) readRelatedFiles() {
	e.take("relatedFiles", func(value any) bool {
		used := true
		for _, item := range items(value) {
			file, whole := relatedFile(item)
			if len(e.RelatedFiles) < validators.MaxFiles && validators.Files([]contracts.RelatedFile{file}) == nil {
				e.RelatedFiles = append(e.RelatedFiles, file)
			} else {
				whole = item == nil
			}
			used = used && whole
		}
		if !used {
			e.note("some of its relatedFiles are malformed; the originals are in the metadata")
		}
		return used
	})
}

// relatedFile reads a file's record or its bare path, and tells whether it understood all of it.
func relatedFile(item any) (file contracts.RelatedFile, whole bool) {
	file.Type = contracts.FileOther
	fields, isRecord := item.(object)
	if !isRecord {
		file.Path, whole = item.(string)
		return file, whole
	}
	whole = true
	for name, value := range fields {
		text, ok := scalar(value)
		var err error
		switch name {
		case "path":
			file.Path = text
		case "description":
			file.Description = text
		case "lineStart":
			file.LineStart, err = strconv.Atoi(idOf(value))
		case "lineEnd":
			file.LineEnd, err = strconv.Atoi(idOf(value))
		case "type":
			var fileType contracts.FileType
			if fileType, err = domain.ParseFileType(text); err == nil {
				file.Type = fileType
			}
		default:
			ok = false
		}
		whole = whole && (value == nil || ok && err == nil)
	}
	return file, whole
}
