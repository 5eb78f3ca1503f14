// Package audit writes the audit log: one JSON line for each refusal, limit hit,
// failed login and life-cycle step.
package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/sqlgate/sqlgate/internal/redact"
)

// The events that statements and logins cause. Life-cycle steps name their own,
// such as "sandbox.created".
const (
	Refused     = "refused"
	Noted       = "noted" // what a log-only profile let through
	LimitHit    = "limit"
	LoginFailed = "login_failed"
	// StaffRequest is a call of the API with a staff token.
	StaffRequest = "staff.request"
	// Dropped counts the entries that were lost while the log could not keep up.
	Dropped = "audit.dropped"
)

const (
	maxExcerpt = 200
	maxRecent  = 500
	// maxQueued bounds the entries that wait for a disk that has stalled.
	maxQueued = 20_000
)

// An Entry is one line of the log.
type Entry struct {
	Time    time.Time `json:"time"`
	Event   string    `json:"event"`
	Engine  string    `json:"engine,omitempty"`
	Sandbox string    `json:"sandbox,omitempty"`
	Learner string    `json:"learner,omitempty"`
	Course  string    `json:"course,omitempty"`
	// Staff is the name of the token that acted, unless the learner did.
	Staff string `json:"staff,omitempty"`
	// Agent is the name of the token with which a program acted for the learner.
	Agent string `json:"tutor,omitempty"`
	// StaffToken is the id of that token, and Token the id of one that it issued, replaced or withdrew.
	StaffToken string `json:"staff_token,omitempty"`
	Token      string `json:"token,omitempty"`
	// Action is the id of the API's operation that staff called, and Status that of its answer.
	Action  string `json:"action,omitempty"`
	Status  int    `json:"status,omitempty"`
	Dataset string `json:"dataset,omitempty"`
	Client  string `json:"client,omitempty"`
	// Rule is a rule's id, or the setting that holds a limit.
	Rule string `json:"rule,omitempty"`
	// Excerpt is the learner's own text. Record shortens it and cuts passwords out.
	Excerpt string `json:"excerpt,omitempty"`
	Count   int    `json:"count,omitempty"`
}

// ByLearner reports whether nobody acted in the learner's place.
func (e Entry) ByLearner() bool { return e.Staff == "" && e.Agent == "" }

// A Log is safe for concurrent use. It writes in the background, because those who
// record entries also enforce limits, which must hold while a disk stalls.
type Log struct {
	log *slog.Logger
	// out and failing belong to the writer.
	out     *json.Encoder
	failing bool

	mu     sync.Mutex
	recent []Entry
	queue  []Entry
	// dropped counts the entries that found the queue full, and reported those of them that the log tells of.
	dropped, reported int
	// written is nil unless the writer runs. It is closed when the queue is empty.
	written chan struct{}
}

// New returns a Log that writes to out and reports failures to do so on log.
func New(out io.Writer, log *slog.Logger) *Log {
	return &Log{log: log, out: json.NewEncoder(out)}
}

// Record has an entry written at once, but does not wait for that.
func (l *Log) Record(e Entry) {
	e.Time = time.Now().UTC()
	e.Excerpt = Excerpt([]byte(e.Excerpt))

	l.mu.Lock()
	defer l.mu.Unlock()
	if e.Event == Refused {
		l.recent = append(l.recent[max(0, len(l.recent)+1-maxRecent):], e)
	}
	if len(l.queue) == maxQueued {
		l.dropped++
		return
	}
	l.queue = append(l.queue, e)
	if l.written == nil {
		l.written = make(chan struct{})
		go l.write()
	}
}

func (l *Log) write() {
	for entries := l.take(); entries != nil; entries = l.take() {
		for _, e := range entries {
			if e.Event == Dropped {
				l.log.Error("the audit log could not keep up, and entries were lost", "entries", e.Count)
			}
			err := l.out.Encode(e)
			if err != nil && !l.failing {
				l.log.Error("the audit log cannot be written", "error", err)
			}
			l.failing = err != nil
		}
	}
}

// take empties the queue. If it was empty already, the writer must end.
func (l *Log) take() []Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	entries := l.queue
	if l.dropped > l.reported {
		entries = append(entries, Entry{Time: time.Now().UTC(), Event: Dropped, Count: l.dropped - l.reported})
	}
	l.queue, l.reported = nil, l.dropped
	if entries == nil {
		close(l.written)
		l.written = nil
	}
	return entries
}

// Flush waits until every entry has been written, or ctx ends.
func (l *Log) Flush(ctx context.Context) error {
	l.mu.Lock()
	written := l.written
	l.mu.Unlock()
	if written == nil {
		return nil
	}
	select {
	case <-written:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("the audit log is not written to its end: %w", ctx.Err())
	}
}

// Lost returns how many entries have been dropped.
func (l *Log) Lost() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.dropped
}

// Refusals returns this process's latest refusals, newest first.
func (l *Log) Refusals() []Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	entries := slices.Clone(l.recent)
	slices.Reverse(entries)
	return entries
}

// Excerpt returns the start of text, ending before anything that may be a password.
func Excerpt(text []byte) string {
	excerpt, _ := redact.Statement(string(text[:min(len(text), maxExcerpt)]), maxExcerpt, len(text) > maxExcerpt)
	return excerpt
}
