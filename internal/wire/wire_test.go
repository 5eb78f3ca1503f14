package wire_test

import (
	"bytes"
	"errors"
	"io"
	"net"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/sqlgate/sqlgate/internal/wire"
)

func pattern(n int) []byte {
	data := make([]byte, n)
	for i := range data {
		data[i] = byte(i ^ i>>8)
	}
	return data
}

func socketPair(t *testing.T) (a, b net.Conn) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if a, err = net.Dial("tcp", listener.Addr().String()); err != nil {
		t.Fatal(err)
	}
	if b, err = listener.Accept(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = a.Close(), b.Close() })
	return a, b
}

// However the bytes arrive and are asked for, they come out whole and in order.
func TestRelayKeepsEveryByte(t *testing.T) {
	data := pattern(5 * wire.BufferSize)
	sources := map[string]func() io.Reader{
		"stream": func() io.Reader { return iotest.HalfReader(bytes.NewReader(data)) },
		"socket": func() io.Reader {
			from, to := socketPair(t)
			go func() {
				defer from.Close()
				_, _ = io.CopyBuffer(struct{ io.Writer }{from}, struct{ io.Reader }{bytes.NewReader(data)}, make([]byte, 7001))
			}()
			return to
		},
	}
	for name, source := range sources {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			var got bytes.Buffer
			in, out := wire.NewReader(source()), wire.NewWriter(&got)
			in.Feeds(out)
			for left := len(data); left > 0; {
				n := min(left, rapid.OneOf(rapid.IntRange(1, 100), rapid.IntRange(1, 2*wire.BufferSize), rapid.Just(wire.BufferSize)).Draw(t, "n"))
				left -= n
				if rapid.Bool().Draw(t, "rest") {
					in.Rest()
				}
				if n > wire.BufferSize || rapid.Bool().Draw(t, "stream") {
					if err := in.CopyTo(out, n); err != nil {
						t.Fatal(err)
					}
					continue
				}
				message, err := in.Next(n)
				if err != nil {
					t.Fatal(err)
				}
				out.Put(message)
			}
			// The read that finds the end flushes first.
			if _, err := in.Peek(1); !errors.Is(err, io.EOF) {
				t.Fatalf("at the end: %v", err)
			}
			if !bytes.Equal(got.Bytes(), data) {
				t.Fatalf("%d bytes came out, and differ from the %d that went in", got.Len(), len(data))
			}
		}))
	}
}

func TestPeekRefusesWhatCannotFit(t *testing.T) {
	for _, n := range []int{-1, wire.BufferSize + 1} {
		if _, err := wire.NewReader(bytes.NewReader(nil)).Peek(n); !errors.Is(err, wire.ErrTooLong) {
			t.Errorf("Peek(%d): %v", n, err)
		}
	}
}

type countingWriter struct{ writes int }

func (c *countingWriter) Write(p []byte) (int, error) {
	c.writes++
	return len(p), nil
}

func TestABatchLeavesInOneWrite(t *testing.T) {
	var sink countingWriter
	in, out := wire.NewReader(bytes.NewReader(pattern(160))), wire.NewWriter(&sink)
	in.Feeds(out)
	for in.CopyTo(out, 10) == nil {
		continue
	}
	if sink.writes != 1 {
		t.Errorf("%d writes", sink.writes)
	}
}

func TestAWriteErrorSticks(t *testing.T) {
	a, _ := socketPair(t)
	out := wire.NewWriter(a)
	_ = a.Close()
	out.Put(pattern(wire.BufferSize))
	out.Put([]byte("more"))
	if err := out.Flush(); !errors.Is(err, net.ErrClosed) {
		t.Errorf("Flush: %v", err)
	}
}
