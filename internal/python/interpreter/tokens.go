package interpreter

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A token is a word, a string, or one other character, with == kept whole.
type token struct {
	text string
	line int
}

// tokens reads any text, since Starlark's own scanner is private and stops at the first Python that it lacks.
// It leaves out white space and comments.
func tokens(code string) iter.Seq[token] {
	return func(yield func(token) bool) {
		for line := 1; code != ""; {
			first, size := utf8.DecodeRuneInString(code)
			switch {
			case first == '#':
				size = span(code, func(r rune) bool { return r != '\n' })
			case first == '"' || first == '\'':
				size = stringSize(code)
			case inWord(first):
				size = span(code, inWord)
			case strings.HasPrefix(code, "=="):
				size = 2
			}
			text := code[:size]
			if first != '#' && first != '\\' && !unicode.IsSpace(first) && !yield(token{text, line}) {
				return
			}
			code, line = code[size:], line+strings.Count(text, "\n")
		}
	}
}

func inWord(r rune) bool { return r == '_' || '0' <= r && r <= '9' || unicode.IsLetter(r) }

func span(text string, holds func(rune) bool) int {
	return len(text) - len(strings.TrimLeftFunc(text, holds))
}

// stringSize measures the string that code starts with. A backslash keeps a quote from ending even a raw one.
func stringSize(code string) int {
	quote := code[:1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(code, triple) {
		quote = triple
	}
	for i := len(quote); i < len(code); i++ {
		switch {
		case code[i] == '\\':
			i++
		case code[i] == '\n' && len(quote) == 1:
			return i
		case strings.HasPrefix(code[i:], quote):
			return i + len(quote)
		}
	}
	return len(code)
}

// normalized drops a byte-order mark, and ends every line with \n.
func normalized(code string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.TrimPrefix(code, "\ufeff"), "\r\n", "\n"), "\r", "\n")
}
