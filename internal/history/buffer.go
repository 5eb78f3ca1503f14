package history

import (
	"math/bits"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sqlgate/sqlgate/internal/query"
	"github.com/sqlgate/sqlgate/internal/registry"
	"github.com/sqlgate/sqlgate/internal/sandbox"
	"github.com/sqlgate/sqlgate/proxy"
)

const (
	// budget is for all that is kept of the statements that wait. The sandboxes that have any share it equally.
	budget = 32 << 20
	// leastSharers keeps a few sandboxes from taking the whole budget.
	leastSharers = 8
	// entrySize and errorSize are about what a waiting statement and its error take, besides their texts.
	entrySize, errorSize = 64, 160
)

// shareOf changes only when the number of buffers doubles, so they seldom all have to be trimmed.
func shareOf(buffers int) int64 { return budget >> bits.Len(uint(max(buffers, leastSharers)-1)) }

// A waiting statement is as the proxy gave it. Most of a flood is never saved, so nothing is decoded or redacted yet.
type waiting struct {
	began, took    int64
	length         int32 // of its text
	partial, bound bool
	decode         func([]byte) string
	err            *query.Error
	source         *proxy.Source
}

func (w *waiting) size() int64 {
	size := entrySize + int64(w.length)
	if w.err != nil {
		size += errorSize + int64(len(w.err.Message))
	}
	return size
}

// A buffer holds one sandbox's statements from one save to the next. It grows to twice what
// is kept before it drops the oldest, so that a statement costs two appends and no allocation.
type buffer struct {
	sandbox *sandbox.Sandbox
	limit   int

	mu      sync.Mutex
	taken   bool
	entries []waiting
	texts   []byte // end to end
	size    int64
}

// add reports false if the buffer has been taken.
func (b *buffer) add(w waiting, text []byte, share int64) bool {
	b.mu.Lock()
	if b.taken {
		b.mu.Unlock()
		return false
	}
	b.entries, b.texts = append(b.entries, w), append(b.texts, text...)
	b.size += w.size()
	if len(b.entries)/2 >= b.limit || b.size > 2*share {
		b.trim(share)
	}
	b.mu.Unlock()
	return true
}

// trim drops the oldest statements past the limit or the share. The share never costs the newest. b.mu is held.
func (b *buffer) trim(share int64) {
	dropped, length := 0, 0
	for left := len(b.entries); left > b.limit || b.size > share && left > 1; left-- {
		w := &b.entries[dropped]
		b.size -= w.size()
		length += int(w.length)
		dropped++
	}
	b.entries, b.texts = slices.Delete(b.entries, 0, dropped), b.texts[:copy(b.texts, b.texts[length:])]
}

// shrink is trim that also gives the memory back.
func (b *buffer) shrink(share int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.taken && int64(cap(b.texts)+entrySize*cap(b.entries)) > share {
		b.trim(share)
		b.entries, b.texts = slices.Clone(b.entries), slices.Clone(b.texts)
	}
}

// take ends the buffer's use, and returns its statements as they are stored.
func (b *buffer) take(share int64) registry.HistoryPart {
	b.mu.Lock()
	b.trim(share)
	entries, texts := b.entries, b.texts
	b.taken, b.entries, b.texts = true, nil, nil
	b.mu.Unlock()

	sb := b.sandbox
	part := registry.HistoryPart{Sandbox: sb.ID, Course: sb.Course, Learner: sb.Learner, TakenAt: time.Now().UnixNano(), Keep: b.limit}
	for _, w := range entries {
		part.Statements = append(part.Statements, w.stored(texts[:w.length]))
		texts = texts[w.length:]
	}
	return part
}

func (s *Store) bufferOf(sb *sandbox.Sandbox) *buffer {
	s.mu.Lock()
	defer s.mu.Unlock()
	if b := s.buffers[sb.ID]; b != nil {
		return b
	}
	b := &buffer{sandbox: sb, limit: s.limit(sb.Profile)}
	s.buffers[sb.ID] = b
	share := shareOf(len(s.buffers))
	if before := s.share.Swap(share); share < before {
		for _, other := range s.buffers {
			other.shrink(share)
		}
	}
	return b
}

type transcript struct {
	store   *Store
	sandbox sandbox.Sandbox
	source  *proxy.Source
	// buffer is the last that was used.
	buffer *buffer
}

// Transcript implements proxy.Recorder.
// A connection that was opened while history was off is never recorded.
func (s *Store) Transcript(sb sandbox.Sandbox, from proxy.Source) proxy.Transcript {
	if !s.Keeps(sb) {
		return nil
	}
	return &transcript{store: s, sandbox: sb, source: &from}
}

func (t *transcript) Record(s proxy.Statement) {
	w := waiting{
		began: s.Began.UnixNano(), took: int64(max(0, s.Ended.Sub(s.Began))), length: int32(len(s.Text)),
		partial: s.Partial, bound: s.Bound, decode: s.Decode, source: t.source,
	}
	if e := s.Err; e != nil {
		// The byte past the limit shows that there were more.
		w.err = &query.Error{Code: e.Code, Rule: e.Rule, ServerCode: start(e.ServerCode, maxCode), Class: start(e.Class, maxCode), Message: start(e.Message, maxError+1)}
	}
	for t.buffer == nil || !t.buffer.add(w, s.Text, t.store.share.Load()) {
		t.buffer = t.store.bufferOf(&t.sandbox)
	}
}

// start returns a copy, which does not keep a long text alive.
func start(text string, limit int) string { return strings.Clone(text[:min(len(text), limit)]) }
