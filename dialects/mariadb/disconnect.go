package mariadb

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/sqlgate/sqlgate/internal/sandbox"
)

// rollbackPause is the time between two looks at connections that are ending.
const rollbackPause = 2 * time.Millisecond

// Disconnect implements sandbox.Disconnector.
func (m *instance) Disconnect(ctx context.Context, db sandbox.Database) error {
	return m.asAdmin(ctx, db, func(a *admin) error {
		if err := a.disconnect(ctx, db); err != nil {
			return err
		}
		return a.settleSequences(ctx, db)
	})
}

// disconnect waits for the connections that it ends. The server lists each until it has rolled back.
func (a *admin) disconnect(ctx context.Context, db sandbox.Database) error {
	var newest sql.NullInt64
	err := a.conn.QueryRowContext(ctx, "SELECT MAX(id) FROM information_schema.processlist WHERE user = ?", db.Name).Scan(&newest)
	if err != nil || !newest.Valid {
		return err
	}
	if err := a.exec(ctx, "KILL USER "+db.Name); err != nil {
		return err
	}
	for pause := rollbackPause; ; pause = min(2*pause, time.Second/4) {
		left, err := fetch(ctx, a.conn, "SELECT id FROM information_schema.processlist WHERE user = ? AND id <= ?", db.Name, newest.Int64)
		if len(left) == 0 {
			return err
		}
		time.Sleep(pause)
	}
}

// settleSequences settles those that no transaction is using. A frozen account could not, and a sequence holds no expression.
// A copy of one that is in use resumes after its cached values.
func (a *admin) settleSequences(ctx context.Context, db sandbox.Database) error {
	tables, err := a.list(ctx, listTables, db.Name)
	for _, o := range slices.DeleteFunc(tables, func(o object) bool { return o.kind != kindSequence }) {
		err = errors.Join(err, ignoring(settle(ctx, a.conn, o.in(db.Name)), mysql.ER_LOCK_WAIT_TIMEOUT))
	}
	return err
}

// settle writes a sequence's next value to its row, which is all that a copy gets. The row otherwise holds
// the first value past those that the server has cached. Only drawing that value tells it, so it is put back.
func settle(ctx context.Context, conn *sql.Conn, sequence string) (err error) {
	if err := execAll(ctx, conn, "LOCK TABLES "+sequence+" WRITE NOWAIT"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, execAll(context.WithoutCancel(ctx), conn, "UNLOCK TABLES")) }()
	var next string
	if err := conn.QueryRowContext(ctx, "SELECT NEXTVAL("+sequence+")").Scan(&next); err != nil {
		return ignoring(err, codeSequenceRunOut)
	}
	rows, err := fetch(ctx, conn, "SELECT * FROM "+sequence)
	if err != nil {
		return err
	}
	return execAll(ctx, conn, "INSERT INTO "+sequence+" VALUES ("+next+", "+strings.Join(rows[0][1:], ", ")+")")
}
