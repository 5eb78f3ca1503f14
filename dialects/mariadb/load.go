package mariadb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/sqlgate/sqlgate/internal/dataset"
	"github.com/sqlgate/sqlgate/internal/mariatext"
	"github.com/sqlgate/sqlgate/internal/sandbox"
	"github.com/sqlgate/sqlgate/validator"
	rules "github.com/sqlgate/sqlgate/validator/mariadb"
)

// Load implements sandbox.Provisioner.
func (m *instance) Load(ctx context.Context, db sandbox.Database, source *dataset.Source) (counts []sandbox.Count, err error) {
	var u *upstream
	err = m.asAdmin(ctx, db, func(a *admin) error {
		u = a.upstream
		return a.grant(ctx, db, rights{routines: true, triggers: true})
	})
	if err != nil {
		return nil, err
	}
	policy, err := loadPolicy()
	if err != nil {
		return nil, err
	}
	err = u.asOwner(ctx, db, func(conn *sql.Conn) error {
		l := &loader{conn: conn, source: source, database: db.Name, policy: policy, dump: newDump(source)}
		if err := l.follow(ctx); err != nil {
			return err
		}
		for _, f := range source.Files() {
			if err := l.file(ctx, f); err != nil {
				return err
			}
		}
		counts, err = l.finish(ctx)
		return err
	})
	return counts, err
}

// loadPolicy holds the rules for what a confined account can still do outside its database.
func loadPolicy() (*validator.Policy, error) {
	table := rules.Table()
	table.Rules = slices.DeleteFunc(table.Rules, func(r validator.Rule) bool {
		return !slices.Contains([]string{"mariadb.xa", "mariadb.data_directory", "mariadb.storage_engine"}, r.ID)
	})
	return table.Compile(validator.Profile{})
}

type loader struct {
	conn     *sql.Conn
	source   *dataset.Source
	database string
	policy   *validator.Policy
	*dump
}

func (l *loader) file(ctx context.Context, f dataset.File) error {
	switch f.Format {
	case dataset.SQL:
		script, err := l.source.Script(f)
		if err != nil {
			return err
		}
		return l.script(ctx, script)
	case dataset.CSV, dataset.JSON:
		return l.tables(ctx, f)
	default:
		return f.At(0, fmt.Errorf("a %s cannot be loaded into MariaDB", f.Format))
	}
}

func (l *loader) script(ctx context.Context, file *dataset.Script) error {
	defer file.Close()
	script := mariatext.NewScript(file, maxFrame)
	for {
		script.Mode = l.mode
		st, err := script.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = l.statement(ctx, file, st)
		}
		if err != nil {
			return file.At(st.Line, err)
		}
	}
}

func (l *loader) statement(ctx context.Context, file *dataset.Script, st mariatext.Statement) error {
	switch st.Command {
	case "":
	case "use":
		st.Text = "USE " + st.Text
	case "source":
		included, err := l.source.Include(file, strings.Trim(st.Text, `'"`))
		if err != nil {
			return err
		}
		return l.script(ctx, included)
	case "warnings", "nowarning", "notee", "nopager", "charset", "status", "exit", "quit":
		l.source.Dropped(st.Command + " command")
		return nil
	default:
		return fmt.Errorf("the client command %s cannot be used in a dataset", st.Command)
	}
	text := l.adapt(st.Text)
	if text == "" {
		return nil
	}
	reading := rules.Connection{Version: l.mode.Version, ANSIQuotes: l.mode.ANSIQuotes, NoBackslashEscapes: l.mode.NoBackslashEscapes}
	d := rules.Judge(text, reading, l.policy)
	if d.Refusal != nil {
		return errors.New(d.Refusal.Hint)
	}
	if start, path, ok := l.dataFile(text); ok {
		return l.loadData(ctx, file, text[:start], l.mode.Value(path), text[path.End():])
	}
	if _, err := l.conn.ExecContext(ctx, text); err != nil || !d.Rereads {
		return err
	}
	return l.follow(ctx)
}

// follow learns the sql_mode. Whatever a file says of its character set, it has become UTF-8.
func (l *loader) follow(ctx context.Context) error {
	if _, err := l.conn.ExecContext(ctx, "SET character_set_client = utf8mb4, character_set_results = utf8mb4"); err != nil {
		return err
	}
	var version, sqlMode string
	if err := l.conn.QueryRowContext(ctx, "SELECT VERSION(), @@sql_mode").Scan(&version, &sqlMode); err != nil {
		return err
	}
	var readable bool
	if l.mode, readable = (mariatext.Mode{Version: versionNumber(version)}).WithSQLMode(sqlMode); !readable {
		return errors.New("sql_mode ORACLE and MSSQL are not supported")
	}
	return nil
}

// loadData runs a LOAD DATA on a file of the dataset. The driver opens no file itself.
func (l *loader) loadData(ctx context.Context, from *dataset.Script, before, path, after string) error {
	data, err := l.source.Include(from, path)
	if err != nil {
		return err
	}
	defer data.Close()
	mysql.RegisterReaderHandler(l.database, func() io.Reader { return struct{ io.Reader }{data} })
	defer mysql.DeregisterReaderHandler(l.database)
	_, err = l.conn.ExecContext(ctx, before+" LOCAL INFILE 'Reader::"+l.database+"'"+after)
	return err
}

// finish commits, checks that the result can be copied, and counts its rows.
func (l *loader) finish(ctx context.Context) ([]sandbox.Count, error) {
	for _, statement := range []string{"COMMIT", "UNLOCK TABLES"} {
		if _, err := l.conn.ExecContext(ctx, statement); err != nil {
			return nil, err
		}
	}
	objects, err := fetch(ctx, l.conn, `SELECT table_name, table_type FROM information_schema.tables
		WHERE table_schema = ? AND table_type <> 'SEQUENCE' ORDER BY BINARY table_name`, l.database)
	if err != nil {
		return nil, err
	}
	var counts []sandbox.Count
	for _, o := range objects {
		count, name := sandbox.Count{Name: o[0]}, mariatext.QuoteName(o[0])
		if o[1] == "VIEW" {
			if _, err := l.conn.ExecContext(ctx, "SELECT * FROM "+name+" LIMIT 0"); err != nil {
				return nil, l.source.Files()[0].At(0, fmt.Errorf("view %s is broken at the end of the load: %w", name, err))
			}
			continue
		}
		if err := l.conn.QueryRowContext(ctx, "SELECT COUNT(*) FROM "+name).Scan(&count.Rows); err != nil {
			return nil, err
		}
		counts = append(counts, count)
	}
	return counts, nil
}
