package interpreter

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/starlark"
)

// str and repr write values as Python does. Starlark's own write 1234567.5 as 1.2345675e+06.
func str(value starlark.Value) string {
	if text, ok := value.(starlark.String); ok {
		return string(text)
	}
	return repr(value)
}

func repr(value starlark.Value) string { return reprWithin(value, nil) }

func reprWithin(value starlark.Value, outer []starlark.Value) string {
	var brackets string
	switch v := value.(type) {
	case starlark.Float:
		return floatText(float64(v))
	case starlark.String:
		return requoted(strconv.Quote(string(v)))
	case starlark.Bytes:
		return "b" + requoted(v.String()[1:])
	case starlark.Tuple:
		if len(v) == 1 {
			return "(" + reprWithin(v[0], outer) + ",)"
		}
		return "(" + reprItems(v, outer) + ")"
	case *starlark.List:
		brackets = "[]"
	case *starlark.Dict:
		brackets = "{}"
	case *starlark.Set:
		if v.Len() == 0 {
			return "set()"
		}
		brackets = "{}"
	default:
		return value.String()
	}
	if slices.Contains(outer, value) {
		return brackets[:1] + "..." + brackets[1:]
	}
	return brackets[:1] + reprItems(value.(starlark.Iterable), append(outer, value)) + brackets[1:]
}

func reprItems(items starlark.Iterable, outer []starlark.Value) string {
	var texts []string
	if dict, ok := items.(*starlark.Dict); ok {
		for key, value := range dict.Entries() {
			texts = append(texts, reprWithin(key, outer)+": "+reprWithin(value, outer))
		}
	} else {
		for item := range starlark.Elements(items) {
			texts = append(texts, reprWithin(item, outer))
		}
	}
	return strings.Join(texts, ", ")
}

// requoted turns a literal in double quotes into Python's choice: single ones, unless only those occur in it.
func requoted(literal string) string {
	inner := literal[1 : len(literal)-1]
	if strings.Contains(inner, "'") && !strings.Contains(inner, `"`) {
		return literal
	}
	return "'" + strings.ReplaceAll(strings.ReplaceAll(inner, `\"`, `"`), "'", `\'`) + "'"
}

func floatText(f float64) string {
	size := math.Abs(f)
	switch {
	case !finite(f):
		return strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(f, 'f', -1, 64), "+"))
	case size >= 1e16, size < 1e-4 && size != 0:
		return strconv.FormatFloat(f, 'e', -1, 64)
	case f == math.Trunc(f):
		return strconv.FormatFloat(f, 'f', 1, 64)
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}
