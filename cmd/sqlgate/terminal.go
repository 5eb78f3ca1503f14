package main

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
)

// steers reports whether a terminal might act on a character, and not just show it.
func steers(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

func escapeSteering(text string, escape func(rune) string) string {
	var b strings.Builder
	for _, r := range text {
		if steers(r) {
			b.WriteString(escape(r))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// printable makes others' text safe to print on one line.
func printable(text string) string {
	return escapeSteering(text, func(r rune) string { return strings.Trim(strconv.QuoteRune(r), "'") })
}

// printableLines is printable, but keeps line ends.
func printableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = printable(line)
	}
	return strings.Join(lines, "\n")
}

// printCSV changes nothing in what goes to a file.
func printCSV(out io.Writer, text string) error {
	if isTerminal(out) {
		text = printableLines(text)
	}
	_, err := io.WriteString(out, text)
	return err
}

func printTable(out io.Writer, rows [][]string) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = printable(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// printFields prints a name and a value on each line, and leaves out those without a value.
func printFields(out io.Writer, fields [][]string) error {
	return printTable(out, slices.DeleteFunc(fields, func(field []string) bool { return field[1] == "" }))
}

// withCourses drops a table's last column if that is the course, and no row has one.
func withCourses(rows [][]string) [][]string {
	last := len(rows[0]) - 1
	if rows[0][last] == "COURSE" && !slices.ContainsFunc(rows[1:], func(row []string) bool { return row[last] != "" }) {
		for i := range rows {
			rows[i] = rows[i][:last]
		}
	}
	return rows
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// excerpt fits a statement into a table's cell.
func excerpt(text string) string {
	const most = 60
	runes := []rune(oneLine(text))
	if len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return string(runes)
}

// printJSON also escapes the control characters that JSON lets stand.
func printJSON(out io.Writer, value any) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := io.WriteString(out, escapeSteering(text.String(), func(r rune) string {
		if r == '\n' {
			return "\n"
		}
		return fmt.Sprintf(`\u%04x`, r)
	}))
	return err
}
