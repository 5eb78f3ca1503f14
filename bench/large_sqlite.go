package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	_ "modernc.org/sqlite" // It writes the dataset.

	"github.com/sqlgate/sqlgate/internal/http/api"
	apiclient "github.com/sqlgate/sqlgate/internal/http/client"
)

const (
	largeDataset = "large"
	// largeRows make a file of just over 150 MB.
	largeRows  = 1_100_000
	largeClass = 100
	// largeMust is in kB for the whole class.
	largeMust = 300_000
)

func largeSQLiteRows() []row {
	return []row{{
		name: "Making a sandbox on a 150 MB SQLite dataset, and a first query", peer: "the same on library", must: 0.5,
		prepare: func(ctx context.Context, l *lab) (onLarge, onLibrary side, err error) {
			r, err := l.rig(ctx, "sqlite", largeDataset)
			if err != nil {
				return nil, nil, err
			}
			made := 0
			on := func(dataset, query string) side {
				return func(ctx context.Context) (float64, error) {
					return repeat(1, l.round, func(int) error {
						made++
						sb, err := r.Create(ctx, api.SandboxRequest{Learner: fmt.Sprint("learner-", made), Engine: r.engine, Dataset: dataset})
						if err != nil {
							return err
						}
						return r.succeed(ctx, sb, "", query)
					})
				}
			}
			return on(largeDataset, "SELECT * FROM trips WHERE id = 7"), on(library, "SELECT * FROM books WHERE id = 7"), r.addLarge(ctx)
		},
	}}
}

func largeSQLiteMemoryRows() []memoryRow {
	return []memoryRow{{
		"Peak over loading a 150 MB SQLite dataset, and 100 sandboxes that write to it", "sqlite", 1, largeMust,
		func(ctx context.Context, r *rig) (func() error, error) {
			return func() error { return nil }, errors.Join(r.addLarge(ctx), r.teachLarge(ctx))
		},
	}}
}

// addLarge uploads a database file, as an instructor would.
func (r *rig) addLarge(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "sqlgate-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "trips.sqlite")
	db, err := sql.Open("sqlite", path)
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, `CREATE TABLE trips (id INTEGER PRIMARY KEY, station, minutes, note);
		INSERT INTO trips WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT ?)
		SELECT i, 'station ' || (i * 7919 % 500), i % 90, printf('%0115d', i) FROM n`, largeRows)
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	if file, err := os.Stat(path); err != nil || file.Size() < 150e6 {
		return errors.Join(err, errors.New("the dataset is smaller than 150 MB"))
	}
	_, err = r.AddDataset(ctx, apiclient.Upload{Engine: r.engine, Name: largeDataset, Paths: []string{path}}, func(api.LoadEvent) {})
	return err
}

// teachLarge has each learner change a row and read a stretch of others, which together cover the dataset.
func (r *rig) teachLarge(ctx context.Context) error {
	const stretch = largeRows / largeClass
	for i := range largeClass {
		sb, err := r.Create(ctx, api.SandboxRequest{Learner: fmt.Sprint("learner-", i), Engine: r.engine, Dataset: largeDataset})
		if err != nil {
			return err
		}
		if err := errors.Join(
			r.succeed(ctx, sb, "", fmt.Sprint("UPDATE trips SET note = 'mine' WHERE id = ", 1+i*stretch)),
			r.succeed(ctx, sb, "", fmt.Sprintf("SELECT avg(minutes) FROM trips WHERE id BETWEEN %d AND %d", i*stretch, (i+1)*stretch)),
		); err != nil {
			return err
		}
	}
	return nil
}
