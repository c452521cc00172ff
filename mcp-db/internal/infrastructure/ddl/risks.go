package ddl

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/definition"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/shared/dbpool"
)

// risk is a way in which an ALTER TABLE can destroy data.
type risk struct {
	loss string // completes "the statement ..."; empty if the values are only converted
	// where is the SQL condition for the rows that it applies to, if not all.
	where      string
	partitions []string
	// column is the one whose values can be kept. Without one, what is lost cannot come back, unless it is harmless.
	column   string
	harmless bool
}

// risksOf compares the definitions, and reads from the statement what they do not show.
func risksOf(statement *domain.SchemaChange, change definition.Change) (risks []risk) {
	add := func(applies bool, r risk) {
		if applies {
			risks = append(risks, r)
		}
	}
	before, after := change.Before, change.After
	add(statement.Ignore, risk{loss: "deletes or cuts the rows that do not fit, because of IGNORE"})
	add(statement.AllPartitions, risk{loss: "empties every partition"})
	add(before.Versioned && !after.Versioned, risk{loss: "drops the rows' history"})
	add(after.Option("ENGINE") == "MEMORY" && before.Option("ENGINE") != "MEMORY",
		risk{loss: "moves the rows to memory, which a restart empties", harmless: true})
	partitions := statement.EmptiedPartitions
	if strings.HasPrefix(before.Partitioning, "PARTITION BY LIST") {
		partitions = append(slices.Clone(partitions), statement.ReorganizedPartitions...)
	}
	add(len(partitions) > 0,
		risk{loss: "can remove the rows of partition " + strings.Join(partitions, ", "), partitions: partitions})
	for _, old := range before.Columns {
		now, stays := change.Successor(old)
		if !stays {
			dropped := risk{loss: fmt.Sprintf("drops the column %q", old.Name), harmless: old.Generated}
			if !old.Generated {
				dropped.column = old.Name
			}
			add(!old.Virtual, dropped)
		} else if !old.Generated {
			risks = append(risks, columnRisks(old, now)...)
		}
	}
	return risks
}

func columnRisks(old, now definition.Column) (risks []risk) {
	add := func(r risk, loss string, args ...any) {
		r.loss = fmt.Sprintf(loss, args...)
		risks = append(risks, r)
	}
	from, to, value := old.DataType(), now.DataType(), quoted(old)
	if now.AutoIncrement && !old.AutoIncrement {
		add(risk{where: value + " IS NULL OR NOT " + value}, "renumbers zeros and NULLs in column %q", old.Name)
	}
	if now.NotNull && !old.NotNull && to.Name == "timestamp" {
		add(risk{where: value + " IS NULL"}, "replaces NULLs in column %q with the present time", old.Name)
	}
	switch kept := (risk{column: old.Name}); {
	case now.Generated:
		add(kept, "replaces the values of column %q with computed ones", old.Name)
	case !(conversion{old, now}).retypes():
	case !to.Keeps(from):
		add(kept, "can round or cut the values of column %q, from %.60s to %.60s", old.Name, old.Type, now.Type)
	default:
		if !to.ConvertsBack(from) {
			risks = append(risks, kept)
		}
		if kept.where = to.CutsSpaceOf(value, from); kept.where != "" {
			add(kept, "cuts white space off values of column %q that are too long for %.60s", old.Name, now.Type)
		}
	}
	return risks
}

// tableData is where the rows of a table are now, while the script may have renamed it and its columns.
type tableData struct {
	table domain.Name
	rows  rows
}

// assessRisks finds what the risks come to on a table's rows. It reports whether values must be kept.
func (s *session) assessRisks(
	ctx context.Context, name domain.Name, data tableData, risks []risk, kept *keptValues,
) (impact Impact, keeps bool, err error) {
	var losses, partitions []string
	for _, r := range risks {
		applies, err := s.applies(ctx, data, r)
		if err != nil {
			return impact, false, err
		}
		if !applies {
			continue
		}
		if keeps = keeps || r.column != ""; r.loss == "" {
			continue
		}
		if r.column == "" && !r.harmless {
			impact.Obstacle = changes.Obstaclef("no copy is kept of what is lost when it %s", r.loss)
		}
		losses, partitions = append(losses, r.loss), r.partitions
	}
	if len(losses) > 1 {
		partitions = nil // the other losses reach every row
	}
	if len(losses) > 0 {
		if impact.Rows, err = s.count(ctx, data.table, partitions); dbpool.Number(err) == errUnknownPartition {
			impact.Rows, err = s.count(ctx, data.table, nil)
		}
		impact.Losses = []string{fmt.Sprintf("%s (%q)", strings.Join(losses, ", and "), name.Name)}
	}
	if keeps && err == nil {
		err = impact.absorb(kept.check(ctx, s, data))
	}
	return impact, keeps, err
}

const errUnknownPartition = 1735

// applies reports whether a risk finds a row to apply to.
func (s *session) applies(ctx context.Context, data tableData, r risk) (bool, error) {
	if r.column == "" && r.where == "" {
		count, err := s.count(ctx, data.table, r.partitions)
		if dbpool.Number(err) == errUnknownPartition { // an earlier step makes it, or it has IF EXISTS
			return s.any(ctx, "SELECT 1 FROM "+data.table.Quoted())
		}
		return count > 0, err
	}
	found, err := s.any(ctx, data.rows.find(cmp.Or(r.where, "TRUE")))
	if dbpool.Number(err) == dbpool.ErrUnknownColumn { // an earlier step adds it
		return false, nil
	}
	return found, err
}
