package redis

import (
	"iter"
	"math"
	"strings"

	syntax "github.com/sqlgate/sqlgate/internal/syntax/redis"
)

func splitText(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for s, err := range syntax.Script(strings.NewReader(text), math.MaxInt32) {
			typed := string(s.Text)
			switch {
			case err != nil: // Running the rest tells what is wrong with it.
				typed = text[s.Offset:]
			case typed == "":
				typed = string(s.Command.Append(nil))
			}
			if !yield(s.Offset, typed) {
				return
			}
		}
	}
}
