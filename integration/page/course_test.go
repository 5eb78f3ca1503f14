package page

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/sqlgate/sqlgate/internal/auth"
	"github.com/sqlgate/sqlgate/internal/course"
	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/testkit/harness"
)

const (
	unread = "SELECT title FROM books WHERE id NOT IN (SELECT book_id FROM loans)"
	joins  = `{"title": "Joins", "engine": "sqlite", "dataset": "library", "due": "2099-02-01T23:59:00Z", "attempts": 4, "exercises": [
	{"id": "unread", "points": 2, "solution": "` + unread + `",
	 "prompt": "List the **titles** that nobody has borrowed.\n\n- Use ` + "`loans`" + `, &amp; see [the notes](https://notes.example/joins).\n- ` + markup + ` ![a chart](https://notes.example/chart.png) [no](javascript:alert(1))"},
	{"id": "cheap", "prompt": "List the title and price of each book that costs less than 9.", "solution": "SELECT title, price FROM books WHERE price < 9"},
	{"id": "reviews", "points": 3, "prompt": "Make a table of reviews, with one to five stars.", "solution": "CREATE TABLE reviews (stars INTEGER CHECK (stars BETWEEN 1 AND 5))",
	 "checks": [{"name": "takes five stars", "query": "INSERT INTO reviews VALUES (5)", "expect": "succeeds"}, {"name": "refuses six stars", "query": "INSERT INTO reviews VALUES (6)", "expect": "fails"}]}]}`
)

func publish(t *testing.T, in string) {
	t.Helper()
	g.Do(t, http.MethodPut, "/v1/courses/"+in+"/assignments/joins", json.RawMessage(joins), nil)
}

func staffToken(t *testing.T, role auth.Role, in string) string {
	t.Helper()
	var issued auth.IssuedToken
	g.Do(t, http.MethodPost, "/v1/tokens", api.TokenRequest{Name: string(role) + "-1", Role: role, Course: in}, &issued)
	return issued.Secret
}

func (p *tab) submit(answer string) {
	p.Helper()
	p.idle()
	p.fill("Query text", answer)
	p.press("Submit")
}

func TestAnAssignment(t *testing.T) {
	t.Parallel()
	publish(t, "homework")
	p := newBrowser(t).open(newSandbox(t, api.SandboxRequest{Engine: "sqlite", Dataset: "library", Course: "homework"}).PlaygroundURL)
	p.press("Assignments")
	p.sees("main", "Due Feb 1, 2099", "4 attempts left", markup, "Use loans, & see the notes")
	p.lists(".markdown strong", "titles")
	p.lists(".markdown a[href^='https://notes.example/']", "the notes|a chart")
	p.waitFor("document.querySelectorAll('.markdown a').length === 2")
	p.screen("assignments")

	p.press("Open unread of Joins")
	p.sees(".prompt", "nobody has borrowed")
	p.run("SELECT title FROM books WHERE id < 4")
	p.sees(".output", "Emma")
	p.sees(".prompt", "4 attempts left")
	p.press("Submit")
	p.sees(".verdict", "Not right yet", "Missing from the answer", "Should not be there")
	p.lists(".verdict th", "title|title")
	p.sees(".feedback", "Submitted. Not right yet.")
	p.sees(".prompt", "3 attempts left")
	p.screen("differences")
	p.submit(unread)
	p.sees(".verdict", "Correct")
	p.sees(".prompt", "2 of 2 points")

	p.press("Assignments", "Open cheap of Joins")
	p.submit("SELECT title, price FROM books WHERE price <= 9")
	p.sees(".verdict", "a small database", "books", "It should give", "The answer gives")
	p.screen("counterexample")

	p.press("Assignments", "Open reviews of Joins")
	p.submit("CREATE TABLE reviews (stars INTEGER)")
	p.sees(".verdict li", "takes five stars", "Failed")
	p.sees(".verdict", "Partly right")
	p.press("Submissions")
	p.lists("summary strong", "reviews|cheap|unread|unread")
	p.sees("details[open]", "CREATE TABLE reviews (stars INTEGER)")
	p.screen("submissions")
	p.press("History")
	p.sees("td", "WHERE id < 4")
	p.screen("history")
}

func TestAnInstructorsWeek(t *testing.T) {
	t.Parallel()
	const in = "week"
	token := staffToken(t, auth.Instructor, in)
	newSandbox(t, api.SandboxRequest{Learner: "outsider", Engine: "sqlite", Course: "elsewhere"})
	chromium := newBrowser(t)
	p := chromium.open(g.URL + "/")
	p.signIn(token)
	p.sees("main", "no assignment yet")
	p.waitFor("!document.querySelector('header select')")

	uploadDataset(p)
	class := enrolClass(p, in)
	publish(t, in)
	handIn := func(learner, exercise, answer string) {
		g.As(class[learner].Token).Do(t, http.MethodPost, pathOf(class[learner])+"/submissions", course.Answer{Assignment: "joins", Exercise: exercise, Text: answer}, nil)
	}
	handIn("student-1", "unread", unread)
	handIn("student-1", "cheap", "SELECT title FROM books")
	for _, answer := range []string{"SELECT title FROM books", "SELECT titel FROM books", "SELECT '" + markup + "'"} {
		handIn("student-2", "unread", answer)
	}
	handIn("student-3", "unread", "select title  from books;")
	execute(t, class["student-2"], "SELECT titel FROM books")
	followProgress(p)
	visitLearner(p, class["student-2"])
	manageLearner(p, class["student-3"])

	p.press("Staff", "New token")
	p.fill("Whose it is", "assistant-1")
	p.press("Make the token", "Copy token")
	p.screen("new-token")
	assistant := chromium.open(g.URL + "/")
	assistant.signIn(p.clipboard())
	assistant.press("Learners")
	assistant.sees("td", "student-1")
	assistant.seesNo("button", "Manage")
	assistant.seesNo("nav", "Staff")
	p.press("Done")
	p.screen("tokens")
	p.press("Withdraw the token of assistant-1", "Withdraw")
	p.seesNo("td", "assistant-1")
	assistant.press("Refresh")
	assistant.sees(".failed", "withdrawn")

	p.press("Sign out", "Discard and sign out")
	p.sees("h1", "Sign in")
	p.do(chromedp.NavigateBack(), chromedp.Reload())
	p.sees("h1", "Sign in")
	p.mu.Lock()
	defer p.mu.Unlock()
	if history := strings.Join(p.visited, " "); strings.Contains(history, "token=") || strings.Contains(history, token) || !strings.Contains(history, "view=learners") {
		t.Errorf("the browser's history has %s", history)
	}
}

func uploadDataset(p *tab) {
	p.press("Datasets", "Upload a dataset")
	dump := harness.File(p, "Pets.sql", "CREATE TABLE pets (name TEXT);\nINSERT INTO nowhere VALUES (1);")
	p.attach("File", dump)
	p.choose("Engine", "SQLite")
	p.press("Upload")
	p.sees("dialog .failed", "Pets.sql", "nowhere")
	p.screen("upload")
	p.check(os.Chtimes(dump, time.Time{}, time.Now().Add(time.Hour)))
	p.press("Upload")
	p.sees("dialog .failed", "Pets.sql has changed since you chose it")
	p.attach("File", harness.File(p, "Pets.csv", "name,age\n"+strings.Repeat("Rex,3\n", 20_000)))
	evaluate[bool](p, "new MutationObserver(() => window.progressed ||= !!document.querySelector('progress')).observe(document.body, {subtree: true, childList: true}), true")
	p.press("Upload")
	p.sees("dialog", "Loaded pets, with 20,000 rows")
	p.waitFor("window.progressed")
	p.press("Done")
	p.sees("tr", "(20,000)")
	p.screen("datasets")
}

func enrolClass(p *tab, in string) map[string]api.Sandbox {
	roster := "username,name\nstudent-1,Grace García\nstudent-2,İpek\nstudent-3," + markup + "\nstudent-4," + strings.Repeat("N", 200) + "\n"
	for i := 5; i <= 60; i++ {
		roster += fmt.Sprintf("student-%d,\n", i)
	}
	p.press("Learners", "Enrol a roster")
	p.attach("Roster", harness.File(p, "class.csv", roster))
	p.choose("Engine", "SQLite")
	p.screen("enrol")
	p.press("Enrol")
	p.sees("dialog", "60 learners, with 60 new sandboxes")
	p.press("Download the logins")
	logins := p.downloaded("logins.csv")
	p.press("Done")

	var page api.SandboxPage
	g.Do(p, http.MethodGet, "/v1/sandboxes?course="+in, nil, &page)
	class := map[string]api.Sandbox{}
	for _, sb := range page.Sandboxes {
		class[sb.Learner] = sb
		harness.Contains(p, logins, sb.PlaygroundURL)
	}
	p.lists(".total strong", "60|60|60|0 B")
	p.lists("tr:nth-child(n+9):nth-child(-n+11) .learner", "student-9|student-10|student-11")
	p.sees("tr:first-child", "never", " kB")
	p.seesNo("main", "outsider")
	p.waitFor("(e => e.scrollWidth <= e.clientWidth)(document.querySelector('.scroll'))")
	p.press("Next")
	p.sees("main", "51 to 60 of 60")
	p.waitFor("document.querySelectorAll('tbody tr').length === 10")
	p.waitFor("document.activeElement.matches('.loader')")
	for search, want := range map[string]string{"Garcia": "Grace García", "ipek": "İpek", "García Grace": "Grace García"} {
		p.fill("Find a learner", search)
		p.waitFor(fmt.Sprintf("new URLSearchParams(location.hash).get('search') === %q && !document.querySelector('[aria-busy=true]')", search))
		p.lists(".learner a", want)
	}
	p.fill("Find a learner", "student-4")
	p.sees("td", "student-49")
	p.screen("learners")
	return class
}

func followProgress(p *tab) {
	p.press("Progress")
	p.lists(".total strong", "60|57|1|2|0")
	p.screen("progress")
	p.press("Mistakes in unread")
	p.sees("dialog li:first-child", "2 learners", "no such column: titel")
	p.screen("mistakes")
	p.press("Close", "3 tries by student-2 at unread: Stuck")
	p.sees("dialog", markup, "Not right yet")
	p.screen("answers")
	p.press("Close", "Extend for student-2", "Save")
	p.sees("tr", "Due Feb 8, 2099")
	p.press("Download grades")
	harness.Contains(p, p.downloaded("week-joins.csv"), "student-1,2,0,0,2", "student-60,0,0,0,0")
}

func visitLearner(p *tab, sb api.Sandbox) {
	p.press("Stuck")
	p.lists(".learner a", "İpek")
	p.press("History of student-2")
	p.sees(".banner", "This sandbox belongs to İpek")
	p.sees("td", "no such column: titel")
	p.press("Submissions")
	p.sees("summary", "unread")
	p.press("Query")
	p.run("SELECT 'looking'")
	p.screen("visit")
	p.press("History")
	p.sees("tr:first-child", "looking", "instructor-1")
	p.press("← Back to the class")
	p.lists(".learner a", "İpek")
	harness.Eventually(p, "the visit's session has ended", func() bool { return len(g.Proxy.Connections(sb.ID)) == 0 })
}

func manageLearner(p *tab, sb api.Sandbox) {
	now := func() (current api.Sandbox) {
		g.Do(p, http.MethodGet, pathOf(sb), nil, &current)
		return current
	}
	execute(p.T, sb, "DROP TABLE loans")
	p.press("Learners", "Manage student-3", "Reset", "Reset")
	p.sees("dialog .feedback", "The database was reset.")
	if result := execute(p.T, sb, "SELECT * FROM loans"); !result.Success {
		p.Errorf("after the reset: %v", result.Error)
	}
	p.fill("Days from now", "100")
	p.press("Extend")
	p.sees("dialog .feedback", "Its life was changed.")
	if days := now().ExpiresAt.Sub(sb.CreatedAt).Hours() / 24; days < 100 || days > 101 {
		p.Errorf("it expires after %.1f days", days)
	}
	p.press("Freeze")
	p.sees("dialog .feedback", "It is frozen.")
	p.press("Withdraw the link", "Withdraw the link")
	p.sees("dialog .feedback", "no longer work")
	p.waitFor("document.querySelectorAll('dialog').length === 1 && document.activeElement.textContent === 'Withdraw the link'")
	p.press("Copy link")
	if current := now(); !current.Frozen || current.Token == sb.Token || p.clipboard() != current.PlaygroundURL {
		p.Errorf("the sandbox is %+v, and the copied link %q", current, p.clipboard())
	}
	p.screen("manage")
	p.key(kb.Escape)
	p.sees("tr", "Frozen")
}

func TestAnAdminChoosesACourse(t *testing.T) {
	t.Parallel()
	newSandbox(t, api.SandboxRequest{Learner: "zz-inside", Engine: "sqlite", Course: "zoology"})
	newSandbox(t, api.SandboxRequest{Learner: "zz-alone", Engine: "sqlite"})
	chromium := newBrowser(t)
	p := chromium.open(g.URL + "/")
	p.focus("Stay signed in on this computer")
	p.key(" ")
	p.signIn(g.Token)
	p.press("Learners")
	p.choose("Course", "A")
	p.sees("th", "Course")
	p.fill("Find a learner", "zz-")
	p.lists(".learner a", "zz-alone|zz-inside")
	p.choose("Course", "z")
	p.lists(".learner a", "zz-inside")

	other := chromium.open(g.URL + "/")
	other.press("Sign out")
	p.sees("h1", "Sign in")
}
