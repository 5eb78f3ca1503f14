package interpreter

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/sqlgate/sqlgate/internal/query"
)

// Runtime is the code of an error that code meets while it runs.
const Runtime query.Code = "runtime"

const (
	tooLarge = "The code asked for a value that is too large for its memory."
	tooDeep  = "The code's recursion went more than 1,000 calls deep."
	// maxMessage bounds, in characters, an error, which can quote a whole value.
	maxMessage = 2000
)

// A Failure is why a run ended early.
type Failure struct {
	// Code is query.Syntax, query.Limit or Runtime.
	Code          query.Code
	Message, Hint string
	// Line counts from 1, and is 0 if no line is at fault.
	Line int
}

// explain turns an error from the run with that name and code into a Failure.
func (in *Interpreter) explain(err error, name, code string) *Failure {
	f, where := locate(err, name)
	line, _, _ := strings.Cut(fromLine(code, f.Line), "\n")
	missing, isUndefined := strings.CutPrefix(f.Message, "internal error: predeclared variable ")
	if isUndefined {
		f.Message = undefined(strings.TrimSuffix(missing, " is uninitialized"))
	}
	f.Message = fmt.Sprintf("%.*s", maxMessage, f.Message)
	lack := findLack(f.Message, line)
	switch {
	case strings.HasSuffix(f.Message, tooDeep):
		f.Code, f.Message, f.Hint = query.Limit, tooDeep, "Give the function a case that ends it, or use a loop."
	case strings.HasPrefix(f.Message, "excessive repeat"), strings.HasPrefix(f.Message, "repeat count"):
		f.Code, f.Message = query.Limit, tooLarge
	case lack != nil:
		f.Message, f.Hint = fmt.Sprintf("Starlark, this dialect of Python, does not support %s (%s).", lack.what, f.Message), lack.hint()
	case isUndefined && in.runs == 1:
		f.Hint = "This call began with no variables. They last only within a session, and until that ends."
	case f.Code == query.Syntax:
		f.Message = "syntax error: " + f.Message
	}
	f.Message += where
	return f
}

// locate finds an error's line in the run with that name. where is set if it arose in a function from an earlier run.
func locate(err error, name string) (f *Failure, where string) {
	if e, ok := errors.AsType[syntax.Error](err); ok {
		line := int(e.Pos.Line)
		// The parser's place is after the token that it did not expect.
		if strings.HasPrefix(e.Msg, "got newline") && e.Pos.Col == 1 {
			line = max(1, line-1)
		}
		return &Failure{Code: query.Syntax, Message: e.Msg, Line: line}, ""
	}
	if list, ok := errors.AsType[resolve.ErrorList](err); ok {
		return &Failure{Code: query.Syntax, Message: list[0].Msg, Line: int(list[0].Pos.Line)}, ""
	}
	f = &Failure{Code: Runtime, Message: err.Error()}
	if e, ok := errors.AsType[*starlark.EvalError](err); ok {
		// Wrong arguments are the caller's fault, but are found in the function's own frame.
		if len(e.CallStack) > 1 && strings.HasPrefix(e.Msg, "function "+e.CallStack.At(0).Name+" ") {
			e.CallStack.Pop()
		}
		for _, frame := range slices.Backward(e.CallStack) {
			switch {
			case frame.Pos.Line == 0: // a built-in
			case frame.Pos.Filename() == name:
				f.Line = int(frame.Pos.Line)
				return f, where
			case where == "":
				where = fmt.Sprintf(" (in %.60s, on line %d of an earlier call)", frame.Name, frame.Pos.Line)
			}
		}
	}
	return f, where
}
