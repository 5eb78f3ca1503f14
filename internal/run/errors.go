package run

import (
	"context"
	"errors"
	"fmt"

	"github.com/sqlgate/sqlgate/internal/engine"
	"github.com/sqlgate/sqlgate/internal/query"
	"github.com/sqlgate/sqlgate/proxy"
)

// The kinds of error that say why nothing ran. Their texts are fit to show to a client.
var (
	// ErrBusy is worth another try in a moment.
	ErrBusy = errors.New("busy")
	// ErrSessionEnded is for a session that has ended, or that this gate does not have.
	ErrSessionEnded = errors.New("session ended")
	// ErrConflict is for a session that is in use, and for one session too many.
	ErrConflict = errors.New("conflict")
	// ErrDenied is for a session that is not the caller's to use.
	ErrDenied = errors.New("denied")
)

var errNoTurn = errorf(ErrBusy, "the gate is busy with other work; try again in a moment")

type kindError struct {
	kind error
	text string
}

func (e *kindError) Error() string { return e.text }
func (e *kindError) Unwrap() error { return e.kind }

// Unavailable returns the ErrBusy of a result that says nothing about its text, and otherwise nil.
func (r Result) Unavailable() error {
	if d := r.Denial; d != nil && (d.Transient() || d.Kind == proxy.Ended) {
		return errorf(ErrBusy, "%s", d)
	}
	return nil
}

func errorf(kind error, format string, args ...any) error {
	return &kindError{kind, fmt.Sprintf(format, args...)}
}

// explain is the one mapping of errors. It turns any error of a dialect's into what
// the learner sees, and also returns the denial if the gate is the cause.
func (c *connection) explain(ctx context.Context, err error) (*query.Error, *proxy.Denial) {
	failed, fromServer := errors.AsType[*query.Error](err)
	denial, fromGate := errors.AsType[*proxy.Denial](err)
	// The link knows more than the protocol's error could carry.
	if noted := c.link.Denial(); noted != nil {
		denial = noted
	}
	switch {
	case denial != nil:
	case fromServer:
		return failed, nil
	case c.link.Lasting() && c.link.Context().Err() != nil: // Its end has cancelled the request too.
		denial = c.link.Ended()
	case ctx.Err() != nil:
		denial = proxy.CancelDenial()
	default:
		denial = c.link.Unavailable(err) // which keeps err, and so an upstream's address, from the client
	}
	if !fromServer && !fromGate {
		c.link.Terminate(denial.Message)
	}
	return denial.QueryError(), denial
}

// place sets the line and column of a statement's error, in the text that the statement is part of.
func place(failed *query.Error, text string, st engine.Statement) {
	// The statement's own text may have lost its carriage returns, so offsets cannot be added.
	at := query.PositionAfter(text[:st.Offset], st.Text[:min(failed.Offset, len(st.Text))])
	failed.Line, failed.Column = at.Line, at.Column
}
