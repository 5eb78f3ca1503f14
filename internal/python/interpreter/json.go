package interpreter

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	starjson "go.starlark.net/lib/json"
	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
	"go.starlark.net/syntax"

	"github.com/sqlgate/sqlgate/internal/query"
)

// maxNesting also ends the writing of a value that holds itself.
const maxNesting = 100

var errTooLong = errors.New("too long")

func jsonModule() starlark.Value {
	members := define(maps.Clone(starjson.Module.Members), map[string]function{"dumps": dumps})
	members["loads"] = members["decode"]
	return &starlarkstruct.Module{Name: "json", Members: members}
}

func dumps(c call) (starlark.Value, error) {
	e := encoder{comma: ", ", colon: ": ", limit: math.MaxInt, ascii: true, thread: c.thread}
	var value, indent starlark.Value
	var separators starlark.Tuple
	err := c.unpack("obj", &value, "indent??", &indent, "sort_keys?", &e.sorted, "ensure_ascii?", &e.ascii, "separators??", &separators, "default??", &e.fallback)
	if err != nil {
		return nil, err
	}
	if indent != nil {
		e.comma, e.lines, e.indent = ",", true, str(indent)
		if spaces, err := starlark.AsInt32(indent); err == nil {
			e.indent = strings.Repeat(" ", max(0, spaces))
		}
	}
	if separators != nil {
		if err := starlark.UnpackPositionalArgs("dumps: separators", separators, nil, 2, &e.comma, &e.colon); err != nil {
			return nil, err
		}
	}
	text, err := e.encode(value)
	if err != nil {
		return nil, c.errorf("%v", err)
	}
	return starlark.String(text), nil
}

// An encoder writes one value as JSON.
type encoder struct {
	comma, colon, indent string
	lines, sorted, ascii bool
	// forAPI writes large integers, NaN, the infinities and bytes as the cells of a query's result are written.
	forAPI bool
	limit  int
	// fallback, if set, turns a value that JSON lacks into one that it has.
	fallback starlark.Callable
	thread   *starlark.Thread

	out []byte
}

func (e *encoder) encode(value starlark.Value) ([]byte, error) {
	if err := e.value(value, 0); err != nil {
		return nil, err
	}
	return e.out, nil
}

func (e *encoder) value(value starlark.Value, depth int) error {
	if depth > maxNesting {
		return fmt.Errorf("it holds itself, or is nested more than %d deep", maxNesting)
	}
	if cell, ok := cellOf(value); ok && e.forAPI {
		text, err := cell.MarshalJSON()
		return errors.Join(err, e.write(string(text)))
	}
	if text, ok := literal(value); ok {
		return e.write(text)
	}
	switch v := value.(type) {
	case starlark.String:
		return e.write(e.quoted(string(v)))
	case *starlark.Dict:
		return e.object(v, depth)
	case starlark.Iterable:
		return e.array(v, depth)
	}
	if e.fallback == nil {
		return fmt.Errorf("JSON has no value of type %s", value.Type())
	}
	other, err := starlark.Call(e.thread, e.fallback, starlark.Tuple{value}, nil)
	if err != nil {
		return err
	}
	return e.value(other, depth+1)
}

func (e *encoder) write(text string) error {
	if len(text) > e.limit-len(e.out) {
		return errTooLong
	}
	e.out = append(e.out, text...)
	return nil
}

func (e *encoder) array(items starlark.Iterable, depth int) error {
	e.out = append(e.out, '[')
	count := 0
	for item := range starlark.Elements(items) {
		e.separate(count, depth)
		if err := e.value(item, depth+1); err != nil {
			return err
		}
		count++
	}
	return e.end("]", count, depth)
}

func (e *encoder) object(dict *starlark.Dict, depth int) error {
	entries := dict.Items()
	var unordered error
	if e.sorted {
		slices.SortFunc(entries, func(a, b starlark.Tuple) int {
			less, err := starlark.Compare(syntax.LT, a[0], b[0])
			if err != nil {
				unordered = err
			}
			if less {
				return -1
			}
			return 1
		})
	}
	if unordered != nil {
		return unordered
	}
	e.out = append(e.out, '{')
	for i, entry := range entries {
		key, ok := starlark.AsString(entry[0])
		if !ok {
			key, ok = literal(entry[0])
		}
		if !ok {
			return fmt.Errorf("JSON has no key of type %s", entry[0].Type())
		}
		e.separate(i, depth)
		e.out = append(e.out, e.quoted(key)+e.colon...)
		if err := e.value(entry[1], depth+1); err != nil {
			return err
		}
	}
	return e.end("}", len(entries), depth)
}

// separate starts an item of an array or an object.
func (e *encoder) separate(index, depth int) {
	if index > 0 {
		e.out = append(e.out, e.comma...)
	}
	e.newLine(depth + 1)
}

func (e *encoder) end(bracket string, count, depth int) error {
	if count > 0 {
		e.newLine(depth)
	}
	return e.write(bracket)
}

func (e *encoder) newLine(depth int) {
	if e.lines {
		e.out = append(e.out, "\n"+strings.Repeat(e.indent, depth)...)
	}
}

func (e *encoder) quoted(text string) string {
	const escaped, letters = "\"\\\b\f\n\r\t", `"\bfnrt`
	out := []byte{'"'}
	for _, r := range text {
		switch i := strings.IndexRune(escaped, r); {
		case i >= 0:
			out = append(out, '\\', letters[i])
		case r < ' ', r > '~' && e.ascii:
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		default:
			out = utf8.AppendRune(out, r)
		}
	}
	return string(append(out, '"'))
}

// literal writes None, a bool or a number as Python's json does.
func literal(value starlark.Value) (string, bool) {
	switch v := value.(type) {
	case starlark.NoneType:
		return "null", true
	case starlark.Bool, starlark.Int:
		return strings.ToLower(v.String()), true
	case starlark.Float:
		return strings.Replace(strings.Replace(floatText(float64(v)), "inf", "Infinity", 1), "nan", "NaN", 1), true
	}
	return "", false
}

// cellOf returns the cell for a value that not every JSON reader would get back from a literal.
func cellOf(value starlark.Value) (query.Value, bool) {
	switch v := value.(type) {
	case starlark.Int:
		return query.Value{Kind: query.Integer, Data: v.String()}, true
	case starlark.Float:
		text, _ := literal(v)
		return query.Value{Kind: query.Text, Data: text}, !finite(float64(v))
	case starlark.Bytes:
		return query.Value{Kind: query.Bytes, Data: string(v)}, true
	}
	return query.Value{}, false
}
