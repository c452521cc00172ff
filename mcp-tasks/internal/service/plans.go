package service

import (
	"cmp"
	"context"
	"strings"

	"github.com/google/uuid"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/shared/contracts"
)

const (
	relatedTasks = 8
	lessonChars  = 500
)

// Planning is the start of a plan, with what the project knows of its subject.
type Planning struct {
	DocID string
	// Related tasks are not completed. Learned ones are, and come with their results.
	Related []domain.Brief
	Learned []domain.Outcome
}

// StartPlan makes a plan document, which becomes this process's plan.
func (s *Service) StartPlan(ctx context.Context, by Actor, description, requirements string) (*Planning, error) {
	if err := cmp.Or(validators.Required("description", description, validators.MaxText),
		validators.Text("requirements", requirements, validators.MaxText)); err != nil {
		return nil, err
	}
	// The search reads every task, so it stays outside the write lock.
	planning, err := read(ctx, s, func(tx *repository.Tx) (*Planning, error) {
		return recall(tx, domain.Keywords(description+" "+requirements))
	})
	if err != nil {
		return nil, err
	}
	err = s.write(ctx, by, func(c *change) error {
		plan, err := c.newPlan(description,
			domain.Section("## Goal", description)+domain.Section("## Requirements", requirements))
		if err == nil {
			planning.DocID = plan.ID
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	s.plan.Store(&planning.DocID)
	return planning, nil
}

func recall(tx *repository.Tx, keywords []string) (*Planning, error) {
	related, err := tx.Mentioning(keywords, false, relatedTasks)
	if err != nil {
		return nil, err
	}
	completed, err := tx.Mentioning(keywords, true, relatedTasks)
	if err != nil {
		return nil, err
	}
	learned, err := tx.Outcomes(completed, lessonChars)
	return &Planning{Related: related, Learned: learned}, err
}

// Analyze adds an analysis to a plan, and gives the plan's id.
func (s *Service) Analyze(ctx context.Context, by Actor, docID, summary, concept, previous string) (string, error) {
	if err := cmp.Or(validators.Required("summary", summary, validators.MaxText),
		validators.Required("initialConcept", concept, validators.MaxText),
		validators.Text("previousAnalysis", previous, validators.MaxText)); err != nil {
		return "", err
	}
	return s.extendPlan(ctx, by, docID, "an analysis", summary, func(plan string) string {
		text := domain.Section("## Analysis", summary) + domain.Section("### Concept", concept)
		if !strings.Contains(plan, previous) {
			text += domain.Section("### Earlier analysis", previous)
		}
		return text
	})
}

// Reflect adds a review to a plan, and gives the plan's id.
func (s *Service) Reflect(ctx context.Context, by Actor, docID, summary, analysis string) (string, error) {
	if err := cmp.Or(validators.Required("summary", summary, validators.MaxText),
		validators.Required("analysis", analysis, validators.MaxText)); err != nil {
		return "", err
	}
	return s.extendPlan(ctx, by, docID, "a review", summary, func(string) string {
		return domain.Section("## Review", summary) + domain.Section("### Findings", analysis)
	})
}

func (s *Service) extendPlan(
	ctx context.Context, by Actor, docID, step, summary string, addition func(plan string) string,
) (string, error) {
	id, err := written(ctx, s, by, func(c *change) (string, error) {
		plan, err := c.openPlan(c.planID(docID), summary)
		if err != nil {
			return "", err
		}
		plan.Content += addition(plan.Content)
		if err := validators.Document(plan); err != nil {
			return "", contracts.Errorf(contracts.Invalid, "plan %s is full: %w, or start another with plan_task",
				plan.ID, err)
		}
		return plan.ID, cmp.Or(c.tx.UpdateDocument(plan), c.log(0, "Added %s to plan %s: %s", step, plan.ID, summary))
	})
	if err == nil {
		s.plan.CompareAndSwap(nil, &id)
	}
	return id, err
}

// planID gives the plan that a step belongs to: the one named, or else this process's, or "".
func (s *Service) planID(named string) string {
	return cmp.Or(strings.TrimSpace(named), domain.Text(s.plan.Load()))
}

// openPlan reads a plan, or starts one on the subject if the id is "".
func (c *change) openPlan(id, subject string) (*domain.Document, error) {
	if id == "" {
		return c.newPlan(subject, "")
	}
	if err := validators.Text("doc_id", id, validators.MaxDocID); err != nil {
		return nil, err
	}
	return c.tx.Document(id)
}

func (c *change) newPlan(subject, body string) (*domain.Document, error) {
	plan := &domain.Document{
		ID:      "plan-" + c.tx.Now().Format("20060102") + "-" + uuid.NewString()[:8],
		Content: "# Plan: " + domain.Excerpt(subject, 80) + "\n" + body, CreatedAt: c.tx.Now(), UpdatedAt: c.tx.Now(),
	}
	plan.CreatedBy, _ = c.author()
	return plan, cmp.Or(c.tx.InsertDocument(plan), c.log(0, "Started plan %s: %s", plan.ID, subject))
}
