package postgres

import (
	"context"
	_ "embed"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// keeperSuffix ends the name of a keeper: the role that owns a frozen sandbox's objects, since
// an owner can always drop them. It cannot log in, and exists only while something may be frozen.
const keeperSuffix = "_frozen"

// But for ownedSQL, each of these is a query whose rows are a batch, a step and a statement.
var (
	//go:embed owned.sql
	ownedSQL string
	//go:embed reassign.sql
	reassignSQL string
	//go:embed freeze.sql
	freezeSQL string
	//go:embed thaw.sql
	thawSQL string
	//go:embed handover.sql
	handOverSQL string
)

// transfer gives all that one role owns in conn's database to another, along with the statements of the
// further queries. Each batch is a transaction, and the last has all but the large objects.
func transfer(ctx context.Context, conn *pgx.Conn, giver, taker string, further ...string) error {
	statements := reassignSQL
	for _, query := range further {
		statements += "UNION ALL\n" + query
	}
	rows, _ := conn.Query(ctx, ownedSQL+"SELECT string_agg(statement, ';' ORDER BY step) FROM ("+statements+
		") AS statements (batch, step, statement) GROUP BY batch ORDER BY batch NULLS LAST", giver, taker) // Reading the rows gives the error.
	batches, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return err
	}
	for _, batch := range batches {
		if err := conn.PgConn().Exec(ctx, batch).Close(); err != nil {
			return err
		}
	}
	return nil
}

// reclaim gives an account back what its keeper owns in conn's database, and what its routines gave to its groups.
func reclaim(ctx context.Context, conn *pgx.Conn, account string, from ...string) error {
	rows, _ := conn.Query(ctx, `SELECT DISTINCT pg_get_userbyid(refobjid) FROM pg_shdepend
		WHERE deptype = 'o' AND dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
		AND refobjid IN (SELECT to_regrole(unnest($1::text[])))`, from) // Reading the rows gives the error.
	owners, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return err
	}
	for _, owner := range owners {
		if owner == account+keeperSuffix {
			err = transfer(ctx, conn, owner, account, thawSQL)
		} else {
			err = transfer(ctx, conn, owner, account)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// handOver gives a new copy's account all that its template's had there, frozen or not.
// The template's name stays as it is inside a string or a routine's body.
func (s *server) handOver(ctx context.Context, template, account string) error {
	return s.within(ctx, account, func(conn *pgx.Conn) error {
		if err := reclaim(ctx, conn, template, append(groups(), template+keeperSuffix)...); err != nil {
			return err
		}
		return transfer(ctx, conn, template, account, handOverSQL)
	})
}

// setFrozen freezes or thaws all an account's databases. It can be cut off, and then be called either way.
// A routine that was made before the freeze can still change the account's default privileges, which affect no
// existing object. Under a plain admin it can also add large objects.
func (s *server) setFrozen(ctx context.Context, rights adminRights, account string, frozen bool) error {
	keeper := account + keeperSuffix
	var kept bool
	if err := s.admin.QueryRow(ctx, "SELECT to_regrole($1) IS NOT NULL", keeper).Scan(&kept); err != nil {
		return err
	}
	if !frozen && !kept {
		return nil
	}
	if !frozen {
		err := s.whereOwned(ctx, account, []string{keeper}, func(conn *pgx.Conn) error { return reclaim(ctx, conn, account, keeper) })
		if err != nil {
			return err
		}
		return s.exec(ctx, "DROP ROLE IF EXISTS "+quoteName(keeper))
	}
	if !kept {
		// A view reads as its owner, to whom the row policies that name the account must still apply.
		if err := s.exec(ctx, roleSQL(rights, quoteName(keeper))+fmt.Sprintf("GRANT %s TO %s", quoteName(account), quoteName(keeper))); err != nil {
			return err
		}
	}
	return s.whereOwned(ctx, account, append(groups(), account), func(conn *pgx.Conn) error {
		if err := reclaim(ctx, conn, account, groups()...); err != nil {
			return err
		}
		return transfer(ctx, conn, account, keeper, freezeSQL)
	})
}

// whereOwned works in each of an account's databases in which one of the owners has something.
// It ends the account's sessions first, as they could hold a lock on any of it.
func (s *server) whereOwned(ctx context.Context, account string, owners []string, work func(*pgx.Conn) error) error {
	rows, _ := s.admin.Query(ctx, `SELECT datname FROM pg_database d WHERE datallowconn
		AND oid IN (SELECT objid FROM pg_shdepend WHERE classid = 'pg_database'::regclass AND refobjid = to_regrole($1))
		AND EXISTS (SELECT FROM pg_shdepend WHERE dbid = d.oid AND deptype = 'o' AND refobjid IN (SELECT to_regrole(unnest($2::text[]))))`,
		account, owners) // Reading the rows gives the error.
	databases, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil || len(databases) == 0 {
		return err
	}
	if err := s.disconnect(ctx, account); err != nil {
		return err
	}
	for _, database := range databases {
		err := s.within(ctx, database, func(conn *pgx.Conn) error {
			// Another gate, or a killed one's last transaction, may be at the same work. The lock ends with the connection.
			if _, err := conn.Exec(ctx, "SELECT pg_advisory_lock(hashtext($1)::bigint)", account); err != nil {
				return err
			}
			return work(conn)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
