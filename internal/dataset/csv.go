package dataset

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// csvFile is what the first pass learns about a CSV file, for the second.
type csvFile struct {
	source *Source
	file   File
	// headings is nil if the first row is data.
	headings  []string
	delimiter byte
	titles    int
	columns   []csvColumn
}

// csvColumn follows two readings of a column, until its values rule one out.
type csvColumn struct {
	Column
	asWritten, withCommas guess
	// marker is one of the column's cells that look like NULL, such as NA.
	marker string
	// surelyCommas and surelyPoints are set by a number whose separator cannot
	// be one of thousands.
	surelyCommas, surelyPoints bool
	decimalComma               bool
	// valueLike counts the numbers and dates, in any spelling, and words the rest.
	valueLike, words int
	// odd is the first cell that is no number or date as this package reads them.
	odd oddCell
	// oddWithCommas is the same for the reading with decimal commas.
	oddWithCommas oddCell
}

// An oddCell is a value that keeps its column from having a type, to name in the summary.
type oddCell struct {
	text string
	line int
}

var (
	nullLike  = regexp.MustCompile(`^(?i:n/?a|#n/a|null|nan|\\N)$`)
	thousands = regexp.MustCompile(`^-?[1-9][0-9]{0,2}[.,][0-9]{3}$`)
	// localForm is a number, amount or date in somebody's own spelling.
	localForm = regexp.MustCompile(`(?i)^[-+−(]?[$€£¥]?-?(?:[-.,/:' \x{a0}\x{202f}]*(?:\p{Nd}+T?|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\b))+` +
		`[ \x{a0}]?(?:[-%$€£)Z]|[AP]M|\+[0-9:]{2,5})?$`)
)

func (s *Source) csvTable(f File) (*Table, error) {
	c := &csvFile{source: s, file: f}
	var short, firstShort int
	err := c.read(nil, func(rec record) bool {
		for len(c.columns) < min(rec.filled(), maxColumns+1) {
			c.columns = append(c.columns, csvColumn{})
		}
		for i, cell := range rec.fields[:min(len(rec.fields), len(c.columns))] {
			if !c.isNull(cell) {
				c.columns[i].observe(cell.text, rec.line)
			}
		}
		if len(rec.fields) < max(len(c.headings), len(c.columns)) {
			if short++; short == 1 {
				firstShort = rec.line
			}
		}
		return true
	})
	width := max(len(c.headings), len(c.columns))
	switch {
	case err != nil:
		return nil, err
	case width == 0:
		return nil, errors.New("the file is empty")
	case width > maxColumns:
		return nil, fmt.Errorf("the file has more than %d columns", maxColumns)
	}
	if c.titles > 0 {
		s.Note("%s: skipped %s above the table", f.Name, counted(c.titles, "title row"))
	}
	if short > 0 {
		s.Note("%s: filled %s with NULLs, the first on line %d", f.Name, counted(short, "short row"), firstShort)
	}
	c.noteHeader()

	table := &Table{Name: tableName(stem(f)), rows: produce(f, c.rows)}
	c.columns = append(c.columns, make([]csvColumn, width-len(c.columns))...)
	for i, name := range columnNames(append(c.headings, make([]string, width-len(c.headings))...)) {
		c.settle(&c.columns[i], name)
		table.Columns = append(table.Columns, c.columns[i].Column)
	}
	return table, nil
}

// read visits the rows of data.
func (c *csvFile) read(report progressFunc, visit func(record) bool) error {
	text, err := c.source.openText(c.file, report)
	if err != nil {
		return err
	}
	defer text.Close()
	delimiter, err := c.source.options.delimiter()
	if err != nil {
		return err
	}
	sheet, err := openSheet(text, delimiter)
	if err != nil || sheet.first.fields == nil {
		return err
	}
	c.delimiter, c.titles, c.headings = sheet.delimiter, sheet.titles, nil
	hasHeader, padded := !c.source.options.NoHeader && !looksLikeData(sheet.first), sheet.padded()
	trimAndVisit := func(rec record) bool {
		for i, f := range rec.fields {
			if padded && !f.quoted {
				rec.fields[i].text = strings.TrimSpace(f.text)
			}
		}
		return visit(rec)
	}
	if hasHeader {
		for _, f := range sheet.first.fields[:sheet.first.filled()] {
			c.headings = append(c.headings, f.text)
		}
	} else if !trimAndVisit(sheet.first) {
		return nil
	}
	for rec, err := range sheet.rest() {
		switch {
		case err != nil:
			return err
		case hasHeader && rec.filled() > len(sheet.first.fields):
			return sheet.errTooWide(rec, len(sheet.first.fields))
		case hasHeader && sheet.repeatsFirst(rec):
			c.source.Note("%s: skipped repeats of the header", c.file.Name)
		case !trimAndVisit(rec):
			return nil
		}
	}
	return nil
}

// looksLikeData holds for a row that nobody would use as column names. Later
// columns are often named by years or dates, so those prove nothing.
func looksLikeData(first record) bool {
	for i, f := range first.fields {
		typ, _ := classify(strings.TrimSpace(f.text))
		if (i == 0 && typ != String) || typ == Decimal || (len(f.text) > 2*maxNameBytes && strings.Count(f.text, "\n") > 2) {
			return true
		}
	}
	return false
}

func (c *csvFile) noteHeader() {
	isValue := func(heading string) bool {
		typ, _ := classify(strings.TrimSpace(heading))
		return typ != String
	}
	if c.headings == nil && !c.source.options.NoHeader {
		c.source.Note("%s: the first row looks like data, so the columns are named column_1 and so on; add a header row to name them", c.file.Name)
	} else if i := slices.IndexFunc(c.headings, isValue); i >= 0 {
		c.source.Note("%s: a column is named %s; if the first row is data, load with the no-header option", c.file.Name, c.headings[i])
	}
}

func (c *csvFile) isNull(f field) bool {
	return (f.text == "" && !f.quoted) || slices.Contains(c.source.options.Null, strings.TrimSpace(f.text))
}

func (c *csvColumn) observe(cell string, line int) {
	c.MaxLength = max(c.MaxLength, utf8.RuneCountInString(cell))
	value := strings.TrimSpace(cell)
	switch {
	case value == "":
		return
	case len(value) <= 4 && nullLike.MatchString(value):
		c.marker = value
		return
	case c.words > c.valueLike+sampleRows:
		// It is plainly text, and looking closer would only cost time.
		return
	}
	typ, text := classify(value)
	c.asWritten.add(typ, text)
	c.surelyPoints = c.surelyPoints || (typ == Decimal && !thousands.MatchString(value))
	switch {
	case strings.Contains(value, "."):
		c.withCommas.add(String, value)
	case strings.Contains(value, ","):
		c.withCommas.add(classify(strings.Replace(value, ",", ".", 1)))
		c.surelyCommas = c.surelyCommas || !thousands.MatchString(value)
	default:
		c.withCommas.add(typ, text)
	}
	if typ != String || (strings.ContainsFunc(value, unicode.IsDigit) && localForm.MatchString(value)) {
		c.valueLike++
	} else {
		c.words++
	}
	// Digits alone are a code, and text on purpose.
	if typ == String && c.odd.text == "" && strings.Trim(value, "0123456789") != "" {
		c.odd = oddCell{value, line}
	}
	if c.withCommas.typ == String && c.oddWithCommas.text == "" {
		c.oddWithCommas = oddCell{value, line}
	}
}

// settle picks a column's type. Where a cell could be read two ways, the column
// keeps its text and the summary says why.
func (c *csvFile) settle(col *csvColumn, name string) {
	note := func(format string, args ...any) {
		c.source.Note("%s: column %s %s", c.file.Name, name, fmt.Sprintf(format, args...))
	}
	length := col.MaxLength
	col.Column = col.asWritten.column(name)
	switch commas := col.withCommas.column(name); {
	case col.Type == String && commas.Type != String && col.surelyCommas && c.delimiter != ',':
		col.Column, col.decimalComma = commas, true
	case col.Type == Decimal && col.Scale == 3 && !col.surelyPoints && c.delimiter == ';':
		col.Column = Column{Name: name}
		note("stays text, as its points may separate thousands")
	case col.asWritten.tooWide():
		note(tooWideNote)
	case col.Type == String && col.surelyCommas && c.delimiter != ',' && col.oddWithCommas.text != "" && col.valueLike > col.words:
		note("stays text, as %.40q on line %d is not written like 1234,5", col.oddWithCommas.text, col.oddWithCommas.line)
	case col.Type == String && col.odd.text != "" && col.valueLike > col.words:
		note("stays text, as %.40q on line %d is not written like 1234.5, 2024-12-31 or 2024-12-31 23:59:59", col.odd.text, col.odd.line)
	}
	col.MaxLength = length
	switch {
	case col.marker == "":
	case col.Type != String:
		note("has %s read as NULL", col.marker)
	case len(c.source.options.Null) == 0:
		note("keeps %s as text; if it means NULL, say so with the null option", col.marker)
	}
}

func (c *csvFile) rows(emit func(Row) bool) error {
	return c.read(c.source.events.Progress, func(rec record) bool {
		row := Row{Line: rec.line, Cells: make([]Cell, len(c.columns))}
		for i := range c.columns {
			row.Cells[i].Null = true
			if i < len(rec.fields) && !c.isNull(rec.fields[i]) {
				row.Cells[i] = c.columns[i].cell(rec.fields[i].text)
			}
		}
		return emit(row)
	})
}

func (c *csvColumn) cell(text string) Cell {
	if c.Type == String {
		return Cell{Text: text}
	}
	text = strings.TrimSpace(text)
	if text == "" || (c.marker != "" && nullLike.MatchString(text)) {
		return Cell{Null: true}
	}
	if c.decimalComma {
		text = strings.Replace(text, ",", ".", 1)
	}
	return Cell{Text: inForm(c.Type, text)}
}
