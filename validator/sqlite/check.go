package sqlite

import (
	"fmt"
	"io"
	"iter"

	"github.com/sqlgate/sqlgate/internal/sqlitetext"
	"github.com/sqlgate/sqlgate/validator"
)

// Check judges each statement of a saved script as a request of its own. Dot
// commands are the sqlite3 shell's business and are passed over.
func Check(r io.Reader, p *validator.Policy) iter.Seq2[validator.Finding, error] {
	return func(yield func(validator.Finding, error) bool) {
		for s, err := range sqlitetext.Read(r) {
			if err != nil {
				yield(validator.Finding{}, fmt.Errorf("line %d: %w", s.Line, err))
				return
			}
			if s.IsDotCommand() {
				continue
			}
			f := validator.Finding{Line: s.Line, Text: s.Text}
			f.Verdict, f.Unreadable = Judge(s.Text, p)
			if !yield(f, nil) {
				return
			}
		}
	}
}
