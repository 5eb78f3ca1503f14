package dataset

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/sqlgate/sqlgate/internal/dataset/xlsx"
)

const (
	maxLearners      = 100_000
	maxRosterColumns = 500
	// maxRosterCells bounds memory, since every row is made as wide as the widest.
	maxRosterCells = 5_000_000
	// maxRosterBytes bounds a roster that is a workbook, both packed and unpacked.
	maxRosterBytes = 64 << 20
)

// Class is a roster, with all of its columns.
type Class struct {
	Header   []string
	Learners []Learner
	// Notes name the rows that were left out.
	Notes []string
}

// Learner is one row of a roster. Cells has a cell for each of Class.Header.
type Learner struct {
	// ID identifies the learner. Name is to show, and may be empty.
	ID, Name string
	Line     int
	Cells    []string
}

var errNoLearners = errors.New("the roster lists no learners")

// Roster reads a class list: a CSV file or a workbook's first sheet with a column such as
// learner, username or email, or else one learner on each line.
func Roster(r io.Reader) (*Class, error) {
	buffered := bufio.NewReader(r)
	if head, _ := buffered.Peek(4); string(head) == "PK\x03\x04" { // reading on repeats an error
		return workbookRoster(buffered)
	}
	sheet, err := openCSV(Text(buffered), Options{})
	if err != nil {
		return nil, err
	}
	return readClass(sheet)
}

func workbookRoster(r io.Reader) (*Class, error) {
	errLarge := fmt.Errorf("the workbook holds more than %d MiB; save the roster as CSV", maxRosterBytes>>20)
	content, err := io.ReadAll(io.LimitReader(r, maxRosterBytes+1))
	if err != nil {
		return nil, err
	}
	if len(content) > maxRosterBytes {
		return nil, errLarge
	}
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, errNoWorkbook
	}
	var room uint64 = maxRosterBytes
	for _, part := range archive.File {
		if part.UncompressedSize64 > room {
			return nil, errLarge
		}
		room -= part.UncompressedSize64
	}
	book, err := xlsx.Open(archive, "")
	if err != nil {
		return nil, err
	}
	defer book.Close()
	visible := slices.DeleteFunc(book.Sheets, func(s *xlsx.Sheet) bool { return s.Hidden })
	if len(visible) == 0 {
		return nil, errNoLearners
	}
	rows, err := book.Rows(visible[0])
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var notes summary
	if len(visible) > 1 {
		notes.Note("read only the first sheet, %.40q", visible[0].Name)
	}
	sheet, err := openSheet(&sheetReader{rows: rows, note: notes.Note})
	if err != nil {
		return nil, err
	}
	class, err := readClass(sheet)
	if err != nil {
		return nil, err
	}
	class.Notes = append(notes.Notes(), class.Notes...)
	return class, nil
}

func readClass(sheet *sheet) (*Class, error) {
	width := sheet.first.filled()
	var rows []record
	for rec, err := range sheet.rest() {
		switch {
		case err != nil:
			return nil, err
		case sheet.tooWide(rec):
			return nil, sheet.errTooWide(rec)
		case len(rows) == maxLearners:
			return nil, fmt.Errorf("the roster has more than %d learners", maxLearners)
		case !sheet.repeatsFirst(rec):
			width = max(width, rec.filled())
			rec.fields = slices.Clone(rec.fields[:rec.filled()])
			rows = append(rows, rec)
		}
		if width > maxRosterColumns {
			return nil, fmt.Errorf("the roster has more than %d columns", maxRosterColumns)
		}
		if width*len(rows) > maxRosterCells {
			return nil, fmt.Errorf("the roster has more than %d cells; leave out some of its columns", maxRosterCells)
		}
	}
	if width == 0 {
		return nil, errNoLearners
	}
	margin := min(sheet.first.margin(), commonMargin(rows))
	class := &Class{Header: trimmed(sheet.first, width)[margin:]}
	if len(class.Header) == 1 && sheet.titles == 0 {
		rows = class.takeHeading(slices.Insert(rows, 0, sheet.first), margin)
	}
	listed := make([]Learner, len(rows))
	for i, rec := range rows {
		listed[i] = Learner{Line: rec.line, Cells: trimmed(rec, width)[margin:]}
	}
	columns, err := findRosterColumns(class.Header, listed)
	if err != nil {
		return nil, &Error{Line: sheet.first.line, Err: err}
	}
	if err := class.enrol(listed, columns); err != nil {
		return nil, err
	}
	return class, nil
}

// takeHeading returns the learners of a list in one column, which may have a heading, and a title above that.
func (c *Class) takeHeading(rows []record, column int) []record {
	const maxTitles = 3
	c.Header[0] = "learner"
	for i, rec := range rows[:min(len(rows), maxTitles+1)] {
		if heading := strings.TrimSpace(rec.fields[column].text); namesLearner(heading) {
			for _, title := range rows[:i] {
				c.leaveOut(title.line, title.fields[column].text)
			}
			c.Header[0] = heading
			return rows[i+1:]
		}
	}
	return rows
}

func (c *Class) leaveOut(line int, label string) {
	c.Notes = append(c.Notes, fmt.Sprintf("line %d (%.40q) is not a learner, and was left out", line, label))
}

func (c *Class) enrol(listed []Learner, columns rosterColumns) error {
	earlier, fold := map[string]Learner{}, cases.Fold()
	for _, learner := range listed {
		learner.ID, learner.Name = columns.idOf(learner.Cells), columns.nameOf(learner.Cells)
		if columns.isNoPerson(learner, len(c.Learners) == 0) {
			c.leaveOut(learner.Line, cmp.Or(learner.Cells...))
			continue
		}
		if learner.ID == "" {
			return &Error{Line: learner.Line, Err: fmt.Errorf("the %q cell is empty", c.Header[columns.idColumn()])}
		}
		// Two people with one name would share a sandbox, and one person in two spellings would get two.
		key := fold.String(norm.NFC.String(learner.ID))
		switch other, taken := earlier[key]; {
		case taken && other.ID == learner.ID:
			return &Error{Line: learner.Line, Err: fmt.Errorf("%.80q is also on line %d; each learner needs a name of their own, such as an address in a column called email", learner.ID, other.Line)}
		case taken:
			return &Error{Line: learner.Line, Err: fmt.Errorf("%.80q is also on line %d, written %.80q; list each learner once", learner.ID, other.Line, other.ID)}
		}
		earlier[key] = learner
		c.Learners = append(c.Learners, learner)
	}
	if c.Learners == nil {
		return errNoLearners
	}
	return nil
}

func trimmed(rec record, width int) []string {
	cells := make([]string, width)
	for i, f := range rec.fields[:min(width, len(rec.fields))] {
		cells[i] = strings.TrimSpace(f.text)
	}
	return cells
}

// WriteCSV writes rows for a spreadsheet to open. A cell that would be taken for
// a formula gets an apostrophe in front.
func WriteCSV(w io.Writer, rows [][]string) error {
	out := csv.NewWriter(w)
	for _, row := range rows {
		row = slices.Clone(row)
		for i, cell := range row {
			if start := strings.TrimSpace(cell); strings.IndexAny(start, "=+-@＝＋－＠") == 0 && !numberForm.MatchString(start) {
				row[i] = "'" + cell
			}
		}
		if err := out.Write(row); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}
