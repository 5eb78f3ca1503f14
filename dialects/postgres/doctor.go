package postgres

import (
	"context"
	_ "embed"

	"github.com/jackc/pgx/v5"

	"github.com/sqlgate/sqlgate/internal/engine"
)

//go:embed doctor.sql
var doctorSQL string

func (e *instance) Inspect(ctx context.Context, upstream string) ([]engine.Problem, error) {
	s, err := e.servers.Named(upstream)
	if err != nil {
		return nil, err
	}
	rows, err := s.admin.Query(ctx, doctorSQL, hardenedTemplate, routinesGroup, sleepGroup, tempFileLimit)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, pgx.RowToStructByPos[engine.Problem])
}
