package platform

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sqlgate/sqlgate/internal/auth"
	"github.com/sqlgate/sqlgate/internal/course"
	"github.com/sqlgate/sqlgate/internal/grade"
	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/testkit/harness"
	"github.com/sqlgate/sqlgate/internal/testkit/site"
	"github.com/sqlgate/sqlgate/internal/tutor"
)

// An mcpClient is the official TypeScript client, connected.
type mcpClient struct {
	*testing.T
	in  io.WriteCloser
	out *json.Decoder
	// close ends the client, and with it any command that it started.
	close func()

	Instructions string
	Tools        []struct {
		Name, Description string
		InputSchema       tutor.ToolParameters
		Annotations       struct{ ReadOnlyHint, DestructiveHint bool }
	}
}

type mcpResult struct {
	Content []struct{ Text string }
	IsError bool
	// Rejected is the client's error, if the call gave no result.
	Rejected string
}

func (r mcpResult) text() (text string) {
	for _, block := range r.Content {
		text += block.Text
	}
	return text
}

// connectMCP takes the endpoint's URL, or a command with its arguments.
func connectMCP(t *testing.T, token string, target ...string) *mcpClient {
	t.Helper()
	cmd := exec.Command(harness.Program(t, "node-mcp"), append([]string{"testdata/mcp.js"}, target...)...)
	var messages strings.Builder
	cmd.Env, cmd.Stderr = append(os.Environ(), "SQLGATE_TOKEN="+token), &messages
	in, err := cmd.StdinPipe()
	site.Must(t, err)
	out, err := cmd.StdoutPipe()
	site.Must(t, err)
	site.Must(t, cmd.Start())
	c := &mcpClient{T: t, in: in, out: json.NewDecoder(out)}
	c.close = sync.OnceFunc(func() {
		if err := errors.Join(in.Close(), cmd.Wait()); err != nil || messages.Len() > 0 {
			t.Errorf("the client ended with %v: %s", err, &messages)
		}
	})
	t.Cleanup(c.close)
	site.Must(t, c.out.Decode(c))
	return c
}

func (c *mcpClient) start(name, arguments string) {
	_, err := fmt.Fprintf(c.in, `{"name": %q, "arguments": %s}`+"\n", name, arguments)
	site.Must(c, err)
}

func (c *mcpClient) result() (result mcpResult) {
	site.Must(c, c.out.Decode(&result))
	return result
}

func (c *mcpClient) call(name, arguments string) mcpResult {
	c.start(name, arguments)
	return c.result()
}

func (c *mcpClient) fails(name, arguments string, parts ...string) {
	c.Helper()
	result := c.call(name, arguments)
	if !result.IsError {
		c.Errorf("%s %s: got %+v, want isError", name, arguments, result)
	}
	harness.Contains(c, result.text(), parts...)
}

func overBothTransports(t *testing.T, test func(t *testing.T, connect func(token string) *mcpClient)) {
	for name, target := range map[string][]string{"http": {g.URL + "/mcp"}, "stdio": {harness.Binary(t), "mcp", "--url", g.URL}} {
		t.Run(name, func(t *testing.T) {
			test(t, func(token string) *mcpClient { return connectMCP(t, token, target...) })
		})
	}
}

// toolCases are called in order. Every tool needs one.
var toolCases = []struct {
	name, arguments, want string
	readOnly              bool
}{
	{"run_command", `{"command": "SELECT title FROM books WHERE id = 2"}`, `"rows":[["Emma"]]`, false},
	{"describe_schema", `{}`, `"name":"books"`, true},
	{"write_file", `{"path": "week1/é.sql", "content": "SELECT 1"}`, "Saved week1/é.sql.", false},
	{"read_file", `{"path": "week1/é.sql"}`, "SELECT 1", true},
	{"list_directory", `{}`, "week1/", true},
	{"search_files", `{"pattern": "select"}`, "week1/é.sql:1: SELECT 1", true},
	{"delete_file", `{"path": "week1/é.sql"}`, "Deleted week1/é.sql.", false},
	{"read_history", `{}`, `"statement":"SELECT title FROM books WHERE id = 2"`, true},
	{"list_assignments", `{}`, `"prompt":"Make u.","points":1,"attempts_used":1,"attempts_left":2,"best_score":0`, true},
	{"list_submissions", `{"assignment": "week", "exercise": "make"}`, `"name":"refuses NULL","passed":false`, true},
	{"run_code", `{"code": "result = query('SELECT title FROM books WHERE id = 2')", "session": "books"}`, `"result":[{"title":"Emma"}]`, false},
	{"code_sessions", `{}`, `[{"name":"books"`, false},
}

func TestTheOfficialClientCallsEveryTool(t *testing.T) {
	c := newClass(t, course.Assignment{Title: "Tables", Engine: "sqlite", Attempts: 3, Exercises: []course.Exercise{{
		ID: "make", Prompt: "Make u.", Solution: "CREATE TABLE u (a INT NOT NULL) -- SECRET",
		Checks: []grade.Check{{Name: "refuses NULL", Query: "INSERT INTO u VALUES (NULL) -- SECRET", Expect: grade.Fails}},
	}}})
	c.submit(c.enrol("neighbour"), "make", "CREATE TABLE u (a INT) -- SECRET").is(t, http.StatusOK)
	plain := fromJSON[api.ToolList](t, asAdmin(t, http.MethodGet, "/v1/tools", "").body)
	overBothTransports(t, func(t *testing.T, connect func(string) *mcpClient) {
		sb := newSandbox(t, api.SandboxRequest{Engine: "sqlite", Dataset: "library", Profile: "extended", Course: c.name})
		c.submit(sb, "make", "CREATE TABLE u (a INT)").is(t, http.StatusOK)
		before := c.seenBy(sb, "assignments").body
		client := connect(sb.Token)
		harness.Contains(t, client.Instructions, "sqlite", `"library"`)

		readOnly := map[string]bool{}
		for _, tc := range toolCases {
			readOnly[tc.name] = tc.readOnly
			if result := client.call(tc.name, tc.arguments); result.IsError || !strings.Contains(result.text(), tc.want) || strings.Contains(result.text(), "SECRET") {
				t.Errorf("%s: got %+v, want %s", tc.name, result, tc.want)
			}
		}
		if len(client.Tools) != len(plain.Tools) {
			t.Errorf("%d tools, and %d in /v1/tools", len(client.Tools), len(plain.Tools))
		}
		for _, tool := range client.Tools {
			if want, called := readOnly[tool.Name]; !called || tool.Annotations.ReadOnlyHint != want || tool.Annotations.DestructiveHint == want {
				t.Errorf("%s has no case, or the wrong annotations: %+v", tool.Name, tool.Annotations)
			}
			harness.Contains(t, toJSON(t, plain.Tools), toJSON(t, tutor.ToolFunction{Name: tool.Name, Description: tool.Description, Parameters: tool.InputSchema}))
		}

		client.fails("run_command", `{"command": "ATTACH ':memory:' AS other"}`, `"code":"blocked"`, `"hint"`)
		client.fails("run_command", `{"command": "SELECT 6 * 7; SELECT * FROM nothing_here"}`, "[[42]]", "no such table")
		client.fails("run_code", `{"code": "import os"}`, `"rule":"python.import"`, "not allowed")
		client.fails("read_file", `{"name": "a"}`, "It takes path")
		client.fails("list_submissions", `{"exercise": "\u0000"}`, "invalid_arguments")
		harness.Contains(t, client.call("submit", `{}`).Rejected, "-32602", `"submit"`)
		if after := c.seenBy(sb, "assignments").body; after != before {
			t.Errorf("the attempts were %s, and are %s", before, after)
		}
	})
}

func TestMCPWithAReadOnlyToken(t *testing.T) {
	overBothTransports(t, func(t *testing.T, connect func(string) *mcpClient) {
		sb := newSandbox(t, api.SandboxRequest{Engine: "sqlite", Dataset: "library"})
		token := issueTutor(t, sb, true)
		client := connect(token.Secret)
		harness.Contains(t, client.Instructions, "may only read")
		for _, tool := range client.Tools {
			if !tool.Annotations.ReadOnlyHint || tool.Name == "write_file" || tool.Name == "delete_file" {
				t.Errorf("listed %s with %+v", tool.Name, tool.Annotations)
			}
		}
		harness.Contains(t, client.call("run_command", `{"command": "SELECT count(*) FROM loans"}`).text(), "[[16]]")
		client.fails("run_command", `{"command": "DELETE FROM loans"}`, "This token may only read")
		harness.Contains(t, client.call("write_file", `{"path": "a", "content": "b"}`).Rejected, "This token may only read")

		g.Do(t, http.MethodDelete, pathOf(sb)+"/tutor-tokens/"+token.ID, nil, nil)
		result := client.call("describe_schema", `{}`)
		harness.Contains(t, result.Rejected+result.text(), "was withdrawn")
	})
}

const endless = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"

func running(t *testing.T, sb api.Sandbox) func() bool {
	return func() bool {
		return strings.Contains(asAdmin(t, http.MethodGet, pathOf(sb)+"/connections", "").body, `"running":true`)
	}
}

func TestCancellingAnMCPCallStopsItsQuery(t *testing.T) {
	overBothTransports(t, func(t *testing.T, connect func(string) *mcpClient) {
		sb := newSandbox(t, api.SandboxRequest{Engine: "sqlite"})
		client := connect(sb.Token)
		client.start("run_command", `{"command": "`+endless+`"}`)
		harness.Eventually(t, "the query runs", running(t, sb))
		_, err := io.WriteString(client.in, "null\n")
		site.Must(t, err)
		harness.Contains(t, client.result().Rejected, "abort")
		harness.Eventually(t, "the query has stopped", func() bool { return !running(t, sb)() })
		harness.Contains(t, client.call("run_command", `{"command": "SELECT 6 * 7"}`).text(), "[[42]]")
	})
}

const listTools = `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`

func postMCP(t *testing.T, token, body string, headers ...string) answer {
	t.Helper()
	return send(t, token, http.MethodPost, "/mcp", strings.NewReader(body), headers...)
}

const cancelFirst = `{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}`

func TestOnlyItsOwnClientCancelsAnMCPCall(t *testing.T) {
	sb := newSandbox(t, api.SandboxRequest{Engine: "sqlite"})
	answered := make(chan answer)
	go func() {
		answered <- postMCP(t, sb.Token, `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "run_command", "arguments": {"command": "`+endless+`"}}}`, "Mcp-Session-Id", "a")
	}()
	harness.Eventually(t, "the query runs", running(t, sb))
	postMCP(t, sb.Token, cancelFirst, "Mcp-Session-Id", "b").is(t, http.StatusAccepted)
	postMCP(t, issueTutor(t, sb, true).Secret, cancelFirst, "Mcp-Session-Id", "a").is(t, http.StatusAccepted)
	postMCP(t, newSandbox(t, api.SandboxRequest{Engine: "sqlite"}).Token, cancelFirst, "Mcp-Session-Id", "a").is(t, http.StatusAccepted)
	if !running(t, sb)() {
		t.Error("another client stopped the query")
	}
	postMCP(t, sb.Token, cancelFirst, "Mcp-Session-Id", "a").is(t, http.StatusAccepted)
	(<-answered).is(t, http.StatusOK, `"isError":true`, "cancelled")
}

func TestACancellationWaitsForNoTurn(t *testing.T) {
	sb := newSandbox(t, api.SandboxRequest{Engine: "sqlite"})
	for {
		impatient, stop := context.WithTimeout(t.Context(), time.Second)
		turn, err := g.Runner.Scheduler.Requests.Wait(impatient, sb.ID)
		stop()
		if err != nil { // The sandbox's turns are all taken.
			break
		}
		defer turn.Release()
	}
	answered := make(chan answer, 1)
	go func() {
		answered <- postMCP(t, sb.Token, `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "list_directory"}}`)
	}()
	harness.Eventually(t, "the waiting call is answered", func() bool {
		postMCP(t, sb.Token, cancelFirst).is(t, http.StatusAccepted)
		return len(answered) > 0
	})
	(<-answered).is(t, http.StatusOK, `"isError":true`, "cancel")
}

// The TypeScript client speaks an earlier version of the protocol, which has sessions and a handshake.
func TestTheLatestProtocolVersion(t *testing.T) {
	sb := newSandbox(t, api.SandboxRequest{Engine: "sqlite"})
	const meta = `"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}`
	post := func(method, params string, headers ...string) answer {
		body := fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": %q, "params": {%s}}`, method, params+meta)
		return postMCP(t, sb.Token, body, append(headers, "Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", method)...)
	}
	post("server/discover", "").is(t, http.StatusOK, "private sqlite database", `"cacheScope":"private"`)
	post("tools/list", "").is(t, http.StatusOK, "run_command", `"cacheScope":"private"`)
	post("tools/call", `"name": "run_command", "arguments": {"command": "SELECT 6 * 7"}, `, "Mcp-Name", "run_command").is(t, http.StatusOK, "[[42]]")
	// It must end at once, or it would keep a turn and outlast its token.
	post("subscriptions/listen", `"notifications": {"toolsListChanged": true}, `).is(t, http.StatusOK)
}

func TestWhatTheMCPEndpointRefuses(t *testing.T) {
	sb := newSandbox(t, api.SandboxRequest{Engine: "sqlite"})
	for _, origin := range []string{g.URL, allowedOrigin} {
		postMCP(t, sb.Token, listTools, "Origin", origin).is(t, http.StatusOK, "run_command")
	}
	for _, origin := range []string{"https://other.example", "null", allowedOrigin + ".other.example", g.URL + "0"} {
		postMCP(t, sb.Token, listTools, "Origin", origin).is(t, http.StatusForbidden, "cors_origins")
	}
	// A reverse proxy passes its own name on as Host. So does a browser after DNS rebinding, but with an Origin.
	postMCP(t, sb.Token, listTools, "Host", "other.example").is(t, http.StatusOK)
	postMCP(t, sb.Token, listTools, "Host", "other.example", "Origin", "http://other.example").is(t, http.StatusForbidden)
	preflight := send(t, "", http.MethodOptions, "/mcp", nil, "Origin", allowedOrigin)
	harness.Contains(t, preflight.header.Get("Access-Control-Allow-Headers"), "Authorization", "Mcp-Protocol-Version", "Mcp-Session-Id")

	send(t, "", http.MethodPost, "/mcp?access_token="+sb.Token, strings.NewReader(listTools)).is(t, http.StatusUnauthorized)
	postMCP(t, g.Token, listTools).is(t, http.StatusForbidden, "a staff token is for no one sandbox")
	send(t, sb.Token, http.MethodGet, "/mcp", nil).is(t, http.StatusMethodNotAllowed)
	postMCP(t, sb.Token, "["+listTools+"]").is(t, http.StatusBadRequest, "not a batch")
	postMCP(t, sb.Token, `{"params": {"a": [`+strings.Repeat("0,", 2000)+`0]}}`).is(t, http.StatusBadRequest, "JSON tokens")
	for _, body := range []string{"", "{", "null", "{}", "\xff", `{"jsonrpc": "2.0", "id": 1, "method": "tools/call"}`, `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": null}`} {
		if got := postMCP(t, sb.Token, body); got.status != http.StatusBadRequest && !strings.Contains(got.body, `"error"`) {
			t.Errorf("%q: %d %s", body, got.status, got.body)
		}
	}
	// A MultiReader hides the length.
	large := io.MultiReader(strings.NewReader(listTools + strings.Repeat(" ", 300_000)))
	send(t, sb.Token, http.MethodPost, "/mcp", large).is(t, http.StatusRequestEntityTooLarge)
}

func TestTheMCPCommand(t *testing.T) {
	s, sb := newShell(t), newSandbox(t, api.SandboxRequest{Engine: "sqlite"})
	harness.Contains(t, s.run(2, "mcp"), "give --sandbox")
	harness.Contains(t, s.run(2, "mcp", "--read-only"), "needs --sandbox")
	harness.Contains(t, s.run(2, "mcp", "--url", g.URL), "SQLGATE_TOKEN")

	if out := s.run(0, "mcp", "--sandbox", sb.ID); out != "" {
		t.Errorf("without a client it printed %q", out)
	}

	client := connectMCP(t, "", harness.Binary(t), "mcp", "--data-dir", g.Config().DataDir, "--sandbox", sb.ID, "--read-only")
	client.fails("run_command", `{"command": "CREATE TABLE t (a)"}`, "This token may only read")
	harness.Contains(t, s.run(0, "tutor", "list", sb.ID), "sqlgate mcp", "only read")
	client.close()
	asAdmin(t, http.MethodGet, pathOf(sb)+"/tutor-tokens", "").is(t, http.StatusOK, `"tokens":[]`)

	token := fromJSON[auth.IssuedTutorToken](t, s.run(0, "tutor", "create", sb.ID, "--name", "helper", "--json"))
	harness.Contains(t, s.run(0, "tutor", "withdraw", sb.ID, token.ID), "withdrew")
	s.env = []string{"SQLGATE_TOKEN=" + token.Secret}
	harness.Contains(t, s.run(2, "mcp"), "was withdrawn")
}
