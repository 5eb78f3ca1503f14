// Package tutor gives an AI tutor tools that act on one learner's sandbox: its
// database, under the learner's own policy, its workspace of saved scripts, and the learner's coursework.
package tutor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sqlgate/sqlgate/internal/audit"
	"github.com/sqlgate/sqlgate/internal/course"
	"github.com/sqlgate/sqlgate/internal/history"
	"github.com/sqlgate/sqlgate/internal/python"
	"github.com/sqlgate/sqlgate/internal/query"
	"github.com/sqlgate/sqlgate/internal/run"
	"github.com/sqlgate/sqlgate/internal/sandbox"
)

// A Service carries out tool calls, by whichever transport they came.
type Service struct {
	Manager *sandbox.Manager
	Runner  *run.Runner
	Courses *course.Service
	Python  *python.Service
	History *history.Store
	Audit   *audit.Log
}

// A call is one use of a tool: by whom, on which sandbox, and with what.
type call struct {
	*Service
	caller run.Caller
	arguments
}

// The codes of failures, besides those of a query.
const (
	UnknownTool      = "unknown_tool"
	InvalidArguments = "invalid_arguments"
	PathRefused      = "path_refused"
	NotFound         = "not_found"
	QuotaExceeded    = "quota_exceeded"
)

// A ToolError says why a call failed, in words that a model can act on.
type ToolError struct {
	Code     string `json:"code" enum:"unknown_tool,invalid_arguments,path_refused,not_found,quota_exceeded,blocked,syntax,runtime,database,timeout,limit,cancelled"`
	Message  string `json:"message"`
	Rule     string `json:"rule,omitempty"`
	Category string `json:"category,omitempty"`
	Hint     string `json:"hint,omitempty"`
	// These are as in the error of a query.
	ServerCode string `json:"server_code,omitempty"`
	Line       int    `json:"line,omitempty"`
	Column     int    `json:"column,omitempty"`
}

func (e *ToolError) Error() string { return e.Message }

func failure(code, format string, args ...any) *ToolError {
	return &ToolError{Code: code, Message: fmt.Sprintf(format, args...)}
}

// A ToolResult is the outcome of a call.
type ToolResult struct {
	Success bool       `json:"success"`
	Output  string     `json:"output" doc:"Text for the model. A command that fails still has the results of its earlier statements here."`
	Error   *ToolError `json:"error,omitempty"`

	Result          json.RawMessage `json:"result,omitempty" doc:"From run_code: the value of the variable result."`
	Truncated       *bool           `json:"truncated,omitempty" doc:"From run_code: whether the output was cut."`
	ExecutionTimeMS float64         `json:"execution_time_ms,omitempty" doc:"From run_code: the time that the gate took."`
}

// Call runs a tool on the caller's sandbox, with a JSON object of arguments. It returns an
// error only for a fault that is not the call's.
func (s *Service) Call(ctx context.Context, caller run.Caller, name string, body json.RawMessage) (ToolResult, error) {
	result, err := call{Service: s, caller: caller}.dispatch(ctx, name, body)
	if failed, ok := errors.AsType[*ToolError](err); ok {
		result.Error, err = failed, nil
	}
	result.Success = err == nil && result.Error == nil
	return result, err
}

func (c call) dispatch(ctx context.Context, name string, body json.RawMessage) (_ ToolResult, err error) {
	var names []string
	for _, t := range tools() {
		usable := t.usable(c.caller.ReadOnly)
		if usable {
			names = append(names, t.name)
		}
		if t.name != name {
			continue
		}
		if !usable {
			const rule = "tool.read_only"
			c.recordRefusal(rule, name)
			return ToolResult{}, &ToolError{Code: string(query.Blocked), Rule: rule, Message: "This token may only read, so it cannot use " + name + ".", Hint: run.ReadOnlyHint}
		}
		if c.arguments, err = t.arguments(body); err != nil {
			return ToolResult{}, err
		}
		if c.path, err = c.CleanPath(c.caller, c.path); err != nil {
			return ToolResult{}, fileFailure(err)
		}
		return t.run(ctx, c)
	}
	return ToolResult{}, failure(UnknownTool, "There is no tool %.60q. The tools are %s.", name, strings.Join(names, ", "))
}

// recordRefusal audits what a tool itself refused. The proxy audits statements.
func (c call) recordRefusal(rule, excerpt string) {
	sb := c.caller.Sandbox
	entry := audit.Entry{
		Event: audit.Refused, Engine: sb.Engine, Sandbox: sb.ID, Learner: sb.Learner,
		Course: sb.Course, Staff: c.caller.Staff, Agent: c.caller.Tutor, Client: c.caller.Address, Rule: rule, Excerpt: excerpt,
	}
	c.Audit.Record(entry)
	if entry.ByLearner() {
		c.History.Refused(sb, rule, audit.Excerpt([]byte(excerpt)))
	}
}

// readyCaller readies the caller's database, as a login does.
func (c call) readyCaller(ctx context.Context) (caller run.Caller, err error) {
	caller = c.caller
	caller.Sandbox, err = c.Manager.Find(ctx, caller.Sandbox.Engine, caller.Sandbox.Database.Name)
	return caller, err
}

// arguments are those of all tools. path has been cleaned, and is empty for the top folder.
type arguments struct{ command, path, content, pattern, code, session, end, assignment, exercise string }

func (t tool) arguments(body json.RawMessage) (arguments, error) {
	// OpenAI's clients hand over a call's arguments as a string that holds the object.
	var inner string
	if json.Unmarshal(body, &inner) == nil {
		body = json.RawMessage(inner)
	}
	var given map[string]json.RawMessage
	if len(bytes.TrimSpace(body)) > 0 && json.Unmarshal(body, &given) != nil {
		return arguments{}, failure(InvalidArguments, "The arguments must be a JSON object.")
	}
	var args arguments
	fields := map[string]*string{
		"command": &args.command, "path": &args.path, "content": &args.content, "pattern": &args.pattern,
		"code": &args.code, "session": &args.session, "end": &args.end, "assignment": &args.assignment, "exercise": &args.exercise,
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.ContainsFunc(t.parameters, func(p parameter) bool { return p.name == name }) {
			return args, failure(InvalidArguments, "%s has no argument %.60q. It takes %s.", t.name, name, t.signature())
		}
		if json.Unmarshal(given[name], fields[name]) != nil {
			return args, failure(InvalidArguments, "The argument %q must be a string.", name)
		}
	}
	for _, p := range t.parameters {
		// A file may be empty, if it is said to be.
		if !p.optional && *fields[p.name] == "" && (p.name != "content" || string(given[p.name]) != `""`) {
			return args, failure(InvalidArguments, "%s needs the argument %q.", t.name, p.name)
		}
	}
	return args, nil
}

func (t tool) signature() string {
	names := make([]string, len(t.parameters))
	for i, p := range t.parameters {
		names[i] = p.name
	}
	if len(names) == 0 {
		return "none"
	}
	return strings.Join(names, " and ")
}
