package python

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/sqlgate/sqlgate/internal/query"
)

// The gate sends its child a gob stream: a request for each run, and an answer for each query.
// The gob decoder is not made for hostile input, so the child sends frames: a kind, a length of four bytes, and a payload.

// A request starts a run.
type request struct {
	Code string
	// Keep is set in a session. Otherwise the run's variables end with it.
	Keep   bool
	Bounds bounds
}

// bounds are in bytes. The child cuts its output and each query one byte past theirs, so that the gate sees the excess.
type bounds struct{ Output, Query, Result int }

// An answer is a query's. Why one failed is the gate's to tell.
type answer struct {
	Statement query.Statement
	Failed    bool
}

type frameKind byte

const (
	readyFrame   frameKind = iota + 1 // the child has confined itself
	outputFrame                       // printed text
	queryFrame                        // a text to run
	resultFrame                       // the run's end, with JSON or nothing
	failureFrame                      // the run's end, with an interpreter.Failure as JSON
)

// maxFailure holds the longest message with every character escaped.
const maxFailure = 16 << 10

var errBadFrame = errors.New("the Python process broke its protocol")

func writeFrame(w io.Writer, kind frameKind, payload string) error {
	header := binary.BigEndian.AppendUint32([]byte{byte(kind)}, uint32(len(payload))) //nolint:gosec // The bounds are far smaller.
	_, err := w.Write(append(header, payload...))
	return err
}

// readFrame refuses a frame that is too long for its kind before it allocates anything.
func readFrame(r io.Reader, b bounds) (frameKind, []byte, error) {
	var header [5]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return 0, nil, err
	}
	kind, size := frameKind(header[0]), int64(binary.BigEndian.Uint32(header[1:]))
	limits := [...]int{-1, readyFrame: 0, outputFrame: b.Output + 1, queryFrame: b.Query + 1, resultFrame: b.Result, failureFrame: maxFailure}
	if int(kind) >= len(limits) || size > int64(limits[kind]) {
		return 0, nil, errBadFrame
	}
	payload := make([]byte, size)
	_, err := io.ReadFull(r, payload)
	return kind, payload, err
}
