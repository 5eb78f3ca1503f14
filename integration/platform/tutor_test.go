package platform

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/sqlgate/sqlgate/internal/audit"
	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/testkit/harness"
	"github.com/sqlgate/sqlgate/internal/tutor"
)

// A lesson is the same few steps in one engine's language.
type lesson struct{ object, read, write, refused string }

// markup must reach a page as text.
const markup = `<img src=x onerror=alert(1)><b>bold</b>`

var lessons = map[string]lesson{
	"postgres": {"books", "SELECT title FROM books WHERE id = 2", "UPDATE books SET title = '" + markup + "' WHERE id = 2", "SELECT pg_sleep(1)"},
	"mariadb":  {"books", "SELECT title FROM books WHERE id = 2", "UPDATE books SET title = '" + markup + "' WHERE id = 2", "CREATE USER other"},
	"sqlite":   {"books", "SELECT title FROM books WHERE id = 2", "UPDATE books SET title = '" + markup + "' WHERE id = 2", "ATTACH ':memory:' AS other"},
	"redis":    {"book:2", "HGET book:2 title", "HSET book:2 title '" + markup + "'", "FLUSHALL"},
	"mongodb":  {"books", "db.books.find({_id: 2})", "db.books.updateOne({_id: 2}, {$set: {title: '" + markup + "'}})", "db.dropDatabase()"},
}

// callTool takes the names and values of arguments in turn.
func callTool(t *testing.T, sb api.Sandbox, name string, arguments ...string) (result tutor.ToolResult) {
	t.Helper()
	body := map[string]string{}
	for pair := range slices.Chunk(arguments, 2) {
		body[pair[0]] = pair[1]
	}
	g.As(sb.Token).Do(t, http.MethodPost, pathOf(sb)+"/tools/"+name, body, &result)
	return result
}

func wantOutput(t *testing.T, result tutor.ToolResult, output string) {
	t.Helper()
	if !result.Success || result.Output != output {
		t.Errorf("got %s, want the output %q", toJSON(t, result), output)
	}
}

func wantCode(t *testing.T, result tutor.ToolResult, code string) {
	t.Helper()
	if result.Success || result.Error == nil || result.Error.Code != code {
		t.Errorf("got %s, want the code %s", toJSON(t, result), code)
	}
}

func TestToolDefinitionsAreInFunctionCallingForm(t *testing.T) {
	got := asAdmin(t, http.MethodGet, "/v1/tools", "")
	got.is(t, http.StatusOK, `{"tools":[{"type":"function","function":{"name":"run_command","description":"`, `"parameters":{"type":"object","properties":{},"required":[]}`, `"read_only":["describe_schema","read_file",`)
	var signatures []string
	for _, tool := range fromJSON[api.ToolList](t, got.body).Tools {
		signatures = append(signatures, tool.Function.Name+"("+strings.Join(tool.Function.Parameters.Required, ",")+")")
	}
	const want = "run_command(command) describe_schema() read_file(path) write_file(path,content) list_directory() search_files(pattern) delete_file(path) " +
		"read_history() list_assignments() list_submissions() run_code(code) code_sessions()"
	if got := strings.Join(signatures, " "); got != want {
		t.Errorf("the tools are %s", got)
	}
}

func TestDatabaseTools(t *testing.T) {
	for engine, l := range lessons {
		t.Run(engine, func(t *testing.T) {
			sb := newSandbox(t, api.SandboxRequest{Engine: engine, Dataset: "library"})
			harness.Contains(t, callTool(t, sb, "describe_schema").Output, `"name":"`+l.object+`"`)
			harness.Contains(t, callTool(t, sb, "run_command", "command", l.read).Output, "Emma")
			refusal := callTool(t, sb, "run_command", "command", l.refused)
			wantCode(t, refusal, "blocked")
			harness.Contains(t, toJSON(t, refusal.Error), `"rule":"`+engine+".", `"hint"`)
			if result := callTool(t, sb, "run_command", "command", "pwd"); result.Success {
				t.Errorf("a shell command ran: %+v", result)
			}
		})
	}
}

func TestWorkspaceTools(t *testing.T) {
	sb, neighbour := newSandbox(t, api.SandboxRequest{Engine: "sqlite"}), newSandbox(t, api.SandboxRequest{Engine: "sqlite"})
	wantOutput(t, callTool(t, sb, "list_directory"), "")
	const script = "-- é\x00\r\nSELECT COUNT(*) FROM books;\n"
	wantOutput(t, callTool(t, sb, "write_file", "path", `./week1\count.sql`, "content", script), "Saved week1/count.sql.")
	wantOutput(t, callTool(t, sb, "write_file", "path", "week1/deep/notes.txt", "content", ""), "Saved week1/deep/notes.txt.")
	wantOutput(t, callTool(t, sb, "write_file", "path", "week10.sql", "content", "count(*)"), "Saved week10.sql.")
	g.Do(t, http.MethodPost, pathOf(sb)+"/reset", nil, nil)

	wantOutput(t, callTool(t, sb, "read_file", "path", "week1/count.sql"), script)
	wantOutput(t, callTool(t, sb, "list_directory", "path", "."), "week1/\nweek10.sql")
	wantOutput(t, callTool(t, sb, "list_directory", "path", "week1/"), "count.sql\ndeep/")
	wantOutput(t, callTool(t, sb, "search_files", "pattern", "count(*)", "path", "week1"), "week1/count.sql:2: SELECT COUNT(*) FROM books;")
	wantOutput(t, callTool(t, sb, "search_files", "pattern", "*.SQL"), "week1/count.sql\nweek10.sql")
	wantOutput(t, callTool(t, sb, "search_files", "pattern", "**/*.sql"), "week1/count.sql\nweek10.sql")
	wantOutput(t, callTool(t, sb, "search_files", "pattern", "week1/*"), "week1/count.sql")
	wantCode(t, callTool(t, sb, "list_directory", "path", "week1/count.sql"), tutor.InvalidArguments)
	wantCode(t, callTool(t, neighbour, "read_file", "path", "week10.sql"), tutor.NotFound)
	wantCode(t, callTool(t, sb, "list_directory", "path", "week2"), tutor.NotFound)
	wantCode(t, callTool(t, sb, "write_file", "path", "week1", "content", "x"), tutor.InvalidArguments)
	wantCode(t, callTool(t, sb, "write_file", "path", "week10.sql/x", "content", "x"), tutor.InvalidArguments)

	large := strings.Repeat("x", 6000)
	wantOutput(t, callTool(t, sb, "write_file", "path", "a", "content", large), "Saved a.")
	wantOutput(t, callTool(t, sb, "write_file", "path", "a", "content", large), "Saved a.")
	wantCode(t, callTool(t, sb, "write_file", "path", "b", "content", large), tutor.QuotaExceeded)
	wantOutput(t, callTool(t, sb, "delete_file", "path", "a"), "Deleted a.")
	wantCode(t, callTool(t, sb, "delete_file", "path", "a"), tutor.NotFound)
	wantOutput(t, callTool(t, sb, "write_file", "path", "b", "content", large), "Saved b.")
}

func TestToolArguments(t *testing.T) {
	sb := newSandbox(t, api.SandboxRequest{Engine: "sqlite"})
	call := func(name, body string) answer { return asAdmin(t, http.MethodPost, pathOf(sb)+"/tools/"+name, body) }
	call("describe_schema", "").is(t, http.StatusOK, `"success":true`)
	call("run_command", `"{\"command\": \"SELECT 6 * 7\"}"`).is(t, http.StatusOK, `[[42]]`)
	call("bash", "{}").is(t, http.StatusNotFound, `"code":"unknown_tool"`, "run_command")
	for _, body := range []string{`{}`, `[]`, `"text"`, `{"path": "a"}`, `{"path": "a", "content": null}`, `{"path": 1, "content": ""}`, `{"path": "a", "content": "", "mode": "x"}`} {
		call("write_file", body).is(t, http.StatusOK, `"code":"invalid_arguments"`)
	}
}

func TestPathsOutOfTheWorkspaceAreRefusedAndAudited(t *testing.T) {
	sb := newSandbox(t, api.SandboxRequest{Engine: "sqlite"})
	paths := []string{
		"/a.sql", "//host/a", `\a`, `\\host\share`, `C:\a`, "c:a", "./C:/a", "~/a", "~", "file:///a", " /a",
		"..", "../a", "a/..", "a/../b", `..\a`, "a/../../b", "./../a", "a/.. /b",
		".env", "a/.git/config", "./.a", "...", "a\x00b", "a\nb", "a\u202eb",
	}
	calls := [][]string{{"read_file"}, {"write_file", "content", "x"}, {"list_directory"}, {"search_files", "pattern", "x"}, {"delete_file"}}
	for _, path := range paths {
		for _, call := range calls {
			wantCode(t, callTool(t, sb, call[0], append([]string{"path", path}, call[1:]...)...), tutor.PathRefused)
		}
	}
	wantOutput(t, callTool(t, sb, "list_directory"), "")
	audited := slices.DeleteFunc(g.AuditLog(t), func(e audit.Entry) bool { return e.Sandbox != sb.ID || e.Rule != "workspace.path" })
	if len(audited) != len(paths)*len(calls) || audited[0].Excerpt != paths[0] || audited[0].Learner != sb.Learner {
		t.Errorf("%d audit entries, want %d: %.300s", len(audited), len(paths)*len(calls), toJSON(t, audited))
	}
}
