package postgres

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/sqlgate/sqlgate/internal/dataset"
	"github.com/sqlgate/sqlgate/internal/sandbox"
	syntax "github.com/sqlgate/sqlgate/internal/syntax/postgres"
)

func (e *instance) Extension() string { return ".sql" }

// Export gives pg_dump's plain format, without owners and privileges.
// It runs as the account, so it fails while a routine has revoked the account's right to read a table.
func (e *instance) Export(ctx context.Context, db sandbox.Database, w io.Writer) error {
	s, err := e.servers.Named(db.Upstream)
	if err != nil {
		return err
	}
	program, err := s.findDump(ctx)
	if err != nil {
		return err
	}
	// A freeze or a thaw ends this connection, so what it reads last still fits the dump.
	conn, err := s.connectForExport(ctx, db)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	var forced bool
	if err := conn.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_class WHERE relrowsecurity AND relforcerowsecurity)").Scan(&forced); err != nil {
		return err
	}
	order, err := s.orderOf(ctx, db.Name)
	if err != nil {
		return err
	}
	args := []string{"--no-password", "--no-owner", "--no-privileges", "--no-tablespaces", "--no-publications", "--encoding=UTF8"}
	var notes string
	if order == dataset.ServerOrder {
		notes += "-- Text was sorted in the server's own order. To keep that, give `sqlgate dataset add` the flag --sort server.\n"
	}
	if forced { // Without this, pg_dump refuses the whole database.
		args = append(args, "--enable-row-security")
		notes += "-- Of a table with FORCE ROW LEVEL SECURITY, this file has only the rows that its policies let you read.\n"
	}
	notes += "-- A PostgreSQL database. Load it into an empty one with: psql DSN -f FILE\n"
	if _, err := io.WriteString(w, notes); err != nil {
		return err
	}
	dump := exec.CommandContext(ctx, program, args...)
	dump.Env = append(os.Environ(), s.libpqEnvironment(db)...)
	if err := runDump(dump, db.Name, w); err != nil {
		return err
	}
	var turnedOff string
	err = conn.QueryRow(ctx, ownedSQL+`SELECT coalesce(string_agg(statement || E';\n', ''), '') FROM turned_off`, db.Name+keeperSuffix, db.Name).Scan(&turnedOff)
	if err == nil {
		_, err = io.WriteString(w, turnedOff)
	}
	return err
}

func (s *server) connectForExport(ctx context.Context, db sandbox.Database) (*pgx.Conn, error) {
	login := s.configFor(db.Name)
	login.User, login.Password = db.Name, db.Password
	conn, err := pgx.ConnectConfig(ctx, login)
	if !strings.HasPrefix(sqlState(err), "28") {
		return conn, err
	}
	// A routine can change its own account's password, and an undo is never logged in to otherwise.
	rights, err := s.adminRights(ctx)
	if err != nil {
		return nil, err
	}
	password, err := passwordSQL(rights, db)
	if err == nil {
		err = s.exec(ctx, password)
	}
	if err != nil {
		return nil, err
	}
	return pgx.ConnectConfig(ctx, login)
}

func runDump(dump *exec.Cmd, account string, w io.Writer) error {
	var complaint bytes.Buffer
	dump.Stderr = &complaint
	text, err := dump.StdoutPipe()
	if err != nil {
		return err
	}
	if err := dump.Start(); err != nil {
		return err
	}
	if err := makePortable(w, text, account); err != nil {
		return errors.Join(err, dump.Process.Kill(), dump.Wait())
	}
	if err := dump.Wait(); err != nil {
		return fmt.Errorf("pg_dump: %w: %.*s", err, maxText, complaint.Bytes())
	}
	return nil
}

// makePortable copies a dump, less what ties it to its account or to pg_dump's own version.
func makePortable(w io.Writer, dump io.Reader, account string) error {
	lines := bufio.NewReaderSize(dump, 64<<10)
	var whole, inObjects, inRows, inPolicy bool
	for atStart := true; ; atStart = whole {
		part, err := lines.ReadSlice('\n')
		whole = err == nil
		switch {
		case !atStart:
		case inRows:
			inRows = string(part) != "\\.\n"
		case bytes.HasPrefix(part, []byte("-- Name: ")):
			inObjects, inPolicy = true, bytes.Contains(part, []byte("; Type: POLICY; "))
		case bytes.HasPrefix(part, []byte("COPY ")):
			inRows = bytes.HasSuffix(part, []byte(" FROM stdin;\n"))
		case inPolicy && bytes.HasPrefix(part, []byte("CREATE POLICY ")):
			part = withCurrentUser(part, account)
		case !inObjects && string(part) == "SET transaction_timeout = 0;\n": // Servers before 17 have no such setting.
			part = nil
		}
		if _, err := w.Write(part); err != nil {
			return err
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

// withCurrentUser replaces an account among the roles of a CREATE POLICY, and the role that a freeze adds to it.
func withCurrentUser(line []byte, account string) []byte {
	tokens := outerTokens(string(line))
	first := slices.IndexFunc(tokens, func(t syntax.Token) bool { return t.Is("to") }) + 1
	if first == 0 || first == len(tokens) {
		return line
	}
	var roles []string
	end := 0
	for i := first; i < len(tokens) && (i == first || tokens[i-1].Is(",")); i += 2 {
		role := string(tokens[i].Text)
		end = tokens[i].Start + len(role)
		if role == account || role == "pg_database_owner" {
			role = "CURRENT_USER"
		}
		if !slices.Contains(roles, role) {
			roles = append(roles, role)
		}
	}
	return slices.Concat(line[:tokens[first].Start], []byte(strings.Join(roles, ", ")), line[end:])
}
