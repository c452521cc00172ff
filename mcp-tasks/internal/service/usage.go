package service

import (
	"cmp"
	"context"
	"slices"
	"time"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
)

// Share is the spending of one model or one day.
type Share struct {
	Name string
	domain.Spending
}

// Usage is the project's spending: in all, by model, dearest first, and by day, latest first.
type Usage struct {
	domain.Spending
	ByModel, ByDay []Share
}

// Usage covers all time by model, and the given number of this host's days by day.
func (s *Service) Usage(ctx context.Context, days int) (*Usage, error) {
	return read(ctx, s, func(tx *repository.Tx) (*Usage, error) {
		byExecutor, err := tx.Usage()
		if err != nil {
			return nil, err
		}
		year, month, day := tx.Now().Local().Date()
		minutes, err := tx.SpendingSince(time.Date(year, month, day-days+1, 0, 0, 0, 0, time.Local))

		byModel := shares(byExecutor, func(u domain.Usage) Share { return Share{domain.Text(u.ModelName), u.Spending} })
		slices.SortStableFunc(byModel, func(a, b Share) int {
			return cmp.Or(cmp.Compare(b.KnownCost(), a.KnownCost()),
				cmp.Compare(b.TokensInput+b.TokensOutput, a.TokensInput+a.TokensOutput))
		})
		byDay := shares(minutes, func(m repository.TimedSpending) Share {
			return Share{m.Time.Local().Format(time.DateOnly), m.Spending}
		})
		usage := &Usage{ByModel: byModel, ByDay: byDay}
		for _, share := range byModel {
			usage.Add(share.Spending)
		}
		return usage, err
	})
}

// shares sums the rows that have the same name, in the order in which the names first occur.
func shares[Row any](rows []Row, shareOf func(Row) Share) (sums []Share) {
	places := map[string]int{}
	for _, row := range rows {
		share := shareOf(row)
		if _, known := places[share.Name]; !known {
			places[share.Name], sums = len(sums), append(sums, Share{Name: share.Name})
		}
		sums[places[share.Name]].Add(share.Spending)
	}
	return sums
}
