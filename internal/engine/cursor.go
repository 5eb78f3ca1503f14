package engine

import "strings"

// A Part is one statement of a text.
type Part struct {
	// Offset is where Text starts, in bytes.
	Offset int
	Text   string
	// Number counts from 1, up to Count.
	Number, Count int
}

// StatementAt returns the statement that an editor's cursor means, or the zero Part if the text has none.
// Between two statements, that is the first on its own last line and on a blank one, and otherwise the
// second, to which a comment or an indentation belongs.
func (d Definition) StatementAt(text string, cursor int) Part {
	start := strings.LastIndexAny(text[:cursor], "\r\n") + 1
	line := text[start:]
	if end := strings.IndexAny(line, "\r\n"); end >= 0 {
		line = line[:end]
	}
	blank := strings.Trim(line, " \t;") == ""

	var found Part
	count := 0
	for offset, statement := range d.Split(text) {
		count++
		passed := found.Offset <= cursor && found.Offset+len(found.Text) < start && !blank
		if count == 1 || offset <= cursor || passed {
			found = Part{Offset: offset, Text: statement, Number: count}
		}
	}
	found.Count = count
	return found
}
