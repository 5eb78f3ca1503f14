package page

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/testkit/harness"
)

// A lesson is one engine's words for what every learner does.
type lesson struct {
	profile, object    string
	read, write, begin string
	refused            string
	// wrong fails at the word marked.
	wrong, marked string
	// typed is completed from the schema.
	typed, completed string
	// slow runs until it is stopped. Redis has no such command.
	slow string
}

func sqlLesson(refused, slow string) lesson {
	return lesson{
		object: "books", read: "SELECT title FROM books WHERE id = 2;", write: "UPDATE books SET title = '" + markup + "' WHERE id = 2", begin: "BEGIN",
		refused: refused, slow: slow, wrong: "SELECT '😀', 1 FROM FROM books", marked: "FROM",
		typed: "SELECT * FROM books WHERE publi", completed: "SELECT * FROM books WHERE published",
	}
}

const endless = "SELECT count(*) FROM books a, books b, books c, books d, books e, books f, books g, books h, books i WHERE a.id + i.id <> b.id + c.id + d.id + e.id + f.id + g.id + h.id"

var lessons = map[string]lesson{
	"postgres": sqlLesson("SELECT pg_sleep(1)", endless),
	"mariadb":  sqlLesson("CREATE USER other", endless),
	"sqlite":   sqlLesson("ATTACH ':memory:' AS other", endless),
	"redis": {
		object: "book:2", read: "HGET book:2 title", write: "HSET book:2 title '" + markup + "'", begin: "MULTI", refused: "FLUSHALL",
		wrong: "INCR book:2", marked: "INCR", typed: "HGETALL author:", completed: "HGETALL author:1",
	},
	"mongodb": {
		profile: "app", object: "books", read: "db.books.find({_id: 2})", write: "db.books.updateOne({_id: 2}, {$set: {title: '" + markup + "'}})",
		begin:   "const s = db.getMongo().startSession()\ndb = s.getDatabase(db.getName())\ns.startTransaction()",
		refused: "db.adminCommand({shutdown: 1})", wrong: "db.books.find({title: oops})", marked: "oops", typed: "db.books.find({publi", completed: "db.books.find({published",
		slow: "db.books.aggregate([" + strings.Repeat(`{$set: {n: {$range: [0, 1000]}}}, {$unwind: "$n"}, `, 3) + `{$count: "all"}])`,
	},
}

func TestALessonOnEachEngine(t *testing.T) {
	for engine, l := range lessons {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			sb := newSandbox(t, api.SandboxRequest{Engine: engine, Dataset: "library", Course: "lessons", Profile: l.profile})
			p := newBrowser(t).open(sb.PlaygroundURL)
			p.sees("h1", sb.Learner)
			p.sees("aside", l.object, "staff can read them")
			p.waitFor("!location.href.includes('token')")
			p.press("Run")
			p.sees(".output", "Jane Austen")
			p.screen("query-" + engine)

			l.edit(p, sb)
			l.transact(p, sb)
			l.lookAfter(p, sb)
		})
	}
}

func (l lesson) edit(p *tab, sb api.Sandbox) {
	p.fill("Query text", l.typed[:len(l.typed)-1])
	p.key(l.typed[len(l.typed)-1:])
	p.sees(".cm-tooltip li:first-child", l.completed[strings.LastIndexAny(l.completed, " {")+1:])
	harness.Eventually(p, "a completion is chosen", func() bool { // The editor ignores a key that comes too soon after the list.
		p.key(kb.ArrowDown)
		return evaluate[bool](p, "Boolean(document.querySelector('.cm-tooltip [aria-selected]'))")
	})
	p.key(kb.Tab)
	p.sees(".cm-line", l.completed)

	p.fill("Query text", l.read+"\n"+l.wrong)
	p.key(kb.Enter, chromedp.ModifierCtrl)
	p.sees(".failure", "Line 2, column")
	p.lists(".error-mark", l.marked)
	p.sees(".error-line", l.wrong)
	p.sees("[class^=tok-]", "")
	p.screen("error-" + sb.Engine)
	p.key(kb.Home, chromedp.ModifierCtrl)
	p.key(kb.Enter, chromedp.ModifierCtrl)
	p.sees(".output", "Emma")
	p.sees(".feedback", "Ran statement 1 of 2")
	p.lists(".error-mark", "")

	refusal := execute(p.T, sb, l.refused).Error
	p.run(l.refused)
	p.sees(".failure.blocked", refusal.Message, refusal.Hint, refusal.Rule)

	if l.slow != "" {
		p.start(l.slow)
		harness.Eventually(p, "it runs", func() bool {
			connections := g.Proxy.Connections(sb.ID)
			return len(connections) == 1 && connections[0].Running
		})
		p.press("Stop")
		p.sees(".failure.cancelled", "Stopped")
		p.seesNo("button", "Stop")
	}
}

func (l lesson) transact(p *tab, sb api.Sandbox) {
	committed := func() bool { return strings.Contains(toJSON(p.T, execute(p.T, sb, l.read).Results), "bold") }
	for _, ending := range []string{"Roll back", "Commit"} {
		p.run(l.begin)
		p.run(l.write)
		p.sees(".session", "A transaction is open")
		if committed() {
			p.Fatalf("another connection sees the change before %q", ending)
		}
		p.press(ending)
		p.seesNo(".session", "A transaction is open")
		if got := committed(); got != (ending == "Commit") {
			p.Fatalf("after %q, the change is there: %v", ending, got)
		}
	}
	p.run(l.read)
	p.sees(".output", markup)
}

// lookAfter resets the sandbox, undoes that, and takes it home.
func (l lesson) lookAfter(p *tab, sb api.Sandbox) {
	p.press("History")
	p.sees("tr", markup, "Refused")
	p.press("Sandbox")
	p.sees("td", "The tab Query 1")
	p.press("Reset", "Reset")
	p.sees(".feedback", "The database was reset.")
	p.sees("main", "None is open")
	p.press("Query")
	p.sees(".session", "This tab's session has ended")
	p.run(l.read)
	p.sees(".output", "Emma")
	p.seesNo(".session", "has ended")

	p.press("Sandbox", "Undo", "Undo")
	p.sees(".feedback", "The database was restored.")
	p.press("Download the database")
	harness.Contains(p, p.downloaded(sb.Engine+".*"), "bold")
	if sb.Command != "" {
		p.press("Copy command")
		p.sees(".feedback", "Copied.")
		if copied := p.clipboard(); copied != sb.Command {
			p.Errorf("copied %q, want %q", copied, sb.Command)
		}
	}
	p.press("Query")
	p.sees(".session", "has ended")
	p.run(l.read)
	p.sees(".output", markup)
}
