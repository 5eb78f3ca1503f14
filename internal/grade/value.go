package grade

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A mask says what is not compared. The zero mask hides nothing.
type mask struct {
	columns []string
	// Ids that hold a time from since to until were made by the server for this run,
	// and differ between any two runs.
	since, until time.Time
}

func (m mask) has(column string) bool {
	return slices.ContainsFunc(m.columns, func(name string) bool { return strings.EqualFold(name, column) })
}

func (m mask) during(t time.Time) bool { return t.After(m.since) && t.Before(m.until) }

// newObjectID looks at an ObjectId's first four bytes, which are its time in seconds.
func (m mask) newObjectID(hex string) bool {
	seconds, err := strconv.ParseInt(hex[:min(8, len(hex))], 16, 64)
	return err == nil && m.during(time.Unix(seconds, 0))
}

// newStreamID looks for Redis's MILLISECONDS-SEQUENCE.
func (m mask) newStreamID(id string) bool {
	first, sequence, _ := strings.Cut(id, "-")
	if len(first) != 13 || sequence == "" || strings.Trim(sequence, "0123456789") != "" {
		return false
	}
	milliseconds, err := strconv.ParseInt(first, 10, 64)
	return err == nil && m.during(time.UnixMilli(milliseconds))
}

func valueRows(value json.RawMessage, leaveOut mask) ([]row, error) {
	elements := []json.RawMessage{value}
	if bytes.HasPrefix(bytes.TrimSpace(value), []byte("[")) {
		elements = nil
		if err := json.Unmarshal(value, &elements); err != nil {
			return nil, fmt.Errorf("read a result: %w", err)
		}
	}
	rows := make([]row, len(elements))
	for i, element := range elements {
		decoder := json.NewDecoder(bytes.NewReader(element))
		decoder.UseNumber()
		var decoded any
		if err := decoder.Decode(&decoded); err != nil {
			return nil, fmt.Errorf("read a result: %w", err)
		}
		if document, ok := decoded.(map[string]any); ok {
			maps.DeleteFunc(document, func(field string, _ any) bool { return leaveOut.has(field) })
		}
		var b rowBuilder
		b.json(decoded, leaveOut)
		rows[i] = row{shape: string(b.shape), numbers: b.numbers, value: element}
	}
	return rows, nil
}

func (b *rowBuilder) json(value any, leaveOut mask) {
	switch value := value.(type) {
	case nil:
		b.mark('n')
	case bool:
		b.text('b', strconv.FormatBool(value))
	case json.Number:
		b.number(string(value))
	case string:
		if leaveOut.newStreamID(value) {
			b.mark('*')
			return
		}
		b.text('s', value)
	case []any:
		b.mark('[')
		for _, element := range value {
			b.json(element, leaveOut)
		}
		b.mark(']')
	case map[string]any:
		b.document(value, leaveOut)
	}
}

// document ignores the order of fields.
func (b *rowBuilder) document(fields map[string]any, leaveOut mask) {
	names := slices.Sorted(maps.Keys(fields))
	if len(names) == 1 {
		wrapped, isText := fields[names[0]].(string)
		switch {
		case isText && (names[0] == "$numberInt" || names[0] == "$numberLong" || names[0] == "$numberDouble" || names[0] == "$numberDecimal"):
			b.number(wrapped)
			return
		case names[0] == "$oid" && leaveOut.newObjectID(wrapped):
			b.mark('*')
			return
		}
	}
	b.mark('{')
	for _, name := range names {
		b.text('s', name)
		b.json(fields[name], leaveOut)
	}
	b.mark('}')
}
