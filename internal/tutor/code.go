package tutor

import (
	"context"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/sqlgate/sqlgate/internal/python/interpreter"
)

const maxSessionName = 100

func runCodeDescription() string {
	return "Run a short program in Starlark, a restricted dialect of Python, to compute over query results or to make test rows. " +
		"What it prints comes back as output, and the variable result as result. It has no files, network or modules, but math and json are there already.\n" +
		"query(text) runs a command in the learner's sandbox, and changes are kept. It returns the last statement's rows as a list of dicts, " +
		"or the number of rows changed, or on Redis and MongoDB the reply. A call has one connection, so put many writes between BEGIN and COMMIT.\n" +
		interpreter.Guide()
}

func runCode(ctx context.Context, c call) (ToolResult, error) {
	// A name is also a segment of a URL's path, which cannot be only dots.
	if name := c.session; utf8.RuneCountInString(name) > maxSessionName || strings.ContainsFunc(name, unicode.IsControl) || name == "." || name == ".." {
		return ToolResult{}, failure(InvalidArguments, "A session needs a name such as analysis, of at most %d characters on one line.", maxSessionName)
	}
	start := time.Now()
	outcome, err := c.Python.Run(ctx, c.caller, c.session, c.code)
	result := ToolResult{Output: outcome.Output, Result: outcome.Result, Truncated: &outcome.Truncated, ExecutionTimeMS: float64(time.Since(start).Microseconds()) / 1000}
	if outcome.Err != nil {
		result.Error = queryFailure(outcome.Err)
	}
	return result, err
}

func codeSessions(_ context.Context, c call) (string, error) {
	if c.end != "" && c.Python.End(c.caller, c.end) != nil {
		return "", failure(NotFound, "There is no session %.100q. Without end, this tool lists those there are.", c.end)
	}
	return asJSON(c.Python.Sessions(c.caller))
}
