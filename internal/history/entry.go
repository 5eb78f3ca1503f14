package history

import (
	"cmp"
	"time"

	"github.com/sqlgate/sqlgate/internal/query"
	"github.com/sqlgate/sqlgate/internal/redact"
	"github.com/sqlgate/sqlgate/internal/registry"
	"github.com/sqlgate/sqlgate/proxy"
)

const maxError, maxCode = 1 << 10, 64

// Notice is what a learner whose sandbox keeps a history is told.
const Notice = "The statements that you run in this sandbox are recorded, and your course's staff can read them."

// An Outcome is how a statement ended.
type Outcome string

// The outcomes.
const (
	OK      Outcome = "ok"
	Failed  Outcome = "error"
	Refused Outcome = "refused"
)

// A Source is the way by which a statement came.
type Source string

// The sources.
const (
	Wire Source = "wire"
	HTTP Source = "http"
)

// An Entry is one statement of a sandbox's history.
type Entry struct {
	Time       time.Time `json:"time" doc:"When it reached the gate."`
	Statement  string    `json:"statement" doc:"Its text, without bound values. It ends in … if it is long, or where a password may follow."`
	Outcome    Outcome   `json:"outcome" enum:"ok,error,refused" doc:"A statement is refused by a rule. One that meets a limit is an error."`
	Error      string    `json:"error,omitempty" doc:"The error's message. Of a server's error after bound values, it is only the kind."`
	ServerCode string    `json:"server_code,omitempty" doc:"The server's own code for the error."`
	Rule       string    `json:"rule,omitempty" doc:"The rule that refused it, or the setting of the limit that it met."`
	DurationMS float64   `json:"duration_ms" doc:"The time until its answer. In a pipeline, that includes the wait for those before it."`
	Source     Source    `json:"source" enum:"wire,http" doc:"Whether it came from a database client, or from the page, the API or a tool."`
	Staff      string    `json:"staff,omitempty" doc:"The name of the staff token that ran it, if one did."`
	Tutor      string    `json:"tutor,omitempty" doc:"The name of the tutor token that ran it, if one did."`
}

func entryOf(s registry.Statement) Entry {
	return Entry{
		Time: time.Unix(0, s.At).UTC(), Statement: s.Text, Outcome: Outcome(s.Outcome), Error: s.Error, ServerCode: s.Code, Rule: s.Rule,
		DurationMS: float64(time.Duration(s.Took).Microseconds()) / 1000, Source: Source(s.Source), Staff: s.Staff, Tutor: s.Tutor,
	}
}

// stored is the one place where a statement loses its passwords, and its error its bound values.
func (w *waiting) stored(raw []byte) registry.Statement {
	text := string(raw)
	if w.decode != nil {
		text = w.decode(raw)
	}
	text, whole := redact.Statement(text, proxy.MaxRecorded, w.partial)
	s := registry.Statement{At: w.began, Took: w.took, Text: text, Outcome: string(OK), Source: string(Wire), Staff: w.source.Staff, Tutor: w.source.Agent}
	if w.source.Linked {
		s.Source = string(HTTP)
	}
	e := w.err
	if e == nil {
		return s
	}
	s.Outcome, s.Code, s.Rule = string(Failed), e.ServerCode, e.Rule
	if e.Code == query.Blocked {
		s.Outcome = string(Refused)
	}
	// The gate's own sentences quote no values.
	mayQuote := e.Code == query.Database || e.Code == query.Syntax
	switch {
	case mayQuote && w.bound:
		s.Error = cmp.Or(errorClasses[e.Class], "The statement failed") + " (" + e.ServerCode + "). The message is left out, since it could show a bound value."
	case mayQuote && !whole:
		s.Error = redact.Unquoted(e.Message, maxError)
	default:
		s.Error = redact.Message(e.Message, maxError)
	}
	return s
}

// errorClasses explains the classes of SQLSTATE that learners meet.
var errorClasses = map[string]string{
	"21": "There were too many rows or columns",
	"22": "A value was not valid for its type",
	"23": "A constraint was violated",
	"25": "The transaction's state did not allow it",
	"40": "The transaction was rolled back",
	"42": "A name, a type or a right was wrong",
}
