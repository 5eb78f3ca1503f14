package postgres

import (
	"errors"
	"io"
	"iter"
	"strings"

	syntax "github.com/sqlgate/sqlgate/internal/syntax/postgres"
)

func splitText(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		script := syntax.NewScript(strings.NewReader(text))
		for st, err := script.Next(); err == nil; {
			next, nextErr := script.Next()
			typed := st.Text
			// The Text of a meta-command lacks its name, and that of COPY its rows.
			if st.Command != "" || st.Data != nil {
				end := next.Offset
				if errors.Is(nextErr, io.EOF) {
					end = len(text)
				}
				typed = strings.TrimSpace(text[st.Offset:max(st.Offset, end)])
			}
			if !yield(st.Offset, typed) {
				return
			}
			st, err = next, nextErr
		}
	}
}
