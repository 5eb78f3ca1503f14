package python

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/sqlgate/sqlgate/internal/query"
)

var smallBounds = bounds{Output: 8, Query: 8, Result: 16}

type frame struct {
	kind    frameKind
	payload string
}

func stream(frames ...frame) []byte {
	var out bytes.Buffer
	for _, f := range frames {
		_ = writeFrame(&out, f.kind, f.payload) // A buffer takes all.
	}
	return out.Bytes()
}

// hear has the gate read what a child sent, and fails if that took it past a bound. A query "bad" is refused.
func hear(t rapid.TB, sent []byte) (Outcome, error) {
	p := &process{in: gob.NewEncoder(io.Discard), out: bytes.NewReader(sent)}
	refused := false
	o, err := p.converse(request{Bounds: smallBounds}, func(text string) (query.Statement, *query.Error) {
		if refused || len(text) > smallBounds.Query+1 {
			t.Fatalf("ran %q", text)
		}
		refused = text == "bad"
		if refused {
			return query.Statement{}, &query.Error{Code: query.Blocked, Rule: "rule", Message: "refused"}
		}
		return query.Statement{}, nil
	})
	switch {
	case len(o.Output) > smallBounds.Output, !utf8.ValidString(o.Output):
		t.Fatalf("the output is %q", o.Output)
	case o.Result != nil && (len(o.Result) > smallBounds.Result || !json.Valid(o.Result) || !utf8.Valid(o.Result)):
		t.Fatalf("the result is %q", o.Result)
	case err == nil && refused != (o.Err != nil && (o.Err.Code == query.Blocked || o.Err.Rule != "")):
		t.Fatalf("the error is %+v, and whether a query was refused is %t", o.Err, refused)
	}
	return o, err
}

func TestAChildThatBreaksTheProtocolIsNotBelieved(t *testing.T) {
	for name, sent := range map[string][]byte{
		"a length of 4 GB":        {byte(resultFrame), 255, 255, 255, 255},
		"an unknown kind":         stream(frame{9, ""}),
		"a Go trace":              []byte("fatal error: out of memory"),
		"output without end":      stream(frame{outputFrame, "123456789"}, frame{outputFrame, "1"}),
		"a result that's no JSON": stream(frame{resultFrame, "1} "}),
		"a refusal of its own":    stream(frame{failureFrame, `{"Code": "blocked"}`}),
		"success after a refusal": stream(frame{queryFrame, "bad"}, frame{resultFrame, "1"}),
	} {
		if _, err := hear(t, sent); !errors.Is(err, errBadFrame) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestFramesStayWithinBounds(t *testing.T) {
	payloads := rapid.OneOf(rapid.SampledFrom([]string{"", "bad", "[1]", "\"\xff\"", "ééééé", `{"Code":"runtime","Line":2}`}), rapid.String())
	frames := rapid.Custom(func(t *rapid.T) frame {
		return frame{frameKind(rapid.ByteMax(6).Draw(t, "kind")), payloads.Draw(t, "payload")}
	})
	rapid.Check(t, func(t *rapid.T) {
		printed := rapid.StringMatching(`[a-z]{0,9}`).Draw(t, "printed")
		o, _ := hear(t, append(stream(frame{outputFrame, printed}), stream(rapid.SliceOf(frames).Draw(t, "frames")...)...))
		if !strings.HasPrefix(o.Output, printed[:min(len(printed), smallBounds.Output)]) || len(printed) > smallBounds.Output && !o.Truncated {
			t.Fatalf("%q came back as %+v", printed, o)
		}
	})
}

func FuzzFrames(f *testing.F) {
	f.Add(stream(frame{outputFrame, "é"}, frame{queryFrame, "good"}, frame{resultFrame, `["a"]`}))
	f.Add(stream(frame{queryFrame, "bad"}, frame{failureFrame, `{"Code":"runtime","Line":2}`}))
	f.Fuzz(func(t *testing.T, sent []byte) { _, _ = hear(t, sent) }) // Most are refused; hear judges the rest.
}
