// Package interpreter runs Python's Starlark dialect, with Python's usual built-ins and errors that say what
// to write instead. It bounds neither time nor memory, so an Interpreter belongs in a process of its own.
package interpreter

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/sqlgate/sqlgate/internal/query"
)

const (
	resultName = "result"
	// maxDepth is Python's default. It is checked once in depthSteps of the interpreter's steps.
	maxDepth, depthSteps = 1000, 500
)

// A Host is all that code can reach.
type Host interface {
	Print(text string)
	// Query returns the result of a text's last statement. An error ends the run.
	Query(text string) (query.Statement, error)
}

// An Interpreter keeps its variables from one run to the next.
type Interpreter struct {
	globals globals
	runs    int
}

// New returns an Interpreter with no variables.
func New(host Host) *Interpreter {
	in := &Interpreter{globals: globals{values: builtins(host)}}
	in.globals.values[globalsName] = &in.globals
	return in
}

// Run returns the variable result as JSON of at most maxResult bytes, or nil unless this run has set or changed it.
func (in *Interpreter) Run(code string, maxResult int) (result json.RawMessage, failed *Failure) {
	defer func() {
		// Built-ins panic when they are asked for a list longer than any memory.
		if recover() != nil {
			result, failed = nil, &Failure{Code: query.Limit, Message: tooLarge}
		}
	}()
	in.runs++
	code, name := normalized(code), fmt.Sprint("run ", in.runs)
	earlier, _ := in.result(maxResult) // One that cannot be written has been reported already.
	in.globals.resultSet = false
	if err := in.execute(name, code); err != nil {
		return nil, in.explain(err, name, code)
	}
	result, err := in.result(maxResult)
	switch {
	case !in.globals.resultSet && bytes.Equal(result, earlier):
		return nil, nil
	case errors.Is(err, errTooLong):
		return nil, &Failure{Code: query.Limit, Message: fmt.Sprintf("The code ran, but result is longer than %d bytes as JSON.", maxResult), Hint: "Set it to a summary or a slice."}
	case err != nil:
		return nil, &Failure{Code: Runtime, Message: fmt.Sprintf("The code ran, but result cannot be given as JSON: %v.", err)}
	}
	return result, nil
}

func (in *Interpreter) execute(name, code string) error {
	options := syntax.FileOptions{Set: true, While: true, TopLevelControl: true, GlobalReassign: true, Recursion: true}
	file, err := options.Parse(name, code, 0)
	if err != nil {
		return err
	}
	file.Stmts = bindInGlobals(file.Stmts)
	// With every name predeclared, none is looked up among Starlark's own built-ins.
	program, err := starlark.FileProgram(file, func(string) bool { return true })
	if err != nil {
		return err
	}
	thread := &starlark.Thread{OnMaxSteps: func(t *starlark.Thread) {
		t.SetMaxExecutionSteps(t.Steps + depthSteps)
		if t.CallStackDepth() > maxDepth {
			t.Cancel(tooDeep)
		}
	}}
	thread.SetMaxExecutionSteps(depthSteps)
	_, err = program.Init(thread, in.globals.values)
	return err
}

func (in *Interpreter) result(limit int) (json.RawMessage, error) {
	value := in.globals.values[resultName]
	if value == nil {
		return nil, nil
	}
	return (&encoder{comma: ",", colon: ":", limit: limit, forAPI: true}).encode(value)
}
