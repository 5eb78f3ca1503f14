package mariadb

import (
	"errors"
	"io"
	"iter"
	"strings"

	syntax "github.com/sqlgate/sqlgate/internal/syntax/mariadb"
)

func splitText(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		script := syntax.NewScript(strings.NewReader(text), len(text))
		for {
			st, err := nextTyped(script)
			if errors.Is(err, io.EOF) {
				return
			}
			if err != nil { // Running the line tells what is wrong with it.
				st.Text, _, _ = strings.Cut(text[st.Offset:], "\n")
			}
			if !yield(st.Offset, st.Text) {
				return
			}
		}
	}
}
