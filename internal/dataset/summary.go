package dataset

import (
	"fmt"
	"slices"
)

const maxNotes = 100

// summary gathers what the instructor should know after a load.
type summary struct {
	notes   []string
	kinds   []string
	dropped map[string]int
}

// Dropped counts one thing that the load left out. Name it in the singular, as
// in "OWNER TO statement" or "DEFINER clause".
func (s *summary) Dropped(what string) {
	if s.dropped == nil {
		s.dropped = map[string]int{}
	}
	if s.dropped[what] == 0 {
		s.kinds = append(s.kinds, what)
	}
	s.dropped[what]++
}

// Note adds a line to the summary, once.
func (s *summary) Note(format string, args ...any) {
	switch note := fmt.Sprintf(format, args...); {
	case slices.Contains(s.notes, note):
	case len(s.notes) < maxNotes:
		s.notes = append(s.notes, note)
	case len(s.notes) == maxNotes:
		s.notes = append(s.notes, "further notes were left out")
	}
}

// Notes returns the summary, with lines such as "12 OWNER TO statements dropped".
func (s *summary) Notes() []string {
	var lines []string
	for _, what := range s.kinds {
		lines = append(lines, counted(s.dropped[what], what)+" dropped")
	}
	return append(lines, s.notes...)
}

func counted(n int, what string) string {
	if n == 1 {
		return "1 " + what
	}
	return fmt.Sprintf("%d %ss", n, what)
}
