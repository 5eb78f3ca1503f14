package proxy

import (
	"bytes"
	"time"

	"github.com/sqlgate/sqlgate/internal/query"
	"github.com/sqlgate/sqlgate/internal/sandbox"
)

// MaxRecorded is how many bytes of a statement's text are recorded.
const MaxRecorded = 4 << 10

// A Recorder is told what clients ran and what they were refused. It is never told of the
// gate's own statements. Its methods, and its transcripts', must not wait.
type Recorder interface {
	// Transcript returns where a client's statements go, or nil if the sandbox's are not recorded.
	Transcript(sb sandbox.Sandbox, from Source) Transcript
	// Refused is told of each refusal of a sandbox's own user, with what the audit log has of the statement.
	Refused(sb sandbox.Sandbox, rule, excerpt string)
}

// A Source is where statements come from.
type Source struct {
	// Linked is set for a Link, and not for the wire.
	Linked bool
	// Staff names who sends them, unless the sandbox's own user does.
	Staff string
	// Agent names a program that sends them for that user.
	Agent string
}

// A Transcript takes one client's statements, from one goroutine at a time.
type Transcript interface {
	// Record takes a statement that has ended. It copies what it keeps of the text.
	Record(Statement)
}

// A Statement is what a client asked for, and how that ended.
type Statement struct {
	// Text has at most MaxRecorded bytes, and Partial says that there were more.
	Text    []byte
	Partial bool
	// Bound is set if it ran with values that were sent apart from its text. Err may quote them.
	Bound bool
	// Decode makes Text readable, unless it is nil. It is called later, and only for the statements that are kept.
	Decode       func([]byte) string
	Began, Ended time.Time
	// Err is nil on success.
	Err *query.Error
}

// NewStatement returns a statement that begins now, with its own copy of the start of text.
func NewStatement(text []byte) Statement {
	return Statement{Text: bytes.Clone(text[:min(len(text), MaxRecorded)]), Partial: len(text) > MaxRecorded, Began: time.Now()}
}

// End returns the statement as it is once it has ended, now, with err or nil.
func (s Statement) End(err *query.Error) Statement {
	s.Ended, s.Err = time.Now(), err
	return s
}

// Unanswered returns the error of a statement that was still running when its session ended.
func (s *Session) Unanswered() *query.Error {
	if why := s.Stopped(); why != nil {
		return why.QueryError()
	}
	return &query.Error{Code: query.Cancelled, Message: "The connection ended before the statement's answer came."}
}

// Transcript returns where the statements of the link's current request go, or nil. The link's
// client records them, since it alone knows what was typed and which statements are its own.
func (l *Link) Transcript() Transcript {
	if l.gate.Recorder == nil || l.background {
		return nil
	}
	return l.gate.Recorder.Transcript(l.Sandbox, Source{Linked: true, Staff: l.staffName(), Agent: l.agentName()})
}
