package class

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/sqlgate/sqlgate/internal/course"
	"github.com/sqlgate/sqlgate/internal/http/api"
)

// publish adds an assignment whose exercises one and two ask for those numbers, and returns its path.
func (c class) publish(attempts int) string {
	c.Helper()
	path, exact := "/v1/courses/"+c.course+"/assignments/week", course.ExerciseRules{Vary: new(false)}
	c.Do(c, http.MethodPut, path, course.Assignment{
		Title: "Numbers", Engine: "sqlite", Dataset: "library", Attempts: attempts, Due: time.Now().Add(time.Hour),
		Exercises: []course.Exercise{
			{ID: "one", Prompt: "Give 1.", Solution: "SELECT 1", Rules: exact},
			{ID: "two", Prompt: "Give 2.", Solution: "SELECT 2", Rules: exact, Points: new(2.0)},
		},
	}, nil)
	return path
}

func (c class) submit(sb api.Sandbox, exercise string, answers ...string) {
	c.Helper()
	for _, text := range answers {
		c.as(sb).Do(c, http.MethodPost, pathOf(sb)+"/submissions", course.Answer{Assignment: "week", Exercise: exercise, Text: text}, nil)
	}
}

func gridOf(p course.ClassProgress) string {
	return joined(p.Learners, func(l course.LearnerProgress) string {
		return fmt.Sprint(l.ID, " ", l.Status, " ", l.Total, " ", l.Cells)
	})
}

func whoIsStuck(c class) {
	const wrong = "SELECT 0"
	path := c.publish(0)
	elsewhere := c.create(api.SandboxRequest{Learner: "learner-10", Engine: "sqlite"})
	done, stuck, working, idle := c.enrol("learner-10", ""), c.enrol("learner-2", "Grace García"), c.enrol("learner-3", ""), c.enrol("learner-4", "")
	c.submit(elsewhere, "one", wrong, wrong, wrong, "SELECT 1", wrong)
	c.submit(elsewhere, "two", "SELECT 2")
	c.submit(stuck, "one", "SELECT 1")
	c.submit(stuck, "two", wrong, "SELEC", wrong)
	c.submit(working, "one", wrong, wrong)
	due := time.Now().Add(48 * time.Hour).UTC().Truncate(time.Second)
	c.Do(c, http.MethodPut, path+"/extensions/learner-3", api.ExtensionRequest{Due: due}, nil)
	// Neither a staff copy under their id nor their sandbox in another course is a learner's own.
	c.Do(c, http.MethodDelete, pathOf(idle), nil, nil)
	c.staffCopy(done, idle.Learner)
	newClass(c.T, c.admin, "").enrol(idle.Learner, "")

	all := get[course.ClassProgress](c, path+"/progress")
	equal(c, "the grid", gridOf(all), "learner-2 stuck 1 [{done 1 1} {stuck 0 3}], learner-3 working 0 [{working 0 2} {not_started 0 0}], "+
		"learner-4 not_started 0 [{not_started 0 0} {not_started 0 0}], learner-10 done 3 [{done 1 5} {done 2 1}]")
	equal(c, "the sandboxes", joined(all.Learners, func(l course.LearnerProgress) string { return l.Sandbox }), stuck.ID+", "+working.ID+", , "+done.ID)
	equal(c, "the extension", all.Learners[1].Due, due)
	if l := all.Learners; !l[0].Due.IsZero() || !l[2].LastSubmitted.IsZero() || !l[1].LastSubmitted.After(l[3].LastSubmitted) {
		c.Errorf("the times are wrong in %+v", l)
	}
	for query, want := range map[string]string{
		"status=stuck": "1: learner-2", "search=garcia": "1: learner-2", "search=garcia&status=done": "0: ", "offset=1&limit=2": "4: learner-3, learner-4", "offset=9": "4: ",
	} {
		page := get[course.ClassProgress](c, path+"/progress?"+query)
		equal(c, query, fmt.Sprint(page.Total, ": ", joined(page.Learners, func(l course.LearnerProgress) string { return l.ID })), want)
		equal(c, query+": counts", page.Counts, course.StatusCounts{All: 4, NotStarted: 1, Working: 1, Stuck: 1, Done: 1})
		equal(c, query+": id, points, solved, tried and stuck", fmt.Sprint(page.Exercises), "[{one 1 2 3 0} {two 2 1 2 1}]")
	}
	c.fails(http.StatusUnprocessableEntity, http.MethodGet, path+"/progress?limit=201", nil, "limit")
	c.fails(http.StatusNotFound, http.MethodGet, path+"s/progress", nil, "weeks")
}

func theLastAttempt(c class) {
	path, sb := c.publish(1), c.enrol("learner-01", "")
	c.submit(sb, "one", "SELECT 1")
	c.submit(sb, "two", "SELECT 0")
	equal(c, "the grid", gridOf(get[course.ClassProgress](c, path+"/progress")), "learner-01 stuck 1 [{done 1 1} {stuck 0 1}]")
	equal(c, "a submission is a use", get[api.Sandbox](c, pathOf(sb)).Used, true)
}

func commonestMistakes(c class) {
	path := c.publish(0) + "/exercises/"
	first, second, third := c.enrol("learner-01", ""), c.enrol("learner-02", ""), c.enrol("learner-03", "")
	c.submit(first, "one", "SELECT 1+1", "SELECT nothing", "SELECT 1")
	c.submit(second, "one", "select\r\n\t1 + 1 ;\n", "SELECT 1, nothing FROM books")
	c.submit(third, "one", "SELECT 5", "SELECT 5", "SELECT 5", "ATTACH 'x' AS x")
	shown := func(m course.Mistake) string { return fmt.Sprintf("%q %d %d", m.Answer, m.Learners, m.Submissions) }
	mistakes := get[course.Mistakes](c, path+"one/mistakes")
	equal(c, "the answers", joined(mistakes.Answers, shown), `"select\r\n\t1 + 1 ;\n" 2 2, "SELECT 5" 1 3`)
	equal(c, "the errors", joined(mistakes.Errors, shown), `"SELECT 1, nothing FROM books" 2 2, "ATTACH 'x' AS x" 1 1`)
	c.fails(http.StatusOK, http.MethodGet, path+"one/mistakes", nil, "The answer ", `syntax error"`, `"truncated":false`)
	c.fails(http.StatusOK, http.MethodGet, path+"two/mistakes", nil, `"answers":[]`, `"errors":[]`)
	c.fails(http.StatusNotFound, http.MethodGet, path+"three/mistakes", nil, "no exercise")

	// Together these are more than one page of submissions.
	for i := range 20 {
		c.submit(first, "two", fmt.Sprintf("SELECT %d -- %s", 10+max(1, i), strings.Repeat("é", 30_000)))
	}
	long := get[course.Mistakes](c, path+"two/mistakes").Answers
	equal(c, "how many answers", len(long), 10)
	equal(c, "the oldest, which came twice", shown(long[0]), `"SELECT 11 -- `+strings.Repeat("é", 2000-13)+`…" 1 2`)
}
