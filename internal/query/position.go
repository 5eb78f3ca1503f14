package query

import (
	"strings"
	"unicode/utf8"
)

// A Position is a place in a text. A line ends with LF, CR or both.
type Position struct {
	Line   int `json:"line" minimum:"1" doc:"Counted from 1."`
	Column int `json:"column" minimum:"1" doc:"The place in that line, in Unicode characters from 1."`
}

// PositionAfter returns the place that follows some pieces of text.
func PositionAfter(pieces ...string) Position {
	p := Position{1, 1}
	for _, piece := range pieces {
		p.Line += strings.Count(piece, "\n") + strings.Count(piece, "\r") - strings.Count(piece, "\r\n")
		if end := strings.LastIndexAny(piece, "\r\n"); end >= 0 {
			piece, p.Column = piece[end+1:], 1
		}
		p.Column += utf8.RuneCountInString(piece)
	}
	return p
}

// Offset returns where p is in a text, in bytes. A place past the end of a line, or of the text, is that end.
func (p Position) Offset(text string) int {
	at := Position{1, 1}
	for i, r := range text {
		endsLine := r == '\n' || r == '\r'
		switch {
		case r == '\n' && strings.HasSuffix(text[:i], "\r"):
		case at == p, at.Line == p.Line && endsLine:
			return i
		case endsLine:
			at = Position{at.Line + 1, 1}
		default:
			at.Column++
		}
	}
	return len(text)
}
