package mariadb

import (
	"bufio"
	"context"
	"database/sql"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sqlgate/sqlgate/internal/sandbox"
	syntax "github.com/sqlgate/sqlgate/internal/syntax/mariadb"
)

// insertSize is the length past which an INSERT takes no more rows, far below any likely max_statement.
const insertSize = 32 << 10

// Extension implements sandbox.Provisioner.
func (m *instance) Extension() string { return ".sql" }

// Export implements sandbox.Provisioner. Unlike mariadb-dump, it leaves out the database's
// name and the definers, gets past a broken view, and keeps a FLOAT's last digits.
func (m *instance) Export(ctx context.Context, db sandbox.Database, w io.Writer) error {
	var u *upstream
	var b *blueprint
	err := m.asAdmin(ctx, db, func(a *admin) (err error) {
		u = a.upstream
		if err = a.settleSequences(ctx, db); err == nil {
			b, err = a.blueprint(ctx, db)
		}
		return err
	})
	if err != nil {
		return err
	}
	b.leaveOutSideUsers()
	out := sqlFile{bufio.NewWriter(w)}
	fmt.Fprintln(out, "-- A MariaDB database. Load it into an empty one with: mariadb DATABASE < FILE")
	for _, sentence := range b.leftOut {
		fmt.Fprintln(out, "--", sentence)
	}
	out.statements("SET NAMES utf8mb4", exactSettings, b.options())
	if err := u.asCopier(ctx, db.Name, db.Password, func(conn *sql.Conn) error { return out.tables(ctx, conn, b) }); err != nil {
		return err
	}
	for _, p := range b.programs {
		before, after := b.around(p)
		fmt.Fprintln(out)
		out.statements(before...)
		out.program(b.create(p, ""))
		out.statements(after...)
	}
	fmt.Fprintln(out)
	out.statements("SET NAMES utf8mb4", defaultSettings, "COMMIT")
	return out.Flush()
}

// leaveOutSideUsers takes out the routines and triggers that name a side database, and the views that need
// those. In a snapshot they work again once that database is back, but no other sandbox can load them.
func (b *blueprint) leaveOutSideUsers() {
	var gone []string // as a view's definition would name them
	b.programs = slices.DeleteFunc(b.programs, func(p definition) bool {
		needs := func(name string) bool { return p.kind == kindView && strings.Contains(p.text, name) }
		if !slices.ContainsFunc(p.references(), b.inSide) && !slices.ContainsFunc(gone, needs) {
			return false
		}
		switch name := syntax.QuoteName(p.name); p.kind {
		case kindView:
			gone = append(gone, syntax.QuoteName(b.source.Name)+"."+name)
		case "FUNCTION":
			gone = append(gone, name+"(")
		}
		b.leaveOut(p.object.String(), "it uses a side database")
		return true
	})
}

// An sqlFile keeps its first error for Flush.
type sqlFile struct{ *bufio.Writer }

func (f sqlFile) statements(statements ...string) {
	for _, statement := range statements {
		fmt.Fprintf(f, "%s;\n", statement)
	}
}

// program writes a statement that may hold semicolons, and may end in a comment.
func (f sqlFile) program(create string) {
	fmt.Fprintf(f, "DELIMITER ;;\n%s\n;;\nDELIMITER ;\n", create)
}

func (f sqlFile) tables(ctx context.Context, conn *sql.Conn, b *blueprint) error {
	// This holds only InnoDB to one moment. Other engines are read table by table.
	if err := execAll(ctx, conn, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", "START TRANSACTION READ ONLY, WITH CONSISTENT SNAPSHOT"); err != nil {
		return err
	}
	for _, t := range b.tables {
		if err := t.mendConstants(ctx, conn, b.source.Name); err != nil {
			return err
		}
		fmt.Fprintln(f)
		f.statements(b.create(t.definition, ""))
		if t.history {
			f.statements(insertHistory)
		}
		if len(t.columns) == 0 {
			continue
		}
		if err := f.rows(ctx, conn, t.insert(), t.selectRows(b.source.Name)); err != nil {
			return fmt.Errorf("%s: %w", t.object, err)
		}
	}
	return nil
}

func (f sqlFile) rows(ctx context.Context, conn *sql.Conn, insert, query string) error {
	rows, err := conn.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	cells, targets, literals := make([]sql.NullString, len(types)), make([]any, len(types)), make([]string, len(types))
	for i := range cells {
		targets[i] = &cells[i]
	}
	length := 0 // of the open INSERT
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		for i, cell := range cells {
			literals[i] = literal(cell, types[i].DatabaseTypeName())
		}
		row, lead := strings.Join(literals, ", "), ","
		if length == 0 {
			lead = insert + " VALUES"
		} else if length+len(row) > insertSize {
			lead, length = ";\n"+insert+" VALUES", 0
		}
		written, err := fmt.Fprintf(f, "%s\n(%s)", lead, row)
		if err != nil {
			return err
		}
		length += written
	}
	if length > 0 {
		f.statements("")
	}
	return rows.Err()
}

// literal writes a value whose type the driver names.
func literal(cell sql.NullString, typeName string) string {
	is := func(suffixes ...string) bool {
		return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(typeName, suffix) })
	}
	switch {
	case !cell.Valid:
		return "NULL"
	case is("INT", "DECIMAL", "DOUBLE", "YEAR"):
		return cell.String
	case is("BINARY", "BLOB", "BIT", "GEOMETRY"), !utf8.ValidString(cell.String):
		return fmt.Sprintf("x'%x'", cell.String)
	default:
		return quote(cell.String)
	}
}

// escapes include the characters that a client would change or stop at.
var escapes = strings.NewReplacer(`\`, `\\`, "'", "''", "\x00", `\0`, "\n", `\n`, "\r", `\r`, "\x1a", `\Z`)

func quote(text string) string { return "'" + escapes.Replace(text) + "'" }
