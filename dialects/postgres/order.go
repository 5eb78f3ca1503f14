package postgres

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/sqlgate/sqlgate/internal/pgtext"
	"github.com/sqlgate/sqlgate/internal/query"
)

// order finds the outermost ORDER BY of the last statement, and writes the query
// again with every column as a further sort key.
func order(text string, columns int) query.Order {
	tokens := outerTokens(text)
	if len(tokens) == 0 || !tokens[0].IsAny("select", "with", "values", "table", "(") {
		return query.Order{}
	}
	keyword := func(from int, words ...string) int {
		for i := max(from, 1); i < len(tokens); i++ {
			if tokens[i].IsAny(words...) && !tokens[i-1].IsAny(".", "as") {
				return i
			}
		}
		return len(tokens)
	}
	by := keyword(0, "order")
	if by == len(tokens) || keyword(by, "returning") < len(tokens) {
		return query.Order{}
	}
	result := query.Order{Sorted: true}
	if at := keyword(by, "offset") + 1; at < len(tokens) {
		if tokens[at].Kind != pgtext.Integer || at+1 < len(tokens) && tokens[at+1].Kind != pgtext.Word {
			return result
		}
		result.Offset, _ = strconv.Atoi(string(tokens[at].Text)) // An Integer token has at most nine digits.
	}
	last := tokens[keyword(by, "limit", "offset", "fetch", "for")-1]
	rewrite := func(direction string) string {
		var keys strings.Builder
		for column := range columns {
			fmt.Fprintf(&keys, ", %d %s", column+1, direction)
		}
		return text[:last.Start+len(last.Text)] + keys.String()
	}
	result.Ascending, result.Descending = rewrite("ASC"), rewrite("DESC")
	return result
}

// outerTokens returns the last statement's tokens that no brackets enclose.
func outerTokens(text string) (tokens []pgtext.Token) {
	lex := pgtext.Lexer{Text: []byte(text)}
	depth, ended := 0, false
	for t := lex.Next(); t.Kind != pgtext.End; t = lex.Next() {
		if t.IsAny(")", "]") {
			depth--
		}
		switch {
		case depth > 0:
		case t.Is(";"):
			ended = true
		case ended:
			tokens, ended = append(tokens[:0], t), false
		default:
			tokens = append(tokens, t)
		}
		if t.IsAny("(", "[") {
			depth++
		}
	}
	return tokens
}
