package class

import (
	"fmt"
	"net/http"
	"syscall"
	"testing"

	"github.com/sqlgate/sqlgate/internal/history"
	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/testkit/site"
)

const attach = "ATTACH 'x' AS x"

func (c class) refused(query string) history.RefusalsByLearner {
	c.Helper()
	return get[history.RefusalsByLearner](c, "/v1/refusals/learners?"+query)
}

func countsOf(page history.RefusalsByLearner) string {
	return fmt.Sprint(page.Total, ": ", joined(page.Learners, func(l history.RefusedLearner) string { return fmt.Sprint(l.Learner, " ", l.Count) }))
}

func refusalsHideNobody(c class) {
	const passengers = "SELECT load_extension(name) FROM passengers WHERE seat = '1A'"
	quiet, other, loud := c.enrol("learner-01", "Grace García"), c.enrol("learner-02", ""), c.enrol("learner-03", "")
	c.as(quiet).execute(quiet, passengers)
	c.as(other).execute(other, passengers)
	c.as(other).execute(other, attach)
	for range 600 {
		c.as(loud).fails(http.StatusUnprocessableEntity, http.MethodPut, pathOf(loud)+"/files", api.FileRequest{Path: "../a.sql"})
	}
	c.execute(quiet, attach)
	copied := c.staffCopy(quiet, "marker")
	c.as(copied).execute(copied, attach)
	c.Do(c, http.MethodDelete, pathOf(other), nil, nil)
	stranger := newClass(c.T, c.admin, "").enrol("learner-02", "")
	c.as(stranger).execute(stranger, attach)

	all := c.refused("")
	equal(c, "the learners", countsOf(all), "3: learner-03 600, learner-02 2, learner-01 1")
	equal(c, "the rules", fmt.Sprint(all.Rules), "[{sqlite.load_extension 2 2} {workspace.path 600 1} {sqlite.attach 1 1}]")
	equal(c, "the sandboxes", joined(all.Learners, func(l history.RefusedLearner) string { return l.Sandbox }), loud.ID+", , "+quiet.ID)
	equal(c, "the excerpts", joined(all.Learners[1].Rules, func(r history.RuleRefusal) string { return r.Excerpt }), attach+", "+passengers)
	found := c.refused("search=garcia")
	equal(c, "the search", countsOf(found), "1: learner-01 1")
	equal(c, "its rules", len(found.Rules), 3)
	equal(c, "a page", countsOf(c.refused("offset=1&limit=1")), "3: learner-02 2")
	equal(c, "no page", countsOf(c.refused("offset=3")), "3: ")
}

func TestRefusalsOutliveARestart(t *testing.T) {
	t.Parallel()
	g := site.Serve(t, config)
	c := class{T: t, API: g.API}
	sb := c.enrol("learner-01", "Grace García")
	c.as(sb).execute(sb, attach)
	g.Process.Stop(syscall.SIGTERM)
	g.Start()
	c.API = g.API
	page := c.refused("search=grace")
	equal(t, "the learners, who are in no course", countsOf(page), "1: learner-01 1")
	equal(t, "the sandbox", page.Learners[0].Sandbox, sb.ID)
}
