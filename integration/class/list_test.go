package class

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/sandbox"
	"github.com/sqlgate/sqlgate/internal/testkit/harness"
)

func (c class) list(query string) api.SandboxPage {
	c.Helper()
	return get[api.SandboxPage](c, "/v1/sandboxes?"+query)
}

func learnersOf(page api.SandboxPage) string {
	return joined(page.Sandboxes, func(sb api.Sandbox) string { return sb.Learner })
}

func searchingSandboxes(c class) {
	long := strings.Repeat("n", 200)
	c.enrol("learner-01", "Grace García")
	c.enrol("learner-02", "İpek Yıldız")
	c.enrol("learner-03", long)
	c.create(api.SandboxRequest{Learner: "learner-04", Engine: "sqlite"})
	newClass(c.T, c.admin, "").enrol("stranger", "Grace García")
	for words, want := range map[string]string{
		"Garcia": "learner-01", "García Grace": "learner-01", "Garci\u0301a, Grace": "learner-01", "ipek yildiz": "learner-02", long: "learner-03",
		"LIBRARY sqlite": "learner-01, learner-02, learner-03", "r-04": "learner-04", "Grace ipek": "", "%": "", "\xff\x00": "",
	} {
		page := c.list("search=" + url.QueryEscape(words))
		equal(c, words, learnersOf(page), want)
		equal(c, words+": total", *page.Total, len(page.Sandboxes))
	}
	page := c.list("search=library&limit=2")
	rest := c.list("search=library&limit=2&cursor=" + page.Next)
	equal(c, "the second page", learnersOf(rest)+rest.Next, "learner-03")
	equal(c, "its total", *rest.Total, 3)
	c.fails(http.StatusUnprocessableEntity, http.MethodGet, "/v1/sandboxes?sort=learner&cursor="+page.Next, nil, "offset")
	c.fails(http.StatusUnprocessableEntity, http.MethodGet, "/v1/sandboxes?sort=size", nil, "storage")
	if plain := c.list("limit=2"); plain.Totals != nil || plain.Next != page.Next {
		c.Errorf("without a search, the page is %+v", plain)
	}
}

func sortingAndCounting(c class) {
	ten, two := c.enrol("student-10", ""), c.enrol("student-2", "")
	c.enrol("Student-3", "")
	c.create(api.SandboxRequest{Learner: "student-2", Engine: "sqlite"})
	c.staffCopy(ten, "marker")
	use := func(sb api.Sandbox, text string) {
		c.as(sb).execute(sb, text)
		harness.Eventually(c, "the use is recorded", func() bool { return get[api.Sandbox](c, pathOf(sb)).Used })
	}
	use(two, "CREATE TABLE large AS SELECT zeroblob(100000)")
	harness.Eventually(c, "the write is measured", func() bool { return get[api.Sandbox](c, pathOf(two)).AddedBytes > 0 })
	use(ten, "SELECT 1")
	for query, want := range map[string]string{
		"sort=created":                  "student-10, student-2, Student-3, student-2, marker",
		"sort=learner":                  "marker, student-2, student-2, Student-3, student-10",
		"sort=learner&offset=3&limit=1": "Student-3",
		"sort=learner&offset=9":         "",
		"sort=last_used&limit=3":        "student-10, student-2, Student-3",
		"sort=storage&limit=2":          "student-2, student-10",
	} {
		page := c.list(query)
		equal(c, query, learnersOf(page), want)
		equal(c, query+": totals", *page.Totals, sandbox.SandboxTotals{Learners: 3, Sandboxes: 5, AddedBytes: get[api.Sandbox](c, pathOf(two)).AddedBytes, NeverUsed: 2})
	}
}

func TestTheDemoIsNoLearner(t *testing.T) {
	t.Parallel()
	g := harness.Serve(t, harness.TempDir(t), nil, "--engines", "sqlite")
	harness.Eventually(t, "the gate has greeted", func() bool { return strings.Contains(g.Output(t), "The admin token is in") })
	c := class{T: t, API: g.API}
	c.enrol("learner-01", "")
	equal(t, "the totals", *c.list("sort=learner").Totals, sandbox.SandboxTotals{Learners: 1, Sandboxes: 2, NeverUsed: 1})
}
