package mariadb

import (
	"context"
	"database/sql"
	_ "embed"
	"os"
	"path/filepath"
	"strings"

	"github.com/sqlgate/sqlgate/internal/sandbox"
)

//go:embed size.sql
var sizeFromCatalog string

// sizeOutsideFiles counts MEMORY tables and routines, which have no file of their own.
const sizeOutsideFiles = `SELECT
	(SELECT COALESCE(SUM(data_length + index_length), 0) FROM information_schema.tables WHERE table_schema = ? AND engine = 'MEMORY') +
	(SELECT COALESCE(SUM(COALESCE(LENGTH(routine_definition), 0) + 4096), 0) FROM information_schema.routines WHERE routine_schema = ?)`

// Size implements sandbox.Provisioner.
func (m *instance) Size(ctx context.Context, db sandbox.Database) (int64, error) {
	return m.SideSize(ctx, db, db.Name)
}

// SideSize implements sandbox.SideProvisioner. Where the gate can see the server's files it
// measures those: that does not slow down with the number of other sandboxes,
// and it sees a MyISAM or Aria table grow during a statement.
// On a remote server, each measurement reads the list of all InnoDB tables.
func (m *instance) SideSize(ctx context.Context, db sandbox.Database, name string) (size int64, err error) {
	u, err := m.upstreams.Named(db.Upstream)
	if err != nil {
		return 0, err
	}
	// Of the characters that a name can have, the server encodes only this one for the disk.
	directory := strings.ReplaceAll(name, "-", "@002d")
	files, local := u.fileSizes(directory)
	if local {
		err = u.control.QueryRowContext(ctx, sizeOutsideFiles, name, name).Scan(&size)
	} else {
		err = u.control.QueryRowContext(ctx, sizeFromCatalog+" + ("+sizeOutsideFiles+")", directory, name, name, name, name, name).Scan(&size)
	}
	return files + size, err
}

func (u *upstream) fileSizes(directory string) (total int64, local bool) {
	dataDir := u.dataDir.Load()
	if dataDir == nil {
		return 0, false
	}
	entries, err := os.ReadDir(filepath.Join(*dataDir, directory))
	if err != nil {
		return 0, false
	}
	const block = 4096 // the least that a file takes
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil { // or else it has just been dropped
			total += max(info.Size(), block)
		}
	}
	return total, true
}

// hasUnboundedEngine reports whether an account, in its own database or a side database, has
// a table whose engine would let a temporary copy of it grow until the disk is full.
// A second connection can make such a table just after the look, so only a quota on tmpdir is a sure bound.
func (u *upstream) hasUnboundedEngine(ctx context.Context, db sandbox.Database) (found bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, dialTime)
	defer cancel()
	err = u.asOwner(ctx, db, func(conn *sql.Conn) error {
		return conn.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM information_schema.tables
			WHERE table_schema NOT IN ('information_schema', 'performance_schema') AND engine NOT IN ('InnoDB', 'MEMORY'))`).Scan(&found)
	})
	return found, err
}
