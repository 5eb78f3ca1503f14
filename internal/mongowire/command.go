package mongowire

import (
	"bytes"
	"errors"
	"fmt"
)

// The kinds of section in an OP_MSG.
const (
	BodySection     = 0
	SequenceSection = 1
)

// A Section is part of an OP_MSG: the command's body, or a sequence of documents
// that the server treats as an array field of the body.
type Section struct {
	Kind byte
	// Field is the name that a sequence stands under.
	Field []byte
	// Documents holds the body, or the sequence's documents end to end.
	Documents []byte
}

// CutSection splits the first section off b, which must not be empty.
func CutSection(b []byte) (s Section, rest []byte, err error) {
	s.Kind, b = b[0], b[1:]
	n, ok := length(b, emptyDocumentSize)
	if !ok {
		return s, nil, errors.New("an OP_MSG section does not fit its message")
	}
	switch s.Kind {
	case BodySection:
		s.Documents = b[:n]
	case SequenceSection:
		if s.Field, s.Documents, ok = bytes.Cut(b[4:n], []byte{0}); !ok {
			return s, nil, errors.New("a document sequence has no name")
		}
	default:
		return s, nil, fmt.Errorf("unknown OP_MSG section kind %d", s.Kind)
	}
	return s, b[n:], nil
}

// CutDocument splits the first document off b. Only its length is checked.
func CutDocument(b []byte) (doc, rest []byte, err error) {
	n, ok := length(b, emptyDocumentSize)
	if !ok {
		return nil, nil, ErrMalformed
	}
	return b[:n], b[n:], nil
}

// A Command is what an OP_MSG asks for. Its fields point into the message.
type Command struct {
	// Name is the body's first key.
	Name []byte
	// Database is the body's $db.
	Database []byte
	Body     []byte
}

// ReadCommand finds the command among an OP_MSG's sections. Of the documents, it
// checks only the top level of the body.
func ReadCommand(sections []byte) (c Command, err error) {
	for len(sections) > 0 {
		var s Section
		if s, sections, err = CutSection(sections); err != nil {
			return c, err
		}
		if s.Kind == BodySection {
			if c.Body != nil {
				return c, errors.New("an OP_MSG has two bodies")
			}
			c.Body = s.Documents
		}
	}
	if c.Body == nil {
		return c, errors.New("an OP_MSG has no body")
	}
	s := Scan(c.Body)
	for s.Next() {
		if c.Name == nil {
			c.Name = s.Key
		}
		if string(s.Key) != "$db" {
			continue
		}
		if c.Database != nil {
			return c, errors.New("a command has two $db fields")
		}
		var ok bool
		if c.Database, ok = s.Text(); !ok {
			return c, errors.New("a command's $db is not a string")
		}
	}
	if s.Err() == nil && c.Database == nil {
		return c, errors.New("a command has no $db field")
	}
	return c, s.Err()
}
