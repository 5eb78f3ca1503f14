package tutor

import (
	"context"
)

type tool struct {
	name, description string
	effect            effect
	parameters        []parameter
	// run need not set Success. An error that is a *ToolError becomes the result's.
	run func(context.Context, call) (ToolResult, error)
}

// An effect is what a tool can do to a sandbox.
type effect uint8

const (
	reads   effect = iota // nothing
	queries               // whatever the caller's statements may
	writes                // its purpose is a change
)

func (t tool) usable(readOnly bool) bool { return !readOnly || t.effect != writes }

// text adapts a tool that gives nothing but its output.
func text(output func(context.Context, call) (string, error)) func(context.Context, call) (ToolResult, error) {
	return func(ctx context.Context, c call) (result ToolResult, err error) {
		result.Output, err = output(ctx, c)
		return result, err
	}
}

type parameter struct {
	name, description string
	optional          bool
}

func tools() []tool {
	file := parameter{name: "path", description: "The file's path in the workspace, such as week1/joins.sql."}
	folder := parameter{name: "path", description: "A folder of the workspace. Leave it out for the whole workspace.", optional: true}
	return []tool{
		{
			"run_command", "Run a database command in the learner's sandbox and return its result as JSON. Changes are kept. This is not a shell.", queries,
			[]parameter{{name: "command", description: "SQL, redis-cli lines or Mongo shell text, as the sandbox's engine takes it."}}, text(runCommand),
		},
		{"describe_schema", "List the sandbox's tables with their columns and keys, its collections, or its Redis keys with their types, as JSON.", reads, nil, text(describeSchema)},
		{"read_file", "Read one of the learner's saved scripts.", reads, []parameter{file}, text(readFile)},
		{
			"write_file", "Save a script in the learner's workspace, in place of any with that path. It is not run.", writes,
			[]parameter{file, {name: "content", description: "The file's whole text."}}, text(writeFile),
		},
		{"list_directory", "List the files and folders in a folder of the workspace, one on each line. A folder's name ends with a slash.", reads, []parameter{folder}, text(listDirectory)},
		{
			"search_files", "Find the lines of saved scripts that hold some text, as path:line: text, and the files whose names match.", reads,
			[]parameter{{name: "pattern", description: "Plain text to look for, in any case, or a pattern for file names such as *.sql."}, folder}, text(searchFiles),
		},
		{"delete_file", "Delete one of the learner's saved scripts.", writes, []parameter{file}, text(deleteFile)},
		{"read_history", "List the latest statements that were run in the sandbox, newest first, with their outcomes and errors, as JSON. The learner's own name no tutor or staff.", reads, nil, text(readHistory)},
		{
			"list_assignments", "List the learner's assignments with their due times, and each exercise's prompt, attempts left and best score, as JSON. Only the learner can hand in an answer.",
			reads, nil, text(listAssignments),
		},
		{
			"list_submissions", "List the latest answers that the learner has handed in, newest first, with their verdicts, as JSON.", reads,
			[]parameter{
				{name: "assignment", description: "An assignment's name. Leave it out for all.", optional: true},
				{name: "exercise", description: "An exercise's id. Leave it out for all.", optional: true},
			}, text(listSubmissions),
		},
		{
			"run_code", runCodeDescription(), queries,
			[]parameter{{name: "code", description: "The program."}, {name: "session", description: "Any name. Calls with the same one share their variables and functions. Leave it out to keep nothing.", optional: true}}, runCode,
		},
		{
			"code_sessions", "List your sessions of run_code as JSON, after ending one if you name it.", queries,
			[]parameter{{name: "end", description: "The name of a session to end. Its variables are lost.", optional: true}}, text(codeSessions),
		},
	}
}

// A Tool is a function-calling definition, as Ollama and OpenAI clients take it.
type Tool struct {
	Type     string       `json:"type" enum:"function"`
	Function ToolFunction `json:"function"`
	// ReadOnly stays out of the JSON, since a chat request may refuse members that it does not know.
	ReadOnly bool `json:"-"`
}

// A ToolFunction says what a tool does and takes.
type ToolFunction struct {
	Name        string         `json:"name"`
	Description string         `json:"description"`
	Parameters  ToolParameters `json:"parameters"`
}

// ToolParameters are the JSON Schema of a tool's arguments.
type ToolParameters struct {
	Type       string                  `json:"type" enum:"object"`
	Properties map[string]ToolProperty `json:"properties"`
	Required   []string                `json:"required" nullable:"false"`
}

// A ToolProperty is one argument.
type ToolProperty struct {
	Type        string `json:"type" enum:"string"`
	Description string `json:"description"`
}

// Definitions lists the tools, or those that a read-only caller can use.
func Definitions(readOnly bool) []Tool {
	var definitions []Tool
	for _, t := range tools() {
		if !t.usable(readOnly) {
			continue
		}
		schema := ToolParameters{Type: "object", Properties: map[string]ToolProperty{}, Required: []string{}}
		for _, p := range t.parameters {
			schema.Properties[p.name] = ToolProperty{"string", p.description}
			if !p.optional {
				schema.Required = append(schema.Required, p.name)
			}
		}
		definitions = append(definitions, Tool{"function", ToolFunction{t.name, t.description, schema}, readOnly || t.effect == reads})
	}
	return definitions
}
