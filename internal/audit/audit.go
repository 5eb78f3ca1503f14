// Package audit writes the audit log: one JSON line for each refusal, limit hit,
// failed login and life-cycle step.
package audit

import (
	"encoding/json"
	"io"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// The events that statements and logins cause. Life-cycle steps name their own,
// such as "sandbox.created".
const (
	Refused     = "refused"
	Noted       = "noted" // what a log-only profile let through
	LimitHit    = "limit"
	LoginFailed = "login_failed"
)

const (
	maxExcerpt = 200
	maxRecent  = 500
)

// An Entry is one line of the log.
type Entry struct {
	Time    time.Time `json:"time"`
	Event   string    `json:"event"`
	Engine  string    `json:"engine,omitempty"`
	Sandbox string    `json:"sandbox,omitempty"`
	Learner string    `json:"learner,omitempty"`
	Dataset string    `json:"dataset,omitempty"`
	Client  string    `json:"client,omitempty"`
	// Rule is a rule's id, or the setting that holds a limit.
	Rule string `json:"rule,omitempty"`
	// Excerpt is the learner's own text. Record shortens it and cuts passwords out.
	Excerpt string `json:"excerpt,omitempty"`
}

// A Log is safe for concurrent use.
type Log struct {
	log *slog.Logger

	mu      sync.Mutex
	out     *json.Encoder
	failing bool
	recent  []Entry
}

// New returns a Log that writes to out and reports failures to do so on log.
func New(out io.Writer, log *slog.Logger) *Log {
	return &Log{log: log, out: json.NewEncoder(out)}
}

// Record writes an entry.
func (l *Log) Record(e Entry) {
	e.Time = time.Now().UTC()
	e.Excerpt = Excerpt([]byte(e.Excerpt))

	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.out.Encode(e)
	if err != nil && !l.failing {
		l.log.Error("the audit log cannot be written", "error", err)
	}
	l.failing = err != nil
	if e.Event == Refused {
		l.recent = append(l.recent[max(0, len(l.recent)+1-maxRecent):], e)
	}
}

// Refusals returns this process's latest refusals, newest first.
func (l *Log) Refusals() []Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	entries := slices.Clone(l.recent)
	slices.Reverse(entries)
	return entries
}

// beforeSecret matches what stands before a password in any engine's language,
// and the start of the gate's own passwords and tokens.
var beforeSecret = regexp.MustCompile(`(?i)pass|pwd|identified|secret|auth2?\b|\bacl\b|://|sg[a-z0-9]{16}-|sgt_`)

// Excerpt returns the start of text, ending before anything that may be a password.
func Excerpt(text []byte) string {
	end := min(len(text), maxExcerpt)
	if at := beforeSecret.FindIndex(text[:end]); at != nil {
		end = at[1]
	}
	excerpt := strings.ToValidUTF8(string(text[:end]), "")
	if end < len(text) {
		excerpt += "…"
	}
	return excerpt
}
