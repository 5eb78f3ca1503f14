package dataset

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"
)

const (
	sampleRows   = 200
	maxTitleRows = 20
)

func (o Options) delimiter() (byte, error) {
	switch d := o.Delimiter; {
	case d == "":
		return 0, nil
	case strings.EqualFold(d, "tab"), d == `\t`:
		return '\t', nil
	case len(d) == 1 && !strings.ContainsAny(d, "\"\r\n\x00") && d[0] < 0x80:
		return d[0], nil
	}
	return 0, fmt.Errorf("the delimiter %q must be one ASCII character other than a quote, or the word tab", o.Delimiter)
}

// sheet is a CSV file whose delimiter and first row have been found.
type sheet struct {
	reader    *recordReader
	delimiter byte
	// titles counts the rows of text above the first row.
	titles int
	// first is the header, if the file has one. It has no fields in an empty file.
	first record
	// width is the usual number of fields in a row.
	width int
}

// Excel reads a file's delimiter from such a first line.
var separatorLine = regexp.MustCompile(`^"?sep=([,;|\t])"?[\r\n]`)

// openSheet detects the delimiter if it is 0.
func openSheet(text io.Reader, delimiter byte) (*sheet, error) {
	buffered := bufio.NewReaderSize(text, headBytes)
	head, _ := buffered.Peek(headBytes) // reading the rows repeats an error
	declared := separatorLine.FindSubmatch(head)
	if declared != nil {
		head = head[len(declared[0]):]
		if delimiter == 0 {
			delimiter = declared[1][0]
		}
	}
	if delimiter == 0 {
		delimiter = detectDelimiter(head)
	}
	rows := sample(head, delimiter)
	s := &sheet{delimiter: delimiter, titles: countTitles(rows)}
	s.width, _ = usualWidth(rows)
	s.reader = newRecordReader(buffered, delimiter)

	skip := s.titles
	if declared != nil {
		skip++
	}
	for rec, err := range s.rest() {
		if err != nil {
			return nil, err
		}
		if skip--; skip < 0 {
			s.first = rec
			break
		}
	}
	return s, nil
}

// rest yields the remaining rows that hold anything.
func (s *sheet) rest() iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		for {
			rec, err := s.reader.next()
			if errors.Is(err, io.EOF) {
				return
			}
			if (err != nil || rec.filled() > 0) && (!yield(rec, err) || err != nil) {
				return
			}
		}
	}
}

func sample(head []byte, delimiter byte) (rows []record) {
	s := sheet{reader: newRecordReader(bytes.NewReader(head), delimiter)}
	for rec, err := range s.rest() {
		if err != nil || len(rows) == sampleRows {
			break
		}
		rows = append(rows, rec)
	}
	return rows
}

// usualWidth returns the commonest number of fields, and how many rows have it.
func usualWidth(rows []record) (width, count int) {
	counts := map[int]int{}
	for _, rec := range rows {
		n := len(rec.fields)
		counts[n]++
		if counts[n] > count || (counts[n] == count && n > width) {
			width, count = n, counts[n]
		}
	}
	return width, count
}

// detectDelimiter picks the one that splits the most rows alike. The comma comes
// last, and so loses a tie, because it also occurs in numbers and prose.
func detectDelimiter(head []byte) byte {
	best, bestScore := byte(','), 0
	for _, delimiter := range []byte("\t;|,") {
		rows := sample(head, delimiter)
		width, count := usualWidth(rows)
		if width < 2 {
			continue
		}
		// Between two that split as many rows, the one that splits the header into more wins.
		if score := count*maxFields + len(rows[countTitles(rows)].fields); score > bestScore {
			best, bestScore = delimiter, score
		}
	}
	return best
}

// countTitles counts the leading rows that are a caption or a comment: those
// that end well short of the table below them.
func countTitles(rows []record) int {
	widest := 0
	for _, rec := range rows {
		widest = max(widest, rec.filled())
	}
	width, _ := usualWidth(rows)
	width = min(width, widest)
	titles := slices.IndexFunc(rows, func(rec record) bool {
		comment := strings.HasPrefix(rec.fields[0].text, "# ") && len(rec.fields) != width
		return width < 2 || (!comment && rec.filled()*2 > width)
	})
	if titles < 0 || titles > maxTitleRows {
		return 0
	}
	return titles
}

// padded reports whether a space follows every delimiter of the first row, as
// in a file that was typed by hand.
func (s *sheet) padded() bool {
	fields := s.first.fields[:s.first.filled()]
	return len(fields) > 1 && !slices.ContainsFunc(fields[1:], func(f field) bool { return f.quoted || !strings.HasPrefix(f.text, " ") })
}

// repeatsFirst finds the header again, as files that were joined have it.
func (s *sheet) repeatsFirst(rec record) bool {
	return s.first.filled() > 1 && slices.EqualFunc(rec.fields, s.first.fields, func(a, b field) bool {
		return strings.TrimPrefix(a.text, "\ufeff") == b.text
	})
}

func (s *sheet) errTooWide(rec record, width int) error {
	return &Error{Line: rec.line, Err: fmt.Errorf("the row has %d cells where the header has %d; quote any cell that holds %q, or name the delimiter",
		rec.filled(), width, s.delimiter)}
}
