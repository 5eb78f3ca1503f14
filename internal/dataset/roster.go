package dataset

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
)

const (
	maxLearners      = 100_000
	maxRosterColumns = 500
)

// Class is a roster, with all of its columns.
type Class struct {
	Header   []string
	Learners []Learner
}

// Learner is one row of a roster. Cells has a cell for each of Class.Header.
type Learner struct {
	Name  string
	Line  int
	Cells []string
}

// learnerColumn finds the heading that best identifies a person, or returns -1.
func learnerColumn(header []string) int {
	squeezed := make([]string, len(header))
	for i, heading := range header {
		squeezed[i] = strings.ToLower(strings.Join(strings.FieldsFunc(heading, func(r rune) bool { return !unicode.IsLetter(r) }), ""))
	}
	for _, known := range []string{
		"learner", "learners", "learnerid", "username", "login", "loginid", "sisloginid", "user", "userid",
		"email", "emails", "emailaddress", "mail", "studentemail", "studentid", "studentnumber", "idnumber", "id",
		"student", "students", "studentname", "fullname", "name", "names",
	} {
		if i := slices.Index(squeezed, known); i >= 0 {
			return i
		}
	}
	return -1
}

// Roster reads a class list: a CSV file with a column such as learner, username
// or email, or else one learner on each line.
func Roster(r io.Reader) (*Class, error) {
	sheet, err := openSheet(Text(r), 0)
	if err != nil {
		return nil, err
	}
	class := &Class{Header: trimmed(sheet.first, sheet.first.filled())}
	column := learnerColumn(class.Header)
	var rows []record
	switch {
	case column >= 0:
	case len(class.Header) <= 1 && sheet.titles == 0:
		class.Header, column = []string{"learner"}, 0
		if sheet.first.fields != nil {
			rows = append(rows, sheet.first)
		}
	default:
		return nil, &Error{Line: sheet.first.line, Err: fmt.Errorf("none of the columns %.40q names the learner; call one learner, username or email", class.Header[:min(len(class.Header), 10)])}
	}
	for rec, err := range sheet.rest() {
		switch {
		case err != nil:
			return nil, err
		case rec.filled() > len(sheet.first.fields):
			return nil, sheet.errTooWide(rec, len(sheet.first.fields))
		case len(rows) == maxLearners:
			return nil, fmt.Errorf("the roster has more than %d learners", maxLearners)
		case !sheet.repeatsFirst(rec):
			rows = append(rows, rec)
			class.Header = append(class.Header, make([]string, max(0, rec.filled()-len(class.Header)))...)
		}
	}
	if len(class.Header) > maxRosterColumns {
		return nil, fmt.Errorf("the roster has more than %d columns", maxRosterColumns)
	}
	if err := class.enrol(rows, column); err != nil {
		return nil, err
	}
	return class, nil
}

func (c *Class) enrol(rows []record, column int) error {
	if len(rows) == 0 {
		return errors.New("the roster lists no learners")
	}
	lines := map[string]int{}
	for _, rec := range rows {
		cells := trimmed(rec, len(c.Header))
		name := cells[column]
		if name == "" {
			return &Error{Line: rec.line, Err: fmt.Errorf("the %q cell is empty", c.Header[column])}
		}
		// Two people with one name would share a sandbox.
		if earlier, ok := lines[name]; ok {
			return &Error{Line: rec.line, Err: fmt.Errorf("%.80q is also on line %d; each learner needs a name of their own", name, earlier)}
		}
		lines[name] = rec.line
		c.Learners = append(c.Learners, Learner{Name: name, Line: rec.line, Cells: cells})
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
