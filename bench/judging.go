package main

import (
	"context"
	"fmt"
	"strings"

	pgquery "github.com/pganalyze/pg_query_go/v6"

	"github.com/sqlgate/sqlgate/validator"
	"github.com/sqlgate/sqlgate/validator/postgres"
)

func judgingRows() []row {
	pgbench := func(n int) string { return fmt.Sprintf("SELECT abalance FROM pgbench_accounts WHERE aid = %d;", n) }
	unseen := func(n int) string {
		return fmt.Sprintf("SELECT abalance AS a%d FROM pgbench_accounts WHERE aid = 1;", n)
	}
	insert := func(size int) func(int) string {
		const values = ", (1, 'some text to fill the row, as a dump would have it', NULL)"
		rows := strings.Repeat(values, size/len(values)-1)
		return func(n int) string { return fmt.Sprintf("INSERT INTO t%d VALUES (0, '', NULL)%s", n, rows) }
	}
	const small, large = 40 << 10, 4 << 20
	return []row{
		judging("Judging the pgbench query", "pg_query.Parse", 3, judged(pgbench, 1), parsed(pgbench)),
		judging("Judging it with a new alias each time", "pg_query.Parse", 0, judged(unseen, 1), parsed(unseen)),
		judging("Judging a 4 MiB INSERT (kB)", "the same, 40 KiB", 0.5, judged(insert(large), large/1000), judged(insert(small), small/1000)),
	}
}

func judging(name, peer string, must float64, ours, theirs func(*lab) (float64, error)) row {
	return row{name: name, peer: peer, must: must, prepare: func(_ context.Context, l *lab) (side, side, error) {
		return func(context.Context) (float64, error) { return ours(l) }, func(context.Context) (float64, error) { return theirs(l) }, nil
	}}
}

func judged(text func(n int) string, unitsEach float64) func(*lab) (float64, error) {
	return func(l *lab) (float64, error) {
		policy, err := postgres.Table().Compile(validator.Profile{})
		if err != nil {
			return 0, err
		}
		judge := postgres.NewJudge()
		rate, err := repeat(1, l.round, func(n int) error {
			_, err := judge.Query(policy, []byte(text(n)))
			return err
		})
		return rate * unitsEach, err
	}
}

func parsed(text func(n int) string) func(*lab) (float64, error) {
	return func(l *lab) (float64, error) {
		return repeat(1, l.round, func(n int) error {
			_, err := pgquery.Parse(text(n))
			return err
		})
	}
}
