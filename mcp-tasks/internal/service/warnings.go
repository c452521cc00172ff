package service

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/git"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/shared/contracts"
)

// maxComparedHolders bounds the other work trees that one briefing looks into.
const maxComparedHolders = 8

// neighbour is a task that another process holds.
type neighbour struct {
	claim domain.Claim
	files []contracts.RelatedFile
	// begun is nil if its holder works in no repository.
	begun *domain.Evidence
}

// warn adds to a briefing what git knows against starting the task here. A warning is advice,
// so what can't be found out is left unsaid.
func (s *Service) warn(ctx context.Context, b *Briefing) {
	if b == nil {
		return
	}
	here, inRepository := git.Find(s.settings.Root)
	w := &warner{Briefing: b, here: here, now: sync.OnceValue(func() git.Snapshot {
		if b.snapshot != nil {
			return *b.snapshot
		}
		snapshot, _ := here.Snapshot(ctx)
		return snapshot
	})}
	mine := toBeChanged(b.Task.RelatedFiles, s.settings.Root)
	if inRepository {
		w.ofEarlierWork()
		for _, dependency := range b.Dependencies {
			w.ofDependency(ctx, dependency)
		}
	}
	if len(mine) == 0 && (!inRepository || b.snapshot != nil && !b.snapshot.IsDirty()) {
		return
	}
	neighbours, _ := read(ctx, s, func(tx *repository.Tx) ([]neighbour, error) { return s.neighbours(tx, b.Task.ID) })
	for _, other := range neighbours {
		w.ofNeighbour(ctx, mine, other)
	}
}

func (s *Service) neighbours(tx *repository.Tx, taskID int64) (found []neighbour, _ error) {
	claims, err := tx.Claims()
	for _, claim := range claims {
		if claim.TaskID == taskID || claim.Process == s.process || !claim.Live(tx.Now()) {
			continue
		}
		task, err := tx.Task(domain.RefTo(claim.TaskID))
		if err != nil {
			return nil, err
		}
		other := neighbour{claim: claim, files: task.RelatedFiles}
		if other.begun, err = tx.Evidence(task); err != nil {
			return nil, err
		}
		found = append(found, other)
	}
	return found, err
}

// warner writes the warnings of one briefing.
type warner struct {
	*Briefing
	here git.Repo
	// now is this work tree's state. It is empty if git failed.
	now func() git.Snapshot
	// compared counts the work trees that were looked into.
	compared int
}

func (w *warner) addf(format string, args ...any) {
	w.Warnings = append(w.Warnings, fmt.Sprintf(format, args...))
}

func (w *warner) ofEarlierWork() {
	if e := w.Evidence; e != nil && e.WorkTree != "" && e.WorkTree != w.here.Dir {
		w.addf("This task was worked on in %s, and what was done there may not be in this work tree.", e.Place())
	}
}

func (w *warner) ofDependency(ctx context.Context, dependency domain.Outcome) {
	e := dependency.Evidence
	switch {
	case e == nil || e.Commit == "" || w.now().Tree == "":
	case e.Commit != w.now().Commit && !w.here.Contains(ctx, e.Commit):
		w.addf("Task %d, which this one depends on, was completed at commit %s in %s. That commit is not in this "+
			"work tree; merge it before you start.", dependency.ID, domain.ShortCommit(e.Commit), e.Place())
	case e.Uncommitted && e.WorkTree != w.here.Dir && e.FilesChanged > 0:
		changed := changedSince(ctx, w.here, e.BaseTree, w.now().Tree)
		if slices.ContainsFunc(e.Files, func(file domain.FileChange) bool { return !changed[file.Path] }) {
			w.addf("Task %d, which this one depends on, left its changes uncommitted in %s. They are not in this "+
				"work tree; have them committed, and merge them before you start.", dependency.ID, e.Place())
		}
	}
}

// ofNeighbour sets the files that another holder means to change, or has changed, against this task's. Changes that
// this work tree already has count too, unless the other holder made them here.
func (w *warner) ofNeighbour(ctx context.Context, mine map[string]bool, other neighbour) {
	there, known := git.Repo{}, false
	if other.begun != nil {
		there, known = git.Find(other.begun.WorkTree)
	}
	if mine = maps.Clone(mine); w.here.Dir != "" && known && there.Dir != w.here.Dir {
		maps.Copy(mine, w.ownChanges(ctx))
	}
	theirs := toBeChanged(other.files, there.Dir)
	if known && len(mine) > 0 && w.compared < maxComparedHolders {
		w.compared++
		now, _ := there.Snapshot(ctx)
		maps.Copy(theirs, changedSince(ctx, there, other.begun.BaseTree, now.Tree))
	}
	var shared []string
	for _, file := range slices.Sorted(maps.Keys(theirs)) {
		if mine[file] {
			shared = append(shared, file)
		}
	}
	if len(shared) > 0 {
		w.addf("%s holds task %d, and is changing the same files: %s.", other.claim.Holder, other.claim.TaskID,
			domain.Clip(strings.Join(shared, ", "), 300))
	}
}

// ownChanges gives the uncommitted files, and those that earlier work on this task changed here.
func (w *warner) ownChanges(ctx context.Context) map[string]bool {
	if e := w.Evidence; e != nil && e.WorkTree == w.here.Dir && e.BaseCommit != "" {
		return changedSince(ctx, w.here, e.BaseCommit, w.now().Tree)
	}
	dirty := map[string]bool{}
	for _, file := range w.now().Dirty {
		dirty[strings.TrimPrefix(file, w.here.Prefix()+"/")] = true
	}
	return dirty
}

func changedSince(ctx context.Context, repo git.Repo, from, to string) map[string]bool {
	changed := map[string]bool{}
	changes, _ := repo.Changes(ctx, from, to)
	for _, change := range changes {
		changed[change.Path] = true
	}
	return changed
}

// toBeChanged gives the related files that a task writes, with paths from the root.
func toBeChanged(files []contracts.RelatedFile, root string) map[string]bool {
	paths := map[string]bool{}
	for _, file := range files {
		if file.Type != contracts.FileReference && file.Type != contracts.FileDependency {
			name := strings.TrimPrefix(strings.ReplaceAll(file.Path, `\`, "/"), filepath.ToSlash(root)+"/")
			paths[path.Join(".", name)] = true
		}
	}
	return paths
}
