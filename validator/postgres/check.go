package postgres

import (
	"errors"
	"io"
	"iter"

	"github.com/sqlgate/sqlgate/internal/pgtext"
	"github.com/sqlgate/sqlgate/validator"
)

// Check judges each statement of a script as psql would send it. It passes over
// COPY data and meta-commands, which psql handles by itself.
func Check(r io.Reader, p *validator.Policy) iter.Seq2[validator.Finding, error] {
	return func(yield func(validator.Finding, error) bool) {
		judge, script := NewJudge(), pgtext.NewScript(r)
		for {
			st, err := script.Next()
			if err != nil {
				if !errors.Is(err, io.EOF) {
					yield(validator.Finding{}, err)
				}
				return
			}
			if st.Command != "" {
				continue
			}
			f := validator.Finding{Line: st.Line, Text: st.Text}
			f.Verdict, f.Unreadable = judge.Query(p, []byte(st.Text))
			if !yield(f, nil) {
				return
			}
		}
	}
}
