package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"golang.org/x/sync/semaphore"
)

const (
	concurrentLoads = 2
	// patience is how long a request waits for room before it is told that the gate is busy.
	patience = 15 * time.Second

	// smallBody is free of bodyBudget, so that large requests cannot hold up ordinary ones.
	smallBody = 64 << 10
	// bodyBudget is for all larger bodies together. Decoding holds about four copies of each.
	bodyBudget    = 32 << 20
	maxJSONTokens = 1000
	// An assignment is read again for each submission, which a limit on its size keeps cheap.
	maxNestedBody, maxNestedTokens = 1 << 20, 50_000
	// nestedJSON is the label by which a nested body finds its decoder.
	nestedJSON = "application/x-nested-json"
	// bodyTime is the time to send a JSON body, to take an answer, and between an upload's reads.
	bodyTime = 30 * time.Second
)

// A bodyKind says what a route's body may hold.
type bodyKind uint8

const (
	fields bodyKind = iota // a few short values, or nothing
	texts                  // statements or a file's content
	nested                 // an assignment
	roster                 // a class list, as a file
	upload                 // a stream that the handler bounds
)

// acquire waits a while for n of a semaphore.
func acquire(ctx context.Context, room *semaphore.Weighted, n int64, what string) (release func(), err error) {
	if !room.TryAcquire(n) {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		if room.Acquire(ctx, n) != nil {
			return nil, huma.Error503ServiceUnavailable("the gate is busy with other " + what + "; try again in a moment")
		}
	}
	return func() { room.Release(n) }, nil
}

// admitBody bounds a body that is read whole, and reserves its memory.
func (s *server) admitBody(w http.ResponseWriter, r *http.Request, kind bodyKind) (release func(), err error) {
	if kind == upload {
		return func() {}, nil
	}
	// curl -d calls everything a form. No cookie is ever a credential here, so the label protects nothing.
	r.Header.Set("Content-Type", "application/json")
	limit := int64(smallBody)
	if kind == nested {
		r.Header.Set("Content-Type", nestedJSON)
		limit = maxNestedBody
	}
	if kind == roster {
		limit = MaxRoster
	}
	if kind == texts {
		longest := s.Config().MaxWorkspace
		for _, profile := range s.Config().Profiles {
			longest = max(longest, profile.Limits.MaxStatement)
		}
		limit += 2 * longest // Escapes double quotes and line ends.
	}
	if r.ContentLength > limit {
		return nil, errTooLarge(limit)
	}
	r.Body = http.MaxBytesReader(w, r.Body, limit)
	size := r.ContentLength
	if size < 0 {
		size = limit
	}
	if size <= smallBody {
		return func() {}, nil
	}
	return acquire(r.Context(), s.bodies, min(size, bodyBudget), "large requests")
}

func errTooLarge(limit int64) error {
	return huma.NewError(http.StatusRequestEntityTooLarge, fmt.Sprintf("the request's body is larger than the limit of %d bytes", limit))
}

// decode is json.Unmarshal, but it refuses what that would alter without a word, or
// would blow up into many times the body's size.
func decode(body []byte, into any, maxTokens int) error {
	if !utf8.Valid(body) {
		return errors.New("the body is not UTF-8")
	}
	body = bytes.TrimPrefix(body, []byte("\ufeff"))
	tokens := json.NewDecoder(bytes.NewReader(body))
	tokens.UseNumber()
	for range maxTokens {
		if _, err := tokens.Token(); err != nil {
			return json.Unmarshal(body, into)
		}
	}
	return fmt.Errorf("the body has more than %d JSON tokens", maxTokens)
}

// limitWriting keeps a client that never reads its answer from holding it in memory.
func limitWriting(ctx huma.Context, _ string, answer any) (any, error) {
	_, w := humago.Unwrap(ctx)
	startWriting(w)
	return answer, nil
}

func startWriting(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(bodyTime)) // It fails only on a closed connection.
}
