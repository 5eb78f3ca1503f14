package page

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/http/client"
	"github.com/sqlgate/sqlgate/internal/testkit/harness"
)

func TestEachTabIsAConnection(t *testing.T) {
	t.Parallel()
	sb := newSandbox(t, api.SandboxRequest{Engine: "postgres", Dataset: "library"})
	p := newBrowser(t).open(sb.PlaygroundURL)
	p.run("BEGIN; UPDATE books SET title = 'First' WHERE id = 2")
	p.press("New tab")
	p.run("SELECT title FROM books WHERE id = 2")
	p.sees(".output", "Emma")
	p.start("UPDATE books SET title = title || ' and second' WHERE id = 2 RETURNING title")
	p.sees(".session", "Waiting for a lock that the tab Query 1 holds")
	p.screen("lock")
	p.press("Sandbox")
	p.sees("tr", "Waiting for a lock", "Held by: The tab Query 1")
	p.screen("sandbox")
	p.press("Query", "Query 1, in a transaction", "Commit", "Query 2, not saved")
	p.sees(".output", "First and second")

	// Both tabs look at their sessions in one request.
	p.idle()
	const asked = `{ const real = fetch, asked = []; window.fetch = (url, options) => (asked.push(url.split(/[/?]/).at(-2)), real(url, options));
		dispatchEvent(new Event('focus')); window.fetch = real; asked.join() }`
	if got := evaluate[string](p, asked); got != "sessions" {
		t.Errorf("on its return, the page asks for %q", got)
	}

	p.press("History")
	p.sees("main", "keeps no history", "RETURNING title")
	p.press("Query", "Close Query 2", "Close the tab")
	harness.Eventually(t, "one session is left", func() bool { return len(g.Proxy.Connections(sb.ID)) == 1 })
	p.do(chromedp.Navigate(g.URL + "/healthz"))
	harness.Eventually(t, "leaving the page has ended its session", func() bool { return len(g.Proxy.Connections(sb.ID)) == 0 })
}

func TestNoTextIsLost(t *testing.T) {
	t.Parallel()
	sb := newSandbox(t, api.SandboxRequest{Engine: "sqlite"})
	chromium := newBrowser(t)
	first := chromium.open(sb.PlaygroundURL)
	first.fill("Query text", "SELECT 'shared'")
	first.key("s", chromedp.ModifierCtrl)
	first.fill("Name", "../up.sql")
	first.key(kb.Enter)
	first.sees("dialog .failed", "parent folder")
	first.fill("Name", "a.sql")
	first.key(kb.Enter)
	first.sees(".script", "a.sql")

	second := chromium.open(sb.PlaygroundURL)
	second.editorHolds("SELECT 'shared'")
	first.fill("Query text", "SELECT 'first'")
	first.press("Save")
	first.sees(".feedback", "Saved.")
	second.fill("Query text", "SELECT 'second'")
	second.press("Save")
	second.sees("dialog", "a.sql was saved from somewhere else")
	second.fill("Name", "./a.sql")
	second.key(kb.Enter)
	second.sees("dialog .failed", "There is already a script with that name")
	second.screen("conflict")
	second.fill("Name", "<b>.sql")
	second.key(kb.Enter)
	second.sees(".script", "<b>.sql")
	var saved api.Workspace
	g.Do(t, http.MethodGet, pathOf(sb)+"/files", nil, &saved)
	if len(saved.Files) != 2 || saved.Files[0].Content != "SELECT 'second'" || saved.Files[1].Content != "SELECT 'first'" {
		t.Errorf("the scripts are %+v", saved.Files)
	}

	first.fill("Query text", "SELECT 'unsaved first'")
	second.fill("Query text", "SELECT 'unsaved second'")
	first.close()
	second.close()
	// A page may still be unloading when its tab is reported closed.
	third := chromium.newTab(g.URL)
	third.do(chromedp.Navigate(g.URL + "/static/icon.svg"))
	third.waitFor("Object.values(localStorage).filter(draft => draft.includes(\"'unsaved \")).length === 2")
	third.do(chromedp.Navigate(sb.PlaygroundURL))
	third.press("a.sql, not saved")
	third.editorHolds("SELECT 'unsaved first'")
	third.press("<b>.sql, not saved")
	third.editorHolds("SELECT 'unsaved second'")
	third.press("a.sql")
	third.editorHolds("SELECT 'unsaved first'")
	third.press("Delete a.sql", "Delete")
	third.seesNo(".script", "a.sql")

	third.press("Sign out", "Discard and sign out")
	third.sees("h1", "Sign in")
	third.waitFor("localStorage.length === 0 && !sessionStorage.token")
}

func TestTheSandboxView(t *testing.T) {
	t.Parallel()
	sb := newSandbox(t, api.SandboxRequest{Engine: "mariadb", Dataset: "library"})
	p := newBrowser(t).open(sb.PlaygroundURL)
	p.press("Sandbox")
	p.focus("Sandbox")
	for range 8 {
		p.key(kb.Tab)
		if strings.Contains(evaluate[string](p, "document.body.innerText"), sb.Password) {
			t.Fatal("the password shows unasked")
		}
	}
	p.press("Show the command")
	p.sees("code", sb.Command)
	p.press("Hide the command")
	p.seesNo("code", sb.Password)

	p.press("Take a snapshot")
	p.fill("Name", "before-loans")
	p.key(kb.Enter)
	p.sees("td", "before-loans")
	execute(t, sb, "DROP TABLE loans")

	// On a phone, what came of a control is in sight beside it.
	const inSight = "[...document.querySelectorAll('.feedback:not(:empty)')].map(e => e.getBoundingClientRect()).some(r => r.top >= 0 && r.bottom <= innerHeight + 1)"
	p.do(chromedp.EmulateViewport(phoneWidth, 500))
	p.press("Restore before-loans")
	p.screen("confirm")
	p.do(chromedp.EmulateViewport(phoneWidth, 500))
	p.press("Restore")
	p.sees(".feedback", "The database was restored.")
	p.waitFor(inSight)
	if result := execute(t, sb, "SELECT * FROM loans"); !result.Success {
		t.Errorf("after the restore: %v", result.Error)
	}
	p.press("Delete before-loans", "Delete")
	p.seesNo("td", "before-loans")

	p.press("Connect a tutor", "Make its token", "Copy token")
	p.sees("dialog", g.URL+"/mcp")
	p.screen("tutor")
	tutor := g.As(p.clipboard())
	var result client.Result
	tutor.Do(t, http.MethodPost, pathOf(sb)+"/execute", api.QueryRequest{Query: "DELETE FROM loans"}, &result)
	p.press("Done", "Withdraw the token of tutor", "Withdraw")
	p.sees("main", "None is connected")
	if status, _, _ := tutor.Try(http.MethodGet, "/v1/me", nil); result.Success || status != http.StatusUnauthorized {
		t.Errorf("the tutor could write: %v; its withdrawn token gives %d", result.Success, status)
	}
}
