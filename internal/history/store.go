// Package history keeps the latest statements of each sandbox that is in a course, and counts every
// learner's refusals. Both wait in bounded memory, and are saved to the registry in the background.
package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/sqlgate/sqlgate/config"
	"github.com/sqlgate/sqlgate/internal/registry"
	"github.com/sqlgate/sqlgate/internal/sandbox"
)

const (
	flushPause = time.Second
	// One transaction saves about this much, so that the registry's other writers get their turns.
	rowsPerWrite, bytesPerWrite = 128, 1 << 20
)

// Options are what a Store is built from.
type Options struct {
	Config   func() *config.Config
	Registry *registry.Registry
	Log      *slog.Logger
}

// A Store is a proxy.Recorder. It is safe for concurrent use, and any number of them can share a registry.
type Store struct {
	Options
	// share is the memory, in bytes, for each buffer.
	share atomic.Int64

	// mu is taken before a buffer's, and is never held while the registry is called.
	mu       sync.Mutex
	buffers  map[string]*buffer // by sandbox id
	refusals map[refusalKey]*registry.NewRefusals

	// saving is held while the registry is written to. It guards what has been taken and is not yet known to be saved.
	saving          *semaphore.Weighted
	unsavedParts    []registry.HistoryPart
	unsavedRefusals []registry.NewRefusals
}

// New returns a Store, which needs Run while the gate serves and Flush after that.
func New(options Options) *Store {
	s := &Store{Options: options, buffers: map[string]*buffer{}, refusals: map[refusalKey]*registry.NewRefusals{}, saving: semaphore.NewWeighted(1)}
	s.share.Store(shareOf(0))
	return s
}

// Keeps reports whether a sandbox's statements are recorded.
func (s *Store) Keeps(sb sandbox.Sandbox) bool { return sb.Course != "" && s.limit(sb.Profile) > 0 }

func (s *Store) limit(profile string) int { return s.Config().Profile(profile).Limits.MaxHistory }

// Run saves once a second until ctx ends.
// A crash therefore loses the last second or two.
func (s *Store) Run(ctx context.Context) {
	ticker := time.NewTicker(flushPause)
	defer ticker.Stop()
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		err := s.Flush(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			s.Log.Warn("history waits in memory until it can be saved", "error", err)
		}
		failing = err != nil
	}
}

// Flush saves all that has been recorded so far.
func (s *Store) Flush(ctx context.Context) error {
	if err := errors.Join(s.save(ctx, s.takeRefusals), s.save(ctx, s.takeBuffers)); err != nil {
		return fmt.Errorf("cannot save statement history: %w", err)
	}
	return nil
}

// save writes what take adds to the unsaved. It takes nothing while an earlier write is outstanding, which bounds memory.
func (s *Store) save(ctx context.Context, take func()) error {
	if err := s.saving.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.saving.Release(1)
	if err := s.writeUnsaved(ctx); err != nil {
		return err
	}
	take()
	return s.writeUnsaved(ctx)
}

func (s *Store) writeUnsaved(ctx context.Context) error {
	for len(s.unsavedRefusals) > 0 {
		n := min(len(s.unsavedRefusals), rowsPerWrite)
		if err := s.Registry.AddRefusals(ctx, s.unsavedRefusals[:n]); err != nil {
			return err
		}
		s.unsavedRefusals = s.unsavedRefusals[n:]
	}
	for len(s.unsavedParts) > 0 {
		n := 0
		for size := 0; n < min(len(s.unsavedParts), rowsPerWrite) && size < bytesPerWrite; n++ {
			size += sizeOf(s.unsavedParts[n])
		}
		if err := s.Registry.AddHistory(ctx, s.unsavedParts[:n]); err != nil {
			return err
		}
		s.unsavedParts = s.unsavedParts[n:]
	}
	s.unsavedParts, s.unsavedRefusals = nil, nil
	return nil
}

func sizeOf(part registry.HistoryPart) (size int) {
	for _, statement := range part.Statements {
		size += entrySize + len(statement.Text) + len(statement.Error)
	}
	return size
}

func (s *Store) takeBuffers() {
	s.mu.Lock()
	ids := slices.Collect(maps.Keys(s.buffers))
	s.mu.Unlock()
	for _, id := range ids {
		s.takeBuffer(id)
	}
	// Small parts go first, so that a flood does not hold up its neighbours' entries.
	slices.SortFunc(s.unsavedParts, func(a, b registry.HistoryPart) int { return len(a.Statements) - len(b.Statements) })
}

func (s *Store) takeBuffer(sandboxID string) {
	s.mu.Lock()
	b := s.buffers[sandboxID]
	delete(s.buffers, sandboxID)
	s.mu.Unlock()
	if b == nil {
		return
	}
	if part := b.take(s.share.Load()); len(part.Statements) > 0 {
		s.unsavedParts = append(s.unsavedParts, part)
	}
}

// Entries returns a sandbox's latest statements, newest first: at most limit, or with 0 all that are kept.
// Those that another gate ran in the last second or two may be missing.
func (s *Store) Entries(ctx context.Context, sandboxID string, limit int) ([]Entry, error) {
	if err := s.save(ctx, func() { s.takeBuffer(sandboxID) }); err != nil {
		return nil, err
	}
	statements, err := s.Registry.History(ctx, sandboxID)
	if err != nil {
		return nil, err
	}
	// The commands of one batch have the same time.
	slices.SortStableFunc(statements, func(a, b registry.Statement) int { return cmp.Compare(a.At, b.At) })
	slices.Reverse(statements)
	entries := make([]Entry, min(len(statements), cmp.Or(limit, len(statements))))
	for i := range entries {
		entries[i] = entryOf(statements[i])
	}
	return entries, nil
}
