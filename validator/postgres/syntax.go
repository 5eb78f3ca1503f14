package postgres

import (
	"errors"
	"regexp"

	"github.com/pganalyze/pg_query_go/v6/parser"
)

// syntaxError restores what pg_query drops from the grammar's errors: the SQLSTATE and the hint.
func syntaxError(err error) *ReadError {
	failure := &ReadError{Code: "42601", Message: err.Error()}
	syntax, ok := errors.AsType[*parser.Error](err)
	if ok {
		failure.Position = syntax.Cursorpos
	}
	if quotesText.MatchString(failure.Message) {
		return failure
	}
	for _, known := range grammarErrors {
		if known.message.MatchString(failure.Message) {
			failure.Code, failure.Hint = known.code, known.hint
			break
		}
	}
	// The two kinds of escape share a message, and only their source tells them apart.
	if ok && failure.Message == "invalid Unicode escape" {
		failure.Hint = `Unicode escapes must be \XXXX or \+XXXXXX.`
		if syntax.Filename == "scan.l" {
			failure.Code, failure.Hint = "22025", `Unicode escapes must be \uXXXX or \UXXXXXXXX.`
		}
	}
	return failure
}

// quotesText matches the plain syntax errors, which go on to repeat any amount of the learner's text.
var quotesText = regexp.MustCompile(`^[^"]* at or near "`)

// grammarErrors are those of gram.y and scan.l that have a hint, or a SQLSTATE other than 42601.
var grammarErrors = []struct {
	message    *regexp.Regexp
	code, hint string
}{
	{regexp.MustCompile(`^LIMIT #,# syntax`), "42601", "Use separate LIMIT and OFFSET clauses."},
	{regexp.MustCompile(`^missing argument$`), "42601", "Use NONE to denote the missing argument of a unary operator."},
	{regexp.MustCompile(`^unrecognized row security option`), "42601", "Only PERMISSIVE or RESTRICTIVE policies are supported currently."},
	{regexp.MustCompile(`^UNENCRYPTED PASSWORD`), "0A000", "Remove UNENCRYPTED to store the password in encrypted form instead."},
	{regexp.MustCompile(`^frame (start|end)`), "42P20", ""},
	{regexp.MustCompile(`^(precision for type float|column number must be|unrecognized (JSON encoding|partitioning strategy))`), "22023", ""},
	{regexp.MustCompile(`^(modulus|remainder) for hash partition provided`), "42710", ""},
	{regexp.MustCompile(`^(role name "none" is reserved|\w+ cannot be used as a role name)`), "42939", ""},
	{regexp.MustCompile(`^invalid byte sequence`), "22021", ""},
	{regexp.MustCompile(`^[^"]*(not (yet )?implemented|(not|no longer|only|are) supported|constraints cannot be marked)|` +
		`^(CREATE SCHEMA IF NOT EXISTS cannot|current database cannot|aggregates cannot have output|an ordered-set aggregate with)`), "0A000", ""},
}
