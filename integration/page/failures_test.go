package page

import (
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/chromedp"

	"github.com/sqlgate/sqlgate/dialects/sqlite"
	"github.com/sqlgate/sqlgate/internal/engine"
	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/testkit/harness"
)

func TestAFailedRunShowsNoOldResult(t *testing.T) {
	t.Parallel()
	sb := newSandbox(t, api.SandboxRequest{Engine: "sqlite", Dataset: "library"})
	p := newBrowser(t).open(sb.PlaygroundURL)
	balancer := func(id fetch.RequestID) {
		_, _ = chromedp.Call(p.ctx, fetch.FulfillRequest, fetch.FulfillRequestParams{RequestID: id, ResponseCode: http.StatusServiceUnavailable, Body: []byte("<b>No backend")})
	}
	for i, lose := range []func(fetch.RequestID){p.drop, balancer} {
		p.run("SELECT title FROM books")
		p.sees(".output", "Emma")
		end := p.intercept("*/execute*", fetch.RequestStageResponse, lose)
		p.run("UPDATE books SET published = published + 1 WHERE id = 2")
		p.sees(".failed", []string{"cannot be reached", "status 503"}[i], "may have run all the same")
		p.lists(".output td", "")
		end()
		p.run("SELECT published FROM books WHERE id = 2")
		p.lists(".output td", fmt.Sprint(1816+i))
	}

	end := p.intercept("*/v1/*", fetch.RequestStageRequest, p.drop)
	p.press("Run")
	p.sees(".failed", "Nothing was run.")
	p.screen("offline")
	p.press("History")
	p.sees(".failure", "cannot be reached", "Try again in a moment")
	end()
	p.press("Try again")
	p.sees("td", "SELECT published")
}

func TestARestartOfTheGate(t *testing.T) {
	t.Parallel()
	options := harness.Options{Engines: []engine.Definition{sqlite.Engine()}, Dir: filepath.Join(harness.TempDir(t), "data"), Config: "drain_timeout: 1s\n"}
	first := harness.Start(t, options)
	var sb, noisy api.Sandbox
	first.Do(t, http.MethodPost, "/v1/sandboxes", api.SandboxRequest{Learner: "learner-01", Engine: "sqlite", Dataset: "library", Course: "db101"}, &sb)
	first.Do(t, http.MethodPost, "/v1/sandboxes", api.SandboxRequest{Learner: "learner-02", Engine: "sqlite", Course: "db101"}, &noisy)
	chromium := newBrowser(t)
	p := chromium.open(sb.PlaygroundURL)
	p.run("ATTACH 'passengers.db' AS passengers")
	for range 600 {
		first.As(noisy.Token).Do(t, http.MethodPost, pathOf(noisy)+"/execute", api.QueryRequest{Query: "ATTACH 'loop' AS loop"}, nil)
	}
	p.run("BEGIN")
	p.run("DELETE FROM loans")
	p.sees(".session", "A transaction is open")

	p.check(first.Close())
	p.press("Commit")
	p.sees(".failed", "cannot be reached")
	address, err := url.Parse(first.URL)
	p.check(err)
	options.Config += "ports: {http: " + address.Port() + "}"
	second := harness.Start(t, options)

	// Whether or not the page has noticed by now, this is not run outside the transaction that the learner believes in.
	p.run("DELETE FROM loans")
	p.sees(".failed", "Nothing was run.")
	p.sees(".session", "session has ended", "was rolled back")
	p.screen("ended")
	p.run("SELECT count(*) > 0 FROM loans")
	p.lists(".output td", "1")

	staff := chromium.open(second.URL + "/")
	staff.signIn(second.Token)
	staff.press("Refusals")
	staff.lists("[aria-label='Refusals by learner'] td.number", "600|1")
	staff.sees("td", "learner-01", "ATTACH 'passengers.db' AS passengers")
	staff.screen("refusals")
}

func TestGettingIn(t *testing.T) {
	t.Parallel()
	sb := newSandbox(t, api.SandboxRequest{Engine: "sqlite", Learner: strings.Repeat("long", 40) + markup})
	chromium := newBrowser(t)
	half, _, _ := strings.Cut(sb.PlaygroundURL, "&token")
	p := chromium.open(half)
	p.sees(".failed", "This address has no token")
	p.screen("sign-in")
	p.signIn(half)
	p.sees(".failed", "This link is cut short")
	p.signIn(sb.PlaygroundURL[:len(sb.PlaygroundURL)-5])
	p.sees(".failed", "It was not copied whole")
	p.signIn("“" + sb.Token + "”")
	p.sees("h1", "longlong")
	p.idle()
	p.screen("long-name")

	stalled := chromium.newTab(g.URL)
	end := stalled.intercept("*/v1/*", fetch.RequestStageRequest, func(fetch.RequestID) {})
	stalled.do(chromedp.Navigate(sb.PlaygroundURL))
	stalled.sees(".waiting", "Loading…")
	stalled.sees(".late", "slow to answer")
	end()
	stalled.sees("h1", "longlong")

	g.Do(t, http.MethodPost, pathOf(sb)+"/rotate", nil, nil)
	p.press("Run")
	p.sees(".failed", "it has been withdrawn")
	p.sees("h1", "Sign in")
}

func TestThePageWorksWithoutItsBundle(t *testing.T) {
	t.Parallel()
	p := newBrowser(t).newTab(g.URL)
	p.intercept("*/bundle/*", fetch.RequestStageRequest, p.drop)
	p.do(chromedp.Navigate(newSandbox(t, api.SandboxRequest{Engine: "postgres"}).PlaygroundURL))
	p.sees("textarea", "")
	p.fill("Query text", "SELECT 1;\nSELECT nothing")
	p.press("Run", "Line 2, column 8")
	p.waitFor("document.activeElement.selectionStart === 17")
	p.screen("textarea")
}

func TestTheFirstLoadIsSmallAndFromTheGateAlone(t *testing.T) {
	t.Parallel()
	p := newBrowser(t).open(newSandbox(t, api.SandboxRequest{Engine: "postgres", Dataset: "library"}).PlaygroundURL)
	p.sees(".cm-line", "SELECT")
	p.sees("aside", "None yet")
	p.mu.Lock()
	t.Logf("the first load is %.0f kB", p.transferred/1000)
	if p.transferred < 100_000 || p.transferred > 400_000 {
		t.Errorf("the first load, with the editor, is %.0f bytes", p.transferred)
	}
	p.mu.Unlock()

	var policies [2]string
	for i := range policies {
		policies[i] = evaluate[string](p, "fetch('.').then(r => r.headers.get('Content-Security-Policy'))")
	}
	harness.Contains(t, policies[0], "default-src 'none'", "script-src 'self';", "connect-src 'self';", "require-trusted-types-for 'script'")
	if policies[0] == policies[1] || strings.Contains(policies[0], "unsafe") {
		t.Errorf("the policies are %q", policies)
	}
	if status := evaluate[int](p, "fetch('static/absent.js').then(r => r.status)"); status != http.StatusNotFound {
		t.Errorf("a missing file has the status %d", status)
	}
}
