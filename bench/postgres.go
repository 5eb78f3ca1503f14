package main

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sqlgate/sqlgate/internal/engine"
)

const (
	bulkRows, bulkRowSize = 100_000, 1000
	bulkMegabytes         = bulkRows * bulkRowSize / 1_000_000
)

func postgresRows() []row {
	return []row{
		pgbench("simple", 1).against("pgbench -S, simple, 1 client", pgbouncer(), 0.9),
		pgbench("prepared", 1).against("pgbench -S, prepared, 1 client", pgbouncer(), 0.9),
		pgbench("simple", 8).against("pgbench -S, simple, 8 clients", pgbouncer(), 0.8),
		pgbench("prepared", 8).against("pgbench -S, prepared, 8 clients", pgbouncer(), 0.8),
		bulk(readLargeResult).against("PostgreSQL, a 100 MB result (MB)", haproxy(), 0.8),
		bulk(copyIn).against("PostgreSQL, a 100 MB COPY in (MB)", haproxy(), 0.8),
	}
}

func postgresURL(login engine.Login) string {
	return fmt.Sprintf("postgres://%s:%s@%s/%[1]s?sslmode=disable", login.Name, login.Password, address(login))
}

func pgbench(mode string, clients int) workload {
	return workload{
		engine: "postgres",
		fill: func(ctx context.Context, r *rig) error {
			_, err := client(ctx, "pgbench", "-i", "-q", postgresURL(r.gate))
			return err
		},
		run: func(ctx context.Context, login engine.Login, length time.Duration) (float64, error) {
			return reported(ctx, `tps = ([\d.]+)`, "pgbench", "-S", "-n", "-M", mode, "-c", strconv.Itoa(clients), "-T", seconds(length), postgresURL(login))
		},
	}
}

func bulk(transfer func(context.Context, *pgconn.PgConn) error) workload {
	return workload{engine: "postgres", run: func(ctx context.Context, login engine.Login, length time.Duration) (float64, error) {
		conn, err := pgconn.Connect(ctx, postgresURL(login))
		if err != nil {
			return 0, err
		}
		defer conn.Close(ctx)
		rate, err := repeat(1, length, func(int) error { return transfer(ctx, conn) })
		return rate * bulkMegabytes, err
	}}
}

func readLargeResult(ctx context.Context, conn *pgconn.PgConn) error {
	query := fmt.Sprintf("SELECT repeat('x', %d) FROM generate_series(1, %d)", bulkRowSize, bulkRows)
	tag, err := conn.ExecParams(ctx, query, nil, nil, nil, nil).Close()
	return expectBulk(tag, err)
}

func copyIn(ctx context.Context, conn *pgconn.PgConn) error {
	if err := conn.Exec(ctx, "DROP TABLE IF EXISTS sink; CREATE TEMP TABLE sink (line text)").Close(); err != nil {
		return err
	}
	const parts = 100
	part := strings.Repeat(strings.Repeat("x", bulkRowSize-1)+"\n", bulkRows/parts)
	readers := make([]io.Reader, parts)
	for i := range readers {
		readers[i] = strings.NewReader(part)
	}
	return expectBulk(conn.CopyFrom(ctx, io.MultiReader(readers...), "COPY sink FROM STDIN"))
}

func expectBulk(tag pgconn.CommandTag, err error) error {
	if err == nil && tag.RowsAffected() != bulkRows {
		return fmt.Errorf("got %q, want %d rows", tag, bulkRows)
	}
	return err
}
