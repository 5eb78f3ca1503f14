package postgres

import (
	"bytes"
	"encoding/binary"

	"github.com/sqlgate/sqlgate/internal/wire"
	"github.com/sqlgate/sqlgate/proxy"
	rules "github.com/sqlgate/sqlgate/validator/postgres"
)

// replies carries the server's messages to the client. Of rows it reads only the headers.
type replies struct {
	session  *proxy.Session
	pipeline *pipeline
	in       *wire.Reader
	out      *wire.Writer

	// showsHints is set for psql. Most other clients show only an error's message.
	showsHints bool
	// cutOff is set from a result's passing its limit to the next ReadyForQuery.
	// The client has been sent an error, so it expects nothing in between.
	// A statement that finishes before the cancel reaches it keeps its effects.
	cutOff bool
	// midMessage is set while the client has only part of a message.
	midMessage bool
}

func (r *replies) run() error {
	defer r.pipeline.close()
	for {
		kind, size, err := peekHeader(r.in)
		if err != nil {
			return err
		}
		forward := !r.cutOff
		switch kind {
		case msgDataRow, msgCopyData, msgNotice:
			size = max(size, wholeRows(r.in.Buffered()))
			forward = forward && r.withinLimit(size)
		case msgParseComplete:
			r.pipeline.complete(msgParse)
		case msgBindComplete:
			r.pipeline.complete(msgBind)
		case msgCloseComplete:
			r.pipeline.complete(msgClose)
		case msgRowDescription, msgNoData:
			r.pipeline.complete(msgDescribe)
		case msgEmptyQuery:
			if done := r.pipeline.outcome(); done != nil && forward {
				done.send(r.out)
				forward = false
			}
			r.pipeline.complete(msgExecute)
		case msgCommandComplete, msgPortalSuspended:
			r.pipeline.complete(msgExecute)
		case msgCopyIn:
			if !r.pipeline.copyStarted() {
				return violation("COPY FROM STDIN was started by a statement that the gate has lost track of; prepare it again")
			}
		case msgNotification:
			forward = true
		case msgError, msgReady, msgParameterStatus:
			if forward, err = r.inspect(kind, size); err != nil {
				return err
			}
		}
		if err := r.pass(size, forward); err != nil {
			return err
		}
	}
}

func (r *replies) pass(size int, forward bool) error {
	if !forward {
		return r.in.Discard(size)
	}
	r.midMessage = true
	err := r.in.CopyTo(r.out, size)
	r.midMessage = err != nil
	return err
}

// wholeRows returns the length of the run of complete rows that buffered starts with.
func wholeRows(buffered []byte) (n int) {
	for len(buffered)-n >= headerSize && (buffered[n] == msgDataRow || buffered[n] == msgCopyData) {
		size := 1 + int(binary.BigEndian.Uint32(buffered[n+1:]))
		if size < headerSize || size > len(buffered)-n {
			break
		}
		n += size
	}
	return n
}

func (r *replies) withinLimit(size int) bool {
	if denial := r.session.Count(size); denial != nil {
		r.send(denied(denial))
		r.cutOff = true
		if t := r.pipeline.transcript; t != nil {
			t.fail(denial.QueryError())
		}
	}
	return !r.cutOff
}

func (r *replies) send(f *failure) {
	if !r.showsHints {
		f = f.withRemedy()
	}
	f.send(r.out, "ERROR")
}

// inspect follows a message whose body matters, and reports whether the client gets it.
func (r *replies) inspect(kind byte, size int) (forward bool, err error) {
	body, err := peekBody(r.in, size)
	if err != nil {
		return false, err
	}
	switch kind {
	case msgError:
		return r.failed(body), nil
	case msgReady:
		r.cutOff = false
		if !r.pipeline.ready(string(body) != "I") {
			return false, violation("the server is ready for a query that was never sent")
		}
		return true, nil
	default:
		return true, r.checkSetting(body)
	}
}

func (r *replies) failed(fields []byte) (forward bool) {
	if string(errorField(fields, 'V')) != "ERROR" { // the server is ending the session
		if t := r.pipeline.transcript; t != nil {
			t.fail(queryError(fields, ""))
		}
		return true
	}
	// Stopped must be asked first, because the statement's end clears it.
	var replacement *failure
	if stopped := r.session.Stopped(); stopped != nil && string(errorField(fields, 'C')) == queryCanceled {
		replacement = denied(stopped)
	}
	replacement = r.pipeline.fail(fields, replacement)
	if replacement != nil && !r.cutOff {
		r.send(replacement)
	}
	return replacement == nil && !r.cutOff
}

func errorField(fields []byte, tag byte) []byte {
	for field := range bytes.SplitSeq(fields, []byte{0}) {
		if len(field) > 0 && field[0] == tag {
			return field[1:]
		}
	}
	return nil
}

// checkSetting ends the session if a routine has chosen an encoding that the validator cannot read.
func (r *replies) checkSetting(body []byte) error {
	name, value, _ := bytes.Cut(bytes.TrimSuffix(body, []byte{0}), []byte{0})
	if string(name) != "client_encoding" {
		return nil
	}
	if denial := r.session.Enforce(rules.Setting(r.session.Policy(), string(name), string(value)), name); denial != nil {
		return denied(denial)
	}
	return nil
}
