package ddl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/journal"
	"mcp-servers/mcp-db/internal/infrastructure/values"
	"mcp-servers/shared/dbpool"
)

// keptView is a view that a statement created, replaced or dropped.
type keptView struct {
	domain.Name
	Before viewDefinition `json:"before,omitzero"`
	After  viewDefinition `json:"after,omitzero"`
	// Deferred says that it can come back only after earlier steps are undone, as it needs what they removed.
	Deferred bool `json:"deferred,omitempty"`
}

// viewDefinition is zero where there is no view.
type viewDefinition struct {
	Statement string `json:"statement" db:"Create View"`
	Collation string `json:"collation" db:"collation_connection"`
}

// view reads a view from within its database, since the server prints names as seen from the current one.
func (s *session) view(ctx context.Context, name domain.Name) (v viewDefinition, err error) {
	if present, err := s.kindOf(ctx, name); err != nil || present != aView {
		return v, err
	}
	if err = s.do(ctx, use(name.Database)); err == nil {
		err = s.GetContext(ctx, &v, "SHOW CREATE VIEW "+name.Quoted())
	}
	if dbpool.LacksPrivilege(err) {
		return v, changes.Obstaclef("the account may not read the definition of view %q; grant it SHOW VIEW on %s.*",
			name.Name, domain.QuoteName(name.Database))
	}
	return v, err
}

func (s *session) createView(ctx context.Context, database, verb string, v viewDefinition) error {
	err := s.do(ctx, use(database), "SET collation_connection="+string(values.Quote(v.Collation)),
		verb+strings.TrimPrefix(v.Statement, "CREATE"))
	return cmp.Or(err, s.do(ctx, s.own))
}

// checkViewReturns returns an Obstacle if an existing view could not be created again. It tries just that, which
// fails at the last check, for the name.
func (s *session) checkViewReturns(ctx context.Context, name domain.Name) error {
	v, err := s.view(ctx, name)
	if err != nil || v.Statement == "" {
		return err
	}
	switch err = s.createView(ctx, name.Database, "CREATE", v); {
	case dbpool.Number(err) == errTableExists:
		return nil
	case dbpool.LacksPrivilege(err):
		return changes.Obstaclef("the account could not create view %q again; it needs CREATE VIEW, and for a view "+
			"with another definer SET USER (on MySQL, SET_ANY_DEFINER)", name.Name)
	case dbpool.IsVerdict(err):
		return changes.Obstaclef("view %q no longer works, so it could not be created again", name.Name)
	}
	return err
}

func (a *application) changeViews(ctx context.Context) error {
	views := make([]keptView, len(a.Targets))
	for i, name := range a.Targets {
		before, err := a.view(ctx, name)
		if err != nil {
			return err
		}
		views[i] = keptView{Name: name, Before: before}
	}
	a.Views = views
	if err := a.save(ctx, journal.StepStarted); err != nil {
		return err
	}
	err := a.runStatement(ctx)
	for i := 0; i < len(views) && err == nil; i++ {
		if views[i].After, err = a.view(ctx, views[i].Name); errors.As(err, new(changes.Obstacle)) {
			return nil // without After, the undo replaces whatever view it finds
		}
	}
	return err
}

func (u *undo) restoreViews(ctx context.Context) error {
	var pending []*keptView
	for i := range u.Views {
		v := &u.Views[i]
		present, err := u.kindOf(ctx, v.Name)
		if err != nil {
			return err
		}
		now, err := u.view(ctx, v.Name)
		dropped := u.step.Operation == "drop"
		switch unreadable := errors.As(err, new(changes.Obstacle)); {
		case err != nil && !unreadable:
			return err
		case now == v.Before && !unreadable:
			continue
		case present.isTable() || present == aView && dropped:
			return nameTaken(v.Name)
		case present == aView && v.After.Statement != "" && now != v.After:
			if u.options.DryRun && rejected(changes.Try(ctx, u.Session, "SELECT * FROM "+v.Quoted())) {
				break // while a later step keeps it from working, the server prints it another way
			}
			if err := u.options.Approve(fmt.Sprintf("discards a later change to view %q", v.Name.Name)); err != nil {
				return err
			}
		}
		pending = append(pending, v)
	}
	if len(pending) == 0 || u.options.DryRun {
		return nil
	}
	if err := u.begin(ctx); err != nil {
		return err
	}
	left, err := u.putViewsBack(ctx, pending)
	u.changed = u.changed || len(left) < len(pending)
	if !rejected(err) || u.record.Steps[0] == u.step {
		return err
	}
	for _, v := range left {
		v.Deferred = true
		if err := u.do(ctx, "DROP VIEW IF EXISTS "+v.Quoted()); err != nil {
			return err
		}
	}
	return nil
}

// putViewsBack goes round until each view has found those that it reads. It returns the ones that fail, and why.
func (s *session) putViewsBack(ctx context.Context, views []*keptView) (left []*keptView, failure error) {
	for _, v := range views {
		var err error
		if v.Before.Statement == "" {
			err = s.do(ctx, "DROP VIEW IF EXISTS "+v.Quoted())
		} else {
			err = s.createView(ctx, v.Database, "CREATE OR REPLACE", v.Before)
		}
		if err != nil {
			left, failure = append(left, v), err
		}
	}
	if len(left) > 0 && len(left) < len(views) {
		return s.putViewsBack(ctx, left)
	}
	return left, failure
}

// deferredViews lists the views whose oldest definition in a record has not come back yet.
func deferredViews(all []effects) (deferred []*keptView) {
	seen := map[domain.Name]bool{}
	for _, recorded := range all {
		for _, v := range recorded.Views {
			if v.Deferred && !seen[v.Name] {
				deferred = append(deferred, &v)
			}
			seen[v.Name] = true
		}
	}
	return deferred
}
