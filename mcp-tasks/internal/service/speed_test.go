package service

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mcp-servers/mcp-tasks/internal/archive"
	"mcp-servers/mcp-tasks/internal/config"
	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dev/testkit"
)

// shapedProject has a twentieth of its tasks in a chain from task 1 and another twentieth in a fan
// around task 1, all ahead of the rest in the queue. Half of the rest are completed.
func shapedProject(b *testing.B, size int64) *archive.File {
	var tasks []contracts.Task
	var dependencies []domain.Link
	for id := int64(1); id <= size; id++ {
		task := contracts.Task{
			ID: id, Title: fmt.Sprint("Task ", id), Description: new(strings.Repeat("What is to be done. ", 10)),
			Priority: domain.DefaultPriority,
			Type:     contracts.AITask, Status: contracts.TaskPending, CreatedByType: contracts.ByAI,
		}
		switch {
		case id == 1:
			task.Type = contracts.HumanTask
		case id <= size/20:
			dependencies = append(dependencies, domain.Link{Task: id, On: id - 1})
		case id <= size/10:
			dependencies = append(dependencies, domain.Link{Task: id, On: 1})
		case id%2 == 1:
			task.Status = contracts.TaskCompleted
		}
		tasks = append(tasks, task)
	}
	content, err := json.Marshal(map[string]any{
		"format": archive.Format, "version": archive.Version, "tasks": tasks, "dependencies": dependencies,
	})
	path := filepath.Join(b.TempDir(), "export.json")
	testkit.Must(b, cmp.Or(err, os.WriteFile(path, content, 0o600)))
	file, err := archive.Open(path)
	testkit.Must(b, err)
	b.Cleanup(func() { _ = file.Close() })
	return file
}

func failure[T any](_ T, err error) error { return err }

func BenchmarkUseCases(b *testing.B) {
	for _, store := range []config.Store{config.Embedded, config.MariaDB} {
		for _, size := range []int64{1000, 100_000} {
			b.Run(fmt.Sprint(store, "/", size), func(b *testing.B) {
				settings := config.Settings{
					Store: store, DataDir: b.TempDir(), Project: "default", Agent: "bench", Lease: time.Hour,
					StoreTimeout: time.Minute,
				}
				if store == config.MariaDB {
					settings.Settings = testkit.NewServer(b, "--innodb-buffer-pool-size=256M",
						"--innodb-flush-log-at-trx-commit=1").NewDatabase(b).Settings()
				}
				s, err := Open(settings)
				testkit.Must(b, err)
				defer func() { testkit.Must(b, s.Close()) }()
				started := time.Now()
				testkit.Must(b, failure(s.Import(b.Context(), Actor{}, shapedProject(b, size), ImportOptions{})))
				b.Logf("the import took %s", time.Since(started))
				benchmarkUseCases(b, s, size)
			})
		}
	}
}

func benchmarkUseCases(b *testing.B, s *Service, size int64) {
	ctx, agent, free, tail := b.Context(), Actor{Name: "bench"}, domain.RefTo(size), domain.RefTo(size/20)
	move := func(ref domain.Ref, to contracts.TaskStatus) error {
		return failure(s.SetStatus(ctx, agent, ref, to, ""))
	}
	list := func(filter domain.Filter) error {
		_, _, err := s.List(ctx, filter, domain.Page{Limit: 10}, true)
		return err
	}
	for _, use := range []struct {
		name string
		run  func() error
	}{
		{"get", func() error { return failure(s.Detail(ctx, free, 21)) }},
		{"get hub", func() error { return failure(s.Detail(ctx, "1", 21)) }},
		{"get tail", func() error { return failure(s.Detail(ctx, tail, 21)) }},
		{"list", func() error { return list(domain.Filter{}) }},
		{"list pending", func() error { return list(domain.Filter{Status: contracts.TaskPending}) }},
		{"list ready", func() error { return list(domain.Filter{Ready: new(true)}) }},
		{"search", func() error { return list(domain.Filter{Search: "task 77"}) }},
		{"overview", func() error { return failure(s.Overview(ctx, "", domain.Page{Limit: 100})) }},
		{"statistics", func() error { return failure(s.Statistics(ctx)) }},
		{"start and stop", func() error {
			return cmp.Or(move(free, contracts.TaskInProgress), move(free, contracts.TaskPending))
		}},
		{"complete and reopen hub", func() error {
			return cmp.Or(move("1", contracts.TaskCompleted), move("1", contracts.TaskPending))
		}},
		{"next", func() error { return failure(s.Next(ctx, agent, domain.QueueFilter{}, false)) }},
		{"create", func() error { return failure(s.Create(ctx, agent, Fields{Title: new("New")})) }},
		{"create on tail", func() error {
			return failure(s.Create(ctx, agent,
				Fields{Title: new("New"), Parent: &free, DependsOn: &[]domain.Ref{tail}}))
		}},
		{"clear and restore", func() error {
			removal, err := s.Clear(ctx, agent)
			if err != nil {
				return err
			}
			return failure(s.Restore(ctx, agent, removal.Backup))
		}},
	} {
		b.Run(use.name, func(b *testing.B) {
			for b.Loop() {
				testkit.Must(b, use.run())
			}
		})
	}
}
