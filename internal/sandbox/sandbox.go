// Package sandbox runs the life cycle of sandboxes and datasets. Every step is
// recorded in the registry before it starts and can be repeated, so whatever a
// crash interrupts is finished or undone by the next gate that looks.
package sandbox

import (
	"errors"
	"fmt"
	"time"
)

// A Sandbox is one learner's database and the credentials that reach it through the gate.
type Sandbox struct {
	ID      string
	Learner string
	Engine  string
	Dataset string
	Profile string
	// Course may be empty. A StaffCopy is in a course, but its Learner is only a label.
	Course    string
	StaffCopy bool
	// Name is the learner's, to show. It may be empty.
	Name string
	// A Frozen sandbox can be read and not changed. It is deleted at ExpiresAt, whatever OnExpiry says.
	Frozen   bool
	OnExpiry OnExpiry
	// Password is the learner's. It starts with the user name and a dash, so a
	// client that can send only a password still names its sandbox.
	Password string
	// Token is the learner's key to the HTTP API.
	Token string

	CreatedAt, LastUsed, ExpiresAt time.Time
	// Used is set once its learner has connected, or run or submitted something.
	Used bool
	// Storage is the last recorded size in bytes. The storage limit is on top of
	// DatasetSize, which is what the sandbox's dataset took when it began as that.
	Storage, DatasetSize int64
	// HasSides is set if it had side databases when it was looked up.
	HasSides bool

	// Database is what stands behind it. Database.Name is also the learner's user
	// and database name.
	Database Database
}

// A Database is an account and the database that it alone can reach, on one
// upstream. Templates, the warm pool's spares, sandboxes and snapshots are all Databases.
type Database struct {
	// Name is that of both the account and the database: "sg" and 16 lower-case
	// letters and digits. It never changes.
	Name   string
	Engine string
	// Upstream is the name of the server that it is on.
	Upstream string
	// Number is unique on the upstream, from 1 up to the capacity that Probe reported.
	Number int
	// Password is the upstream account's: letters and digits. No learner sees it.
	Password string

	// Scratch is set for a throw-away database of an embedded engine. It was never
	// created and is never dropped: it starts as a copy of the database that
	// Template names, or empty, on each connection.
	Scratch  bool
	Template string
}

// The kinds of error that callers tell apart. Only an error of one of these kinds
// has a text that is fit to show to a client.
var (
	ErrNotFound    = errors.New("not found")
	ErrInvalid     = errors.New("invalid request")
	ErrConflict    = errors.New("conflict")
	ErrChanged     = errors.New("changed since it was read")
	ErrFrozen      = errors.New("the sandbox is frozen: it can be read, but not changed")
	ErrBusy        = errors.New("busy")
	ErrUnavailable = errors.New("unavailable")
)

type kindError struct {
	kind error
	text string
}

func (e *kindError) Error() string { return e.text }
func (e *kindError) Unwrap() error { return e.kind }

// Errorf returns an error of a kind, whose text is only what is given here.
func Errorf(kind error, format string, args ...any) error {
	return &kindError{kind, fmt.Sprintf(format, args...)}
}
