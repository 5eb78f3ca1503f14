package platform

import (
	"crypto/rand"
	"net/http"
	"testing"

	"github.com/sqlgate/sqlgate/internal/auth"
	"github.com/sqlgate/sqlgate/internal/course"
	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/testkit/harness"
)

func TestOnlyTheLearnerUsesASandbox(t *testing.T) {
	const create = "CREATE TABLE more AS SELECT * FROM books"
	for engine, texts := range map[string]struct{ write, refused string }{
		"postgres": {create, "SELECT pg_sleep(1)"}, "mariadb": {create, "SHUTDOWN"}, "sqlite": {create, "ATTACH 'x' AS x"},
		"redis": {"SET more text", "FLUSHALL"}, "mongodb": {"db.more.insertOne({a: 1})", "db.runCommand({shutdown: 1})"},
	} {
		t.Run(engine, func(t *testing.T) {
			made := newSandbox(t, api.SandboxRequest{Engine: engine, Dataset: "library", Course: "c" + rand.Text()})
			instructor, path := issue(t, auth.Instructor, made.Course), pathOf(made)
			current := func() api.Sandbox { return fromJSON[api.Sandbox](t, as(t, instructor, http.MethodGet, path, "").body) }
			untouched := func(when string) {
				t.Helper()
				if sb := current(); sb.Used || !sb.LastUsed.Equal(made.CreatedAt) || !sb.ExpiresAt.Equal(made.ExpiresAt) || sb.StorageBytes == 0 {
					t.Errorf("%s: %+v", when, sb)
				}
			}
			untouched("as it was made")
			if made.AddedBytes != 0 {
				t.Errorf("a new sandbox has added %d bytes", made.AddedBytes)
			}

			session := fromJSON[api.Session](t, as(t, instructor, http.MethodPost, path+"/sessions", "").body).ID
			for _, part := range []string{"/schema", "/sessions", "/connections", "/files", "/history", "/download"} {
				as(t, instructor, http.MethodGet, path+part, "").is(t, http.StatusOK)
			}
			run := func(text, session, outcome string) {
				as(t, instructor, http.MethodPost, path+"/execute", toJSON(t, api.SessionRequest{QueryRequest: api.QueryRequest{Query: text}, Session: session})).is(t, http.StatusOK, outcome)
			}
			run(texts.refused, "", `"blocked"`)
			run(texts.refused, session, `"blocked"`)
			run(texts.write, session, `"success":true`)
			harness.Eventually(t, "the write is measured", func() bool { return current().StorageBytes != made.StorageBytes })
			untouched("after the instructor's statements")
			for _, step := range []string{"/reset", "/snapshots/undo/restore"} {
				as(t, instructor, http.MethodPost, path+step, "").is(t, http.StatusOK)
				untouched("after " + step)
			}
			as(t, instructor, http.MethodGet, "/v1/refusals/learners", "").is(t, http.StatusOK, `"total":0`, `"rules":[]`, `"learners":[]`)

			execute(t, made, texts.refused)
			harness.Eventually(t, "the learner's use is recorded", func() bool { return current().Used })
			as(t, instructor, http.MethodGet, "/v1/refusals/learners", "").is(t, http.StatusOK, `"total":1`, `"count":1`)
		})
	}
}

func TestAResetByThePlatformIsNoUse(t *testing.T) {
	made := newSandbox(t, api.SandboxRequest{Engine: "sqlite"})
	asAdmin(t, http.MethodPost, pathOf(made)+"/reset", "").is(t, http.StatusOK, `"used":false`)
	asAdmin(t, http.MethodPost, pathOf(made)+"/execute", `{"query": "SELECT 1"}`).is(t, http.StatusOK)
	harness.Eventually(t, "the platform's statement counts as its learner's", func() bool {
		return fromJSON[api.Sandbox](t, asAdmin(t, http.MethodGet, pathOf(made), "").body).Used
	})
}

func TestAnErrorThatNamesItsDatabaseIsOneMistake(t *testing.T) {
	a := giveNumber(1)
	a.Engine = "mariadb"
	c := newClass(t, a)
	c.submit(c.enrol("learner-01"), "n", "SELECT 1 FROM absent").is(t, http.StatusOK)
	a.Dataset = "library" // The next answer runs in another database.
	c.publish(a)
	c.submit(c.enrol("learner-02"), "n", "SELECT 2 FROM absent").is(t, http.StatusOK)
	found := fromJSON[course.Mistakes](t, asAdmin(t, http.MethodGet, c.path()+"/exercises/n/mistakes", "").body)
	if len(found.Errors) != 1 || found.Errors[0].Learners != 2 {
		t.Errorf("the mistakes are %+v", found)
	}
}
