package api

import (
	"encoding/json"
	"net/http"
	"sync"
	"time"
)

const (
	jsonLines     = "application/jsonl"
	progressPause = 200 * time.Millisecond
)

// A lineStream answers in JSON Lines while long work runs. A write that fails cancels the request, and so the work.
type lineStream[T LoadEvent | EnrolmentLine] struct {
	w http.ResponseWriter

	mu   sync.Mutex
	sent time.Time
}

func (l *lineStream[T]) lastSent() time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.sent
}

func (l *lineStream[T]) begun() bool { return !l.lastSent().IsZero() }

// progress is send for a line that may be left out.
func (l *lineStream[T]) progress(line T) {
	if time.Since(l.lastSent()) >= progressPause {
		l.send(line)
	}
}

func (l *lineStream[T]) send(line T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sent = time.Now()
	writeLine(l.w, jsonLines, line)
}

// writeLine ignores errors: a client that has gone needs no answer.
func writeLine[T Dataset | LoadEvent | EnrolmentLine](w http.ResponseWriter, contentType string, value T) {
	w.Header().Set("Content-Type", contentType)
	connection := http.NewResponseController(w)
	_ = connection.SetWriteDeadline(time.Now().Add(bodyTime))
	_ = json.NewEncoder(w).Encode(value)
	_ = connection.Flush()
}
