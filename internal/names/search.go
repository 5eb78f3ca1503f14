package names

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// A Search is the words that someone typed to find a name. The zero Search matches everything.
type Search struct{ words []string }

// NewSearch parts words at spaces and commas, since lists write a name as "García, Grace".
func NewSearch(typed string) Search {
	return Search{strings.FieldsFunc(fold(typed), func(r rune) bool { return unicode.IsSpace(r) || r == ',' })}
}

// Matches reports whether every word occurs in one of the texts, whatever its case and accents.
func (s Search) Matches(texts ...string) bool {
	if len(s.words) == 0 {
		return true
	}
	all := fold(strings.Join(texts, " "))
	for _, word := range s.words {
		if !strings.Contains(all, word) {
			return false
		}
	}
	return true
}

// plainSpelling is what people type for the characters that Unicode does not take apart into a letter and an accent.
var plainSpelling = strings.NewReplacer(
	"ı", "i", "ø", "o", "ł", "l", "đ", "d", "ð", "d", "ħ", "h", "ŧ", "t", "ŋ", "n", "ə", "e", "æ", "ae", "œ", "oe", "þ", "th",
	"’", "'", "‘", "'", "ʼ", "'", "ʻ", "'", "‐", "-", "–", "-",
)

func fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	return plainSpelling.Replace(strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Mn, unicode.Cf) { // Accents, and what is invisible.
			return -1
		}
		return r
	}, cases.Fold().String(norm.NFKD.String(text))))
}
