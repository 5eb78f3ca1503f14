package sqlite

import (
	"iter"

	syntax "github.com/sqlgate/sqlgate/internal/syntax/sqlite"
)

func splitText(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for s := range syntax.Split(text) {
			if !yield(s.Offset, s.Text) {
				return
			}
		}
	}
}
