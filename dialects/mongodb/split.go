package mongodb

import (
	"iter"
	"strings"

	syntax "github.com/sqlgate/sqlgate/internal/syntax/mongodb"
)

func splitText(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for s, err := range syntax.Split(strings.NewReader(text)) {
			if err != nil || !yield(s.Offset, s.Text) {
				return
			}
		}
	}
}
