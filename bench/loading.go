package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/sqlgate/sqlgate/internal/http/api"
	apiclient "github.com/sqlgate/sqlgate/internal/http/client"
	"github.com/sqlgate/sqlgate/internal/launch"
)

const (
	// loadMust is ten times as much in at most twelve times as long.
	loadMust = 0.834
	// rowWidth makes 100,000 rows 50 MB, so that a load which held its data would show.
	rowWidth = 500
)

// A loadRow is a format that is loaded at two sizes: rows, and ten times as many.
type loadRow struct {
	name, engine string
	rows         int
	// write makes a dataset in dir. It may use the rig's server, but not its gate.
	write func(ctx context.Context, r *rig, dir string, rows int) (path string, err error)
}

func loadRows() []loadRow {
	return []loadRow{
		{"a zip of CSV", "postgres", 10_000, packedCSV("zip", "-q", "rows.zip")},
		{"a tar.gz of CSV", "postgres", 10_000, packedCSV("tar", "-czf", "rows.tar.gz")},
		{"a spreadsheet", "postgres", 5_000, spreadsheet},
		{"pg_dump's custom form", "postgres", 10_000, pgDump("custom")},
		{"pg_dump's tar form", "postgres", 10_000, pgDump("tar")},
		{"pg_dump's directory form", "postgres", 10_000, pgDump("directory")},
		{"a mongodump folder", "mongodb", 10_000, mongodump("--out")},
		{"a gzipped mongodump archive", "mongodb", 10_000, mongodump("--archive", "--gzip")},
	}
}

// loadTimeRows compare the rows loaded in a second.
func loadTimeRows() (rows []row) {
	for _, format := range loadRows() {
		rows = append(rows, row{name: "Rows loaded from " + format.name, peer: "a tenth as many", must: loadMust, prepare: format.sides})
	}
	return rows
}

func (format loadRow) sides(ctx context.Context, l *lab) (large, small side, err error) {
	r, err := l.rig(ctx, format.engine, "loading")
	if err != nil {
		return nil, nil, err
	}
	if large, err = format.side(ctx, r, l.dir, 10*format.rows); err != nil {
		return nil, nil, err
	}
	small, err = format.side(ctx, r, l.dir, format.rows)
	return large, small, err
}

func (format loadRow) side(ctx context.Context, r *rig, parent string, rows int) (side, error) {
	dir, err := os.MkdirTemp(parent, "dataset")
	if err != nil {
		return nil, err
	}
	path, err := format.write(ctx, r, dir, rows)
	return func(ctx context.Context) (float64, error) {
		start := time.Now()
		d, err := r.AddDataset(ctx, apiclient.Upload{Engine: r.engine, Name: "loaded", Paths: []string{path}}, func(api.LoadEvent) {})
		if err == nil && (len(d.Counts) != 1 || d.Counts[0].Rows != int64(rows)) {
			err = fmt.Errorf("loaded %v, not %d rows", d.Counts, rows)
		}
		return float64(rows) / time.Since(start).Seconds(), err
	}, err
}

// loadMemoryRows hold the larger load to the bound of any bulk that passes through the gate.
func loadMemoryRows(l *lab) (rows []memoryRow) {
	for _, format := range loadRows() {
		name := fmt.Sprintf("Peak over %d rows loaded from %s", 10*format.rows, format.name)
		rows = append(rows, memoryRow{name, format.engine, 1, bulkMust, func(ctx context.Context, r *rig) (func() error, error) {
			load, err := format.side(ctx, r, l.dir, 10*format.rows)
			if err == nil {
				_, err = load(ctx)
			}
			return func() error { return nil }, err
		}})
	}
	return rows
}

func runIn(ctx context.Context, dir, name string, args ...string) error {
	program, err := launch.Find(name, "run `make tools`")
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", name, err, output)
	}
	return nil
}

func packedCSV(program, flag, archive string) func(context.Context, *rig, string, int) (string, error) {
	return func(ctx context.Context, _ *rig, dir string, rows int) (string, error) {
		file, err := os.Create(filepath.Join(dir, "rows.csv"))
		if err != nil {
			return "", err
		}
		w := bufio.NewWriter(file)
		fmt.Fprintln(w, "id,note")
		for i := range rows {
			fmt.Fprintf(w, "%d,x%0*d\n", i, rowWidth, i)
		}
		if err := errors.Join(w.Flush(), file.Close()); err != nil {
			return "", err
		}
		return filepath.Join(dir, archive), runIn(ctx, dir, program, flag, archive, "rows.csv")
	}
}

func pgDump(form string) func(context.Context, *rig, string, int) (string, error) {
	return func(ctx context.Context, r *rig, dir string, rows int) (string, error) {
		conn, err := pgconn.Connect(ctx, r.admin.String())
		if err != nil {
			return "", err
		}
		defer conn.Close(ctx)
		const create = "DROP TABLE IF EXISTS dumped; CREATE TABLE dumped AS SELECT id, lpad(id::text, %d) AS note FROM generate_series(1, %d) id; ALTER TABLE dumped ADD PRIMARY KEY (id)"
		if err := conn.Exec(ctx, fmt.Sprintf(create, rowWidth, rows)).Close(); err != nil {
			return "", err
		}
		return filepath.Join(dir, form), runIn(ctx, dir, "pg_dump", "--table=dumped", "--format="+form, "--file="+form, r.admin.String())
	}
}

func mongodump(output string, flags ...string) func(context.Context, *rig, string, int) (string, error) {
	return func(ctx context.Context, r *rig, dir string, rows int) (string, error) {
		uri := "mongodb://" + r.admin.User.String() + "@" + url.QueryEscape(r.socket()) + "/?authSource=admin"
		c, err := mongo.Connect(options.Client().ApplyURI(uri))
		if err != nil {
			return "", err
		}
		defer mongoClient{c}.Close()
		documents := make([]bson.D, rows)
		for i := range documents {
			documents[i] = bson.D{{Key: "_id", Value: i}, {Key: "note", Value: fmt.Sprintf("%0*d", rowWidth, i)}}
		}
		dumped := c.Database("dumped").Collection("rows")
		if err := dumped.Drop(ctx); err != nil {
			return "", err
		}
		if _, err := dumped.InsertMany(ctx, documents); err != nil {
			return "", err
		}
		return filepath.Join(dir, "dump"), runIn(ctx, dir, "mongodump", append([]string{"--uri", uri, "--db=dumped", output + "=dump"}, flags...)...)
	}
}
