package dataset

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// maxJSONDepth is MongoDB's own limit on nesting.
const maxJSONDepth = 100

// jsonScanner cuts a text into JSON values, which encoding/json then checks.
// A json.Decoder would know no lines, and would buffer a value of any size.
type jsonScanner struct {
	r *bufio.Reader
	jsonPosition
}

type jsonPosition struct {
	offset int64
	line   int
}

func newJSONScanner(r io.Reader) *jsonScanner {
	return &jsonScanner{bufio.NewReader(r), jsonPosition{line: 1}}
}

func (s *jsonScanner) skipTo(p jsonPosition) error {
	_, err := s.r.Discard(int(p.offset - s.offset))
	s.jsonPosition = p
	return err
}

func (s *jsonScanner) readByte() (byte, error) {
	b, err := s.r.ReadByte()
	if err == nil {
		s.offset++
	}
	if b == '\n' {
		s.line++
	}
	return b, err
}

// peek returns the next byte after any white space, or io.EOF.
func (s *jsonScanner) peek() (byte, error) {
	for {
		next, err := s.r.Peek(1)
		if err != nil {
			return 0, err
		}
		if b := next[0]; b != ' ' && b != '\t' && b != '\r' && b != '\n' {
			return b, nil
		}
		_, _ = s.readByte() // it is buffered
	}
}

// take consumes the next byte if it is want.
func (s *jsonScanner) take(want byte) bool {
	if b, err := s.peek(); err != nil || b != want {
		return false
	}
	_, _ = s.readByte() // it is buffered
	return true
}

func (s *jsonScanner) expected(what string) error {
	_, err := s.peek()
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	found := "the end of the file"
	if ahead, _ := s.r.Peek(20); len(ahead) > 0 {
		line, _, _ := bytes.Cut(ahead, []byte("\n"))
		found = fmt.Sprintf("%q", bytes.ToValidUTF8(bytes.TrimSpace(line), nil))
	}
	return &Error{Line: s.line, Err: fmt.Errorf("expected %s, found %s", what, found)}
}

// value reads the object or string that starts with the byte open.
func (s *jsonScanner) value(open byte, what string) (Document, error) {
	if b, err := s.peek(); err != nil || b != open {
		return Document{}, s.expected(what)
	}
	doc := Document{Line: s.line}
	var depth int
	var inString, escaped bool
	for len(doc.JSON) == 0 || inString || depth > 0 {
		b, err := s.readByte()
		switch {
		case errors.Is(err, io.EOF):
			return doc, doc.check()
		case err != nil:
			return doc, err
		case len(doc.JSON) == maxRecordBytes:
			return doc, doc.past(fmt.Errorf("the document is longer than %d MiB", maxRecordBytes>>20))
		}
		doc.JSON = append(doc.JSON, b)
		switch {
		case escaped:
			escaped = false
		case b == '"':
			inString = !inString
		case inString:
			escaped = b == '\\'
		case b == '{' || b == '[':
			if depth++; depth > maxJSONDepth {
				return doc, doc.past(fmt.Errorf("the document is nested more than %d deep", maxJSONDepth))
			}
		case b == '}' || b == ']':
			depth--
		}
	}
	return doc, doc.check()
}

// past reports a limit, unless a mistake made the document seem to run on.
func (d Document) past(limit error) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](d.check()); ok && syntax.Offset < int64(len(d.JSON)) {
		return d.check()
	}
	return &Error{Line: d.Line, Err: limit}
}

func (d Document) check() error {
	if json.Valid(d.JSON) {
		return nil
	}
	err := json.Unmarshal(d.JSON, new(json.RawMessage))
	line := d.Line
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		at := max(syntax.Offset-1, 0)
		line += bytes.Count(d.JSON[:at], []byte("\n"))
		// Many files are one long line, whose number says nothing.
		if rest, _, _ := bytes.Cut(d.JSON[at:], []byte("\n")); len(rest) > 1 {
			err = fmt.Errorf("%w, at %.30q", err, bytes.TrimSpace(rest))
		}
	}
	return &Error{Line: line, Err: fmt.Errorf("this is not JSON: %w", err)}
}

const aDocument = "a document in { }"

// array visits the documents of an array whose [ has been taken. It reports
// whether it came to the end.
func (s *jsonScanner) array(visit func(Document) bool) (bool, error) {
	for !s.take(']') {
		doc, err := s.value('{', aDocument)
		if err != nil || !visit(doc) {
			return false, err
		}
		if b, _ := s.peek(); b != ']' && !s.take(',') {
			return false, s.expected("a comma or ]")
		}
	}
	return true, nil
}

// stream visits documents that follow each other, on their own or in arrays.
func (s *jsonScanner) stream(visit func(Document) bool) error {
	for {
		if _, err := s.peek(); errors.Is(err, io.EOF) {
			return nil
		}
		if s.take('[') {
			if whole, err := s.array(visit); !whole {
				return err
			}
			continue
		}
		doc, err := s.value('{', aDocument)
		if err != nil || !visit(doc) {
			return err
		}
		s.take(',')
	}
}
