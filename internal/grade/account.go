package grade

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/sqlgate/sqlgate/internal/query"
)

const (
	sampleRows = 5
	sampleCell = 200
	// sampleValue is for a whole Redis element or MongoDB document.
	sampleValue = 2000
	// maxList is for the names or definitions in a message.
	maxList = 500
)

// A Sample is the first few of the rows that one side lacks.
type Sample struct {
	Count   int               `json:"count" doc:"How many there are in all."`
	Columns []string          `json:"columns,omitempty" doc:"For SQL, the answer's own names for the cells."`
	Rows    []json.RawMessage `json:"rows" nullable:"false" doc:"Up to five: arrays of cells for SQL, else elements or documents. Long values are cut short."`
}

func rowsDiffer(subject string, columns []string, missing, extra []row) *Verdict {
	var parts []string
	if len(missing) > 0 {
		parts = append(parts, "lacks "+counted(len(missing), "row"))
	}
	if len(extra) > 0 {
		parts = append(parts, "has "+counted(len(extra), "row")+" that it should not")
	}
	verdict := wrong(WrongRows, "%s %s.", subject, strings.Join(parts, " and "))
	verdict.Missing, verdict.Extra = sampleOf(columns, missing), sampleOf(columns, extra)
	return verdict
}

func sampleOf(columns []string, rows []row) *Sample {
	if len(rows) == 0 {
		return nil
	}
	sample := &Sample{Count: len(rows), Columns: columns}
	for _, r := range rows[:min(len(rows), sampleRows)] {
		sample.Rows = append(sample.Rows, r.shown())
	}
	return sample
}

func (r row) shown() json.RawMessage {
	var shown json.RawMessage
	// Strings and cells always marshal.
	switch {
	case len(r.value) > sampleValue:
		shown, _ = json.Marshal(shortened(string(r.value), sampleValue))
	case r.value != nil:
		shown = r.value
	default:
		shown, _ = json.Marshal(shownCells(r.cells))
	}
	return shown
}

func shownCells(cells []query.Value) []query.Value {
	shown := make([]query.Value, len(cells))
	for i, cell := range cells {
		shown[i] = query.Value{Kind: cell.Kind, Data: shortened(cell.Data, sampleCell)}
	}
	return shown
}

func shortened(text string, characters int) string {
	if short := fmt.Sprintf("%.*s", characters, text); len(short) < len(text) {
		return short + "…"
	}
	return text
}

func counted(n int, what string) string {
	if n == 1 {
		return "1 " + what
	}
	return fmt.Sprintf("%d %ss", n, what)
}

func joined(items []string, separator string) string {
	return shortened(strings.Join(items, separator), maxList)
}

func listed(names []string) string { return "(" + joined(names, ", ") + ")" }
