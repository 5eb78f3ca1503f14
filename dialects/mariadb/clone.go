package mariadb

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"
	driver "github.com/go-sql-driver/mysql"

	"github.com/sqlgate/sqlgate/internal/sandbox"
	"github.com/sqlgate/sqlgate/validator"
)

func (a *admin) clone(ctx context.Context, db, source sandbox.Database, policy *validator.Policy) error {
	b, err := a.blueprint(ctx, source)
	if err != nil {
		return err
	}
	if err := a.exec(ctx, fmt.Sprintf("CREATE DATABASE %s COLLATE %s", db.Name, b.all.collation)); err != nil {
		return err
	}
	if len(b.tables) > 0 {
		if err := a.copyTables(ctx, db, b); err != nil {
			return err
		}
	}
	return a.finish(ctx, db, b, nil, policy)
}

// copierOf names the account that fills db's tables. No login through the gate leads to it, so
// its right to read the source is of no use to a learner, even if a crash leaves it until Drop.
func copierOf(db sandbox.Database) string { return db.Name + "copier" }

// copyTables replays each table's definition, because CREATE TABLE LIKE loses foreign keys. That
// runs a learner's expressions, so it is done by an account that reaches only the two databases.
func (a *admin) copyTables(ctx context.Context, db sandbox.Database, b *blueprint) error {
	copier, password := copierOf(db), rand.Text()
	err := a.exec(ctx,
		fmt.Sprintf("CREATE USER %s IDENTIFIED BY PASSWORD '%s'", copier, passwordHash(password)),
		fmt.Sprintf("GRANT SELECT ON %s.* TO %s", b.source.Name, copier),
		fmt.Sprintf("GRANT %s ON %s.* TO %s", rights{}, db.Name, copier))
	if err != nil {
		return err
	}
	err = a.upstream.asCopier(ctx, copier, password, func(conn *sql.Conn) error {
		if err := execAll(ctx, conn, "USE "+db.Name); err != nil {
			return err
		}
		for _, t := range b.tables {
			if err := t.mendConstants(ctx, conn, b.source.Name); err != nil {
				return err
			}
			statements := []string{b.create(t.definition, db.Name)}
			if t.history {
				statements = append(statements, insertHistory)
			}
			if len(t.columns) > 0 {
				statements = append(statements, t.insert()+" "+t.selectRows(b.source.Name))
			}
			if err := execAll(ctx, conn, statements...); err != nil {
				return fmt.Errorf("%s: %w", t.object, err)
			}
		}
		return nil
	})
	return errors.Join(err, a.exec(ctx, "DROP USER "+copier))
}

// finish gives a database that has its tables the rest, and its account's final rights. The account
// itself runs the statements that are given and makes the programs, so that it is their definer.
func (a *admin) finish(ctx context.Context, db sandbox.Database, b *blueprint, statements []string, policy *validator.Policy) error {
	if b.all.comment != "" {
		statements = append(statements, b.options())
	}
	if len(statements)+len(b.programs) > 0 {
		if err := a.grant(ctx, db, rights{routines: true, triggers: true}); err != nil {
			return err
		}
		err := a.upstream.asCopier(ctx, db.Name, db.Password, func(conn *sql.Conn) error {
			if err := execAll(ctx, conn, append([]string{"USE " + db.Name}, statements...)...); err != nil {
				return err
			}
			return a.define(ctx, conn, db, b)
		})
		if err != nil {
			return err
		}
	}
	r := rightsUnder(policy)
	r.triggers = r.triggers || slices.ContainsFunc(b.programs, func(p definition) bool { return p.kind == kindTrigger })
	return a.grant(ctx, db, r)
}

// define makes the programs. One that the server finds fault with must not cost a learner the rest.
// An example of such a fault is a view WITH CHECK OPTION over one that can no longer be updated.
func (a *admin) define(ctx context.Context, conn *sql.Conn, db sandbox.Database, b *blueprint) error {
	for _, p := range b.programs {
		before, after := b.around(p)
		if err := execAll(ctx, conn, before...); err != nil {
			return err
		}
		if err := execAll(ctx, conn, b.create(p, db.Name)); rejectsDefinition(err) {
			a.log.Warn("a copy lacks a program that the server does not take again", "database", db.Name, "source", b.source.Name, "program", p.object, "error", err)
		} else if err != nil {
			return fmt.Errorf("%s: %w", p.object, err)
		}
		if err := execAll(ctx, conn, after...); err != nil {
			return err
		}
	}
	return nil
}

// rejectsDefinition tells a fault in a statement from one of the server, such as a full disk.
func rejectsDefinition(err error) bool {
	e, ok := errors.AsType[*driver.MySQLError](err)
	return ok && (string(e.SQLState[:2]) == "42" || e.Number == mysql.ER_VIEW_INVALID || e.Number == mysql.ER_VIEW_NONUPD_CHECK)
}
