package registry

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"strings"
)

// A querier is a connection pool or a transaction.
type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

func exec(ctx context.Context, q querier, query string, args ...any) error {
	ctx, done := limit(ctx, q)
	defer done()
	_, err := q.ExecContext(ctx, query, args...)
	return orUnavailable(ctx, err)
}

// change is exec for a statement that must change a row, and otherwise gives ErrNotFound.
func change(ctx context.Context, q querier, query string, args ...any) error {
	ctx, done := limit(ctx, q)
	defer done()
	result, err := q.ExecContext(ctx, query, args...)
	if err != nil {
		return orUnavailable(ctx, err)
	}
	n, err := result.RowsAffected()
	if err == nil && n == 0 {
		return ErrNotFound
	}
	return err
}

// all reads every row into a T; fields says where a T's columns go.
func all[T any](ctx context.Context, q querier, fields func(*T) []any, query string, args ...any) ([]T, error) {
	ctx, done := limit(ctx, q)
	defer done()
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, orUnavailable(ctx, err)
	}
	defer rows.Close()
	var records []T
	for rows.Next() {
		var record T
		if err := rows.Scan(fields(&record)...); err != nil {
			return nil, orUnavailable(ctx, err)
		}
		records = append(records, record)
	}
	return records, orUnavailable(ctx, rows.Err())
}

// first is all for a query of at most one row; none gives ErrNotFound.
func first[T any](ctx context.Context, q querier, fields func(*T) []any, query string, args ...any) (record T, err error) {
	records, err := all(ctx, q, fields, query, args...)
	if err != nil {
		return record, err
	}
	if len(records) == 0 {
		return record, ErrNotFound
	}
	return records[0], nil
}

// column is the fields of a row with one column.
func column[T any](value *T) []any { return []any{value} }

// valueList returns what follows IN for a page of values, which are then the statement's only arguments.
func valueList(values []string) (list string, args []any) {
	marks := []string{"NULL"} // It equals nothing, and PostgreSQL takes no empty list.
	for i, value := range values {
		marks, args = append(marks, "$"+strconv.Itoa(i+1)), append(args, value)
	}
	return "(" + strings.Join(marks, ", ") + ")", args
}

func (r *Registry) transact(ctx context.Context, f func(tx *sql.Tx) error) error {
	ctx, done := limit(ctx, r.writes)
	defer done()
	tx, err := r.writes.BeginTx(ctx, nil)
	if err != nil {
		return orUnavailable(ctx, err)
	}
	if err := f(tx); err != nil {
		if errors.Is(err, sql.ErrTxDone) {
			return orUnavailable(ctx, err)
		}
		if undo := tx.Rollback(); undo != nil && !errors.Is(undo, sql.ErrTxDone) {
			return errors.Join(err, undo)
		}
		return err
	}
	return orUnavailable(ctx, tx.Commit())
}

// lock makes the transactions that name the same subject take turns. Those on a file always do.
func (r *Registry) lock(ctx context.Context, tx *sql.Tx, subject string) error {
	if r.shared == nil {
		return nil
	}
	return exec(ctx, tx, `SELECT pg_advisory_xact_lock(hashtext($1))`, "sqlgate "+subject)
}
