package page

import (
	"testing"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/testkit/harness"
)

// hold keeps back the requests that match a pattern. It calls act, and returns once one of them is waiting.
func (p *tab) hold(pattern string, act func()) (release func()) {
	p.Helper()
	held := make(chan fetch.RequestID, 16)
	release = p.intercept(pattern, fetch.RequestStageRequest, func(id fetch.RequestID) { held <- id })
	act()
	harness.Eventually(p, pattern+" is asked for", func() bool { return len(held) > 0 })
	return release
}

func TestOnlyWhatWasMeantIsRun(t *testing.T) {
	t.Parallel()
	sb := newSandbox(t, api.SandboxRequest{Engine: "postgres", Dataset: "library"})
	p := newBrowser(t).open(sb.PlaygroundURL)
	const write = "UPDATE books SET published = published + 1 WHERE id = 2"

	p.fill("Query text", "SELECT 1; "+write)
	p.key("a", chromedp.ModifierCtrl)
	p.press("Explain")
	p.sees(".failed", "Explain takes one statement")

	p.fill("Query text", write)
	release := p.hold("*/find-statement*", func() { p.press("Run") })
	p.press("Stop")
	p.sees(".failed", "Stopped. Nothing was run.")
	release()

	p.press("New tab")
	release = p.hold("*/sessions*", func() { p.start(write) })
	p.press("Close Query 2")
	p.sees("dialog", "What it is running will be stopped.")
	p.press("Close the tab")
	p.lists(".tab .clipped", "Query 1")
	release()

	// The second click of a double click can come after the first one's run has ended.
	p.press("Run")
	p.sees(".done", "1 row affected")
	evaluate[bool](p, control("Run")+".dispatchEvent(new MouseEvent('click', {detail: 2}))")
	p.run("SELECT published FROM books WHERE id = 2")
	p.lists(".output td", "1816")

	// Stop reaches the gate before the text does.
	release = p.hold("*/execute*", func() { p.start(endless) })
	p.press("Stop")
	p.waitFor("performance.getEntriesByType('resource').some(e => e.name.includes('/cancel'))")
	release()
	p.sees(".failure.cancelled", "Stopped")

	p.run("BEGIN; SAVEPOINT here; SELECT 1/0")
	p.sees(".session", "The transaction has failed")
	p.lists(".session button", "Roll back")
	p.run("ROLLBACK TO here")
	p.run(`\dt`)
	p.sees(".failure", "a command of psql")
	p.lists(".session button", "Commit|Roll back")
	p.press("Sign out")
	p.sees("dialog", "An open transaction will be rolled back.")
	p.key(kb.Escape)
	p.waitFor("!document.querySelector('dialog')")
	p.press("Roll back")
	p.seesNo(".session", "transaction")
}

func TestTextThatTheBrowserCannotKeep(t *testing.T) {
	t.Parallel()
	p := newBrowser(t).open(newSandbox(t, api.SandboxRequest{Engine: "sqlite"}).PlaygroundURL)
	p.idle()
	const warnsOfLeaving = "!dispatchEvent(new Event('beforeunload', {cancelable: true}))"
	evaluate[bool](p, "Storage.prototype.setItem = () => { throw new DOMException('full', 'QuotaExceededError') }, true")
	p.waitFor("!" + warnsOfLeaving)
	p.fill("Query text", "SELECT 'precious'")
	p.sees(".failed", "cannot keep the text")
	p.waitFor(warnsOfLeaving)
	p.press("Sign out")
	p.sees("dialog", "text that is not saved")
	p.press("Discard and sign out")
	p.sees("h1", "Sign in")
}
