package dataset

import (
	"fmt"
	"iter"
	"path"
	"strings"
	"unicode"
)

const (
	// maxColumns is just under InnoDB's limit, the lowest of the engines'.
	maxColumns = 1000
	// maxNameBytes is PostgreSQL's limit, the lowest of the engines'.
	maxNameBytes = 63
)

// Table is the rows of a CSV or JSON file. Its names are the file's own text:
// they must be quoted wherever they go into a statement.
type Table struct {
	Name    string
	Columns []Column
	rows    iter.Seq2[Row, error]
}

// Column describes the values that a column holds. Any of them may be NULL.
type Column struct {
	Name string
	Type Type
	// Precision and Scale count a Decimal's digits: all, and those after the point.
	Precision, Scale int
	// MaxLength counts the characters of a String's longest value.
	MaxLength int
}

// Row has a cell for each column. Line is where it starts in its file.
type Row struct {
	Line  int
	Cells []Cell
}

// Cell is NULL, or text in the form that its column's Type states.
type Cell struct {
	Text string
	Null bool
}

// Rows reads the file again and yields its rows. An error is an *Error and ends them.
func (t *Table) Rows() iter.Seq2[Row, error] { return t.rows }

// Tables reads a whole file once, to learn its columns and their types. Only a
// JSON file can hold more than one table; any other file is read as CSV.
func (s *Source) Tables(f File) ([]*Table, error) {
	if f.Format == JSON {
		return s.jsonTables(f)
	}
	table, err := s.csvTable(f)
	if err != nil {
		return nil, f.At(0, err)
	}
	return []*Table{table}, nil
}

func stem(f File) string { return strings.TrimSuffix(path.Base(f.Name), path.Ext(f.Name)) }

// plainName turns "Sales 2024 (final)" into Sales_2024_final.
func plainName(s string) string {
	words := strings.FieldsFunc(s, func(r rune) bool { return r != '_' && !unicode.In(r, unicode.L, unicode.M, unicode.Nd) })
	if len(words) == 0 {
		return "data"
	}
	return clip(strings.Join(words, "_"), maxNameBytes)
}

// tableName is in lower case, so that it needs no quotes on any engine.
func tableName(s string) string { return plainName(strings.ToLower(s)) }

// columnNames makes headings non-empty, short enough and distinct in any case.
func columnNames(headings []string) []string {
	names, taken := make([]string, len(headings)), map[string]bool{}
	for i, heading := range headings {
		// MariaDB has no room in a name for characters beyond 16 bits.
		base := strings.Join(strings.FieldsFunc(heading, func(r rune) bool {
			return unicode.IsSpace(r) || unicode.IsControl(r) || r == '\ufeff' || r > 0xffff
		}), " ")
		if base == "" {
			base = fmt.Sprint("column_", i+1)
		}
		name := strings.TrimSpace(clip(base, maxNameBytes))
		for n := 2; taken[strings.ToLower(name)]; n++ {
			suffix := fmt.Sprint("_", n)
			name = clip(base, maxNameBytes-len(suffix)) + suffix
		}
		names[i], taken[strings.ToLower(name)] = name, true
	}
	return names
}

// produce turns a function that emits values, and stops when emit says so, into
// a sequence whose error is placed in f.
func produce[T any](f File, run func(emit func(T) bool) error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		if err := run(func(value T) bool { return yield(value, nil) }); err != nil {
			var zero T
			yield(zero, f.At(0, err))
		}
	}
}
