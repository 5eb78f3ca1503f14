package memdb

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

// ErrorKind says why a statement failed.
type ErrorKind uint8

// The kinds of error. All but Failed and Syntax are the sandbox's doing.
const (
	Failed ErrorKind = iota
	Syntax
	OutOfMemory
	Full
	TooSlow
	DeniedAttach
	DeniedPragma
)

// An Error is the failure of one statement. The DB stays usable.
type Error struct {
	Kind    ErrorKind
	Message string
}

func (e *Error) Error() string { return e.Message }

// failure explains result code rc of the call that has just returned.
func (db *DB) failure(rc int32) error {
	if cause := db.cause; cause != nil {
		db.cause = nil
		return cause
	}
	switch rc {
	case sqlite3.SQLITE_NOMEM:
		return &Error{OutOfMemory, fmt.Sprintf("out of memory: the memory limit is %s", size(db.limits.Memory))}
	case sqlite3.SQLITE_TOOBIG:
		return &Error{OutOfMemory, fmt.Sprintf("string or blob too big: the memory limit allows %s for one row", size(db.limits.row()))}
	case sqlite3.SQLITE_FULL:
		return &Error{Full, fmt.Sprintf("database is full: the storage limit is %s; delete rows or drop tables to make room", size(db.limits.Data()))}
	}
	message := libc.GoString(sqlite3.Xsqlite3_errmsg(db.tls, db.handle))
	// SQLite has no code for a syntax error, only these three wordings.
	if !db.stepping && (strings.HasSuffix(message, ": syntax error") || message == "incomplete input" || strings.HasPrefix(message, "unrecognized token")) {
		return &Error{Syntax, message}
	}
	return &Error{Failed, message}
}

func size(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }
