package interpreter

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"go.starlark.net/starlark"
)

// A spec is Python's format specification, such as >10,.2f.
type spec struct {
	fill, align, sign, grouping, kind string
	prefixed                          bool
	// precision is -1 if there is none.
	width, precision int
}

var specPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(.)?([<>^=]))?([-+ ])?(#)?(0)?(\d{0,6})([,_])?(?:\.(\d{1,6}))?([sdboxXeEfFgG%])?$`)
})

func format(c call) (starlark.Value, error) {
	var value starlark.Value
	var written string
	if err := c.unpack("value", &value, "format_spec?", &written); err != nil {
		return nil, err
	}
	if written == "" {
		return starlark.String(str(value)), nil
	}
	if m := specPattern().FindStringSubmatch(written); m != nil {
		s := spec{fill: cmp.Or(m[1], m[5], " "), align: m[2], sign: strings.Trim(m[3], "-"), prefixed: m[4] != "", grouping: m[7], kind: m[9]}
		s.width, _ = strconv.Atoi(m[6]) // The pattern lets only digits through, or nothing.
		s.precision, _ = strconv.Atoi(cmp.Or(m[8], "-1"))
		if _, isNumber := starlark.AsFloat(value); isNumber && m[5] != "" {
			s.align = cmp.Or(s.align, "=")
		}
		if text, ok := s.apply(value); ok {
			return starlark.String(text), nil
		}
	}
	return nil, c.errorf("%.40q is not a format for a value of type %s", written, value.Type())
}

// inBase makes bin, oct and hex.
func inBase(written string) function {
	return func(c call) (starlark.Value, error) {
		var n starlark.Int
		if err := c.unpack("number", &n); err != nil {
			return nil, err
		}
		c.args, c.kwargs = starlark.Tuple{n, starlark.String(written)}, nil
		return format(c)
	}
}

func (s spec) apply(value starlark.Value) (string, bool) {
	n, isInt := value.(starlark.Int)
	f, isNumber := starlark.AsFloat(value)
	base := map[string]int{"": 10, "d": 10, "b": 2, "o": 8, "x": 16, "X": 16}[s.kind]
	switch {
	case isInt && base != 0:
		prefix := ""
		if s.prefixed && base != 10 {
			prefix = "0" + s.kind
		}
		digits, negative := strings.CutPrefix(n.BigInt().Text(base), "-")
		return s.number(negative, prefix, digits), s.precision < 0 && (base == 10 || s.grouping == "")
	case isNumber && (s.kind == "" || strings.ContainsAny(s.kind, "eEfFgG%")):
		return s.number(math.Signbit(f) && !math.IsNaN(f), "", s.float(math.Abs(f))), !s.prefixed
	case !isNumber && (s.kind == "" || s.kind == "s"):
		text := []rune(str(value))
		if s.precision >= 0 {
			text = text[:min(len(text), s.precision)]
		}
		return s.pad("", string(text), "<"), s.sign == "" && s.grouping == ""
	}
	return "", false
}

// float writes a number that is not negative.
func (s spec) float(f float64) string {
	precision := s.precision
	if precision < 0 {
		precision = 6
	}
	switch {
	case s.kind == "%":
		return spec{kind: "f", precision: precision}.float(f*100) + "%"
	case !finite(f), s.kind == "" && s.precision < 0:
		return floatText(f)
	case s.kind == "":
		// As g, but with a digit after the point, which takes one place of the precision.
		text := strconv.FormatFloat(f, 'g', max(1, precision), 64)
		if strings.ContainsAny(text, ".e") {
			return text
		}
		if len(text) < precision {
			return text + ".0"
		}
		whole, _ := strconv.ParseFloat(text, 64)
		return strconv.FormatFloat(whole, 'e', -1, 64)
	}
	return strconv.FormatFloat(f, strings.ToLower(s.kind)[0], precision, 64)
}

func (s spec) number(negative bool, prefix, digits string) string {
	sign := s.sign
	if negative {
		sign = "-"
	}
	if s.kind != strings.ToLower(s.kind) {
		digits = strings.ToUpper(digits)
	}
	if whole := span(digits, func(r rune) bool { return '0' <= r && r <= '9' }); s.grouping != "" && whole > 0 {
		// Zeros that fill the width are grouped too.
		zeros := 0
		for s.fill == "0" && s.align == "=" && len(sign)+len(digits)+zeros+(whole+zeros-1)/3 < s.width {
			zeros++
		}
		digits, whole = strings.Repeat("0", zeros)+digits, whole+zeros
		for i := whole - 3; i > 0; i -= 3 {
			digits = digits[:i] + s.grouping + digits[i:]
		}
	}
	return s.pad(sign+prefix, digits, ">")
}

func (s spec) pad(sign, text, usual string) string {
	room := max(0, s.width-len(sign)-utf8.RuneCountInString(text))
	switch cmp.Or(s.align, usual) {
	case "<":
		return sign + text + strings.Repeat(s.fill, room)
	case "^":
		return strings.Repeat(s.fill, room/2) + sign + text + strings.Repeat(s.fill, room-room/2)
	case "=":
		return sign + strings.Repeat(s.fill, room) + text
	}
	return strings.Repeat(s.fill, room) + sign + text
}
