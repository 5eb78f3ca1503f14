package history_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/sqlgate/sqlgate/internal/audit"
	"github.com/sqlgate/sqlgate/internal/auth"
	"github.com/sqlgate/sqlgate/internal/history"
	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/run"
	"github.com/sqlgate/sqlgate/internal/testkit/harness"
	"github.com/sqlgate/sqlgate/internal/testkit/site"
)

func TestThePageRecordsWhatWasTypedAndNothingOfTheGates(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ engine, first, second, failing, refused string }{
		{"postgres", "CREATE TABLE t (a int)", "SELECT ARRAY[point(1, 2)]", "SELECT nope", "SELECT pg_read_file('x')"},
		{"mariadb", "CREATE TABLE t (a int)", "SELECT 1/0", "SELECT nope", "SELECT LOAD_FILE('x')"},
		{"sqlite", "CREATE TABLE t (a int)", "SELECT 1", "SELECT nope", "ATTACH 'x' AS x"},
		{"redis", "SET a 'b c'", "GET a", "INCR a", "FLUSHALL"},
		{"mongodb", "db.t.insertOne({a: 1})", "db.t.find()", "db.t.find({a: })", "db.shutdownServer()"},
	} {
		t.Run(c.engine, func(t *testing.T) {
			l, separator := enrol(t, c.engine, "extended"), ";\n"
			if c.engine == "redis" {
				separator = "\n"
			}
			before := time.Now()
			l.run(t, c.first+separator+c.second+separator+c.failing+separator+c.second)
			l.Do(t, http.MethodGet, l.path("/schema"), nil, nil)
			var session api.Session
			l.Do(t, http.MethodPost, l.path("/sessions"), nil, &session)
			l.Do(t, http.MethodPost, l.path("/execute"), api.SessionRequest{QueryRequest: api.QueryRequest{Query: c.refused}, Session: session.ID}, nil)
			l.Do(t, http.MethodPost, l.path("/tools/run_command"), map[string]string{"command": c.second}, nil)
			if c.engine == "sqlite" || c.engine == "postgres" {
				gate.Do(t, http.MethodPost, "/v1/grade", api.GradeRequest{Sandbox: l.ID, Solution: c.first}, nil)
				gate.Do(t, http.MethodPost, "/v1/grade", api.GradeRequest{Engine: c.engine, Course: l.Course, Learner: l.Learner, Solution: "SELECT 1", Answer: c.refused}, nil)
			}
			l.has(t, "ok | "+c.first+"*", "ok | "+c.second+"*", "error | "+c.failing+"* | * | *", "refused | "+c.refused+" | "+c.engine+".*", "ok | "+c.second)
			for _, e := range l.history(t).Entries {
				if e.Source != history.HTTP || e.Staff != "" || e.Time.Before(before) || e.Time.After(time.Now()) {
					t.Errorf("entry %+v", e)
				}
			}
			if counts := refusals(t, gate.API, "?course="+l.Course); !matches(counts, "learner-01 "+c.engine+".* 1") {
				t.Errorf("the refusals are %s", counts)
			}
		})
	}
}

func TestHistoryIsBoundedAndCanBeOff(t *testing.T) {
	t.Parallel()
	brief := enrol(t, "sqlite", "brief")
	for i := range 20 {
		brief.run(t, fmt.Sprint("SELECT ", i))
		if i%2 == 0 {
			site.Must(t, gate.History.Flush(t.Context()))
		}
	}
	brief.has(t, "ok | SELECT 15", "ok | SELECT 16", "ok | SELECT 17", "ok | SELECT 18", "ok | SELECT 19")
	parts := site.FileRegistry(t, gate.Config().DataDir).Column(t, "SELECT count FROM history WHERE sandbox = $1", brief.ID)
	equal(t, "the registry drops old parts", len(parts) <= 5, true)
	var latest api.History
	brief.Do(t, http.MethodGet, brief.path("/history?limit=1"), nil, &latest)
	if len(latest.Entries) != 1 || latest.Entries[0].Statement != "SELECT 19" || !latest.Kept || latest.Notice != history.Notice {
		t.Errorf("with limit=1: %+v", latest)
	}

	for _, l := range []learner{enrol(t, "redis", "private"), create(t, gate.API, api.SandboxRequest{Learner: "in-no-course", Engine: "redis"})} {
		l.run(t, "GET a", "FLUSHALL")
		pipelined(t.Context(), dialRedis(t, l), []any{"FLUSHALL"})
		if h := l.history(t); h.Kept || h.Notice != "" || len(h.Entries) > 0 {
			t.Errorf("%+v", h)
		}
		harness.Contains(t, refusals(t, gate.API, "?course="+l.Course), l.Learner+" redis.flushall 2")
	}
}

func TestHistoryStaysWithItsSandbox(t *testing.T) {
	t.Parallel()
	l := enrol(t, "sqlite", "")
	l.run(t, "CREATE TABLE t (a)", "ATTACH 'x' AS x")
	copied := create(t, gate.API, api.SandboxRequest{Learner: "copy", From: &api.Source{Sandbox: l.ID}})
	copied.has(t)
	copied.run(t, "ATTACH 'x' AS x")
	l.Do(t, http.MethodPost, l.path("/reset"), nil, nil)
	l.has(t, "ok | CREATE *", "refused | ATTACH *")

	l.run(t, "SELECT 'this is still in memory'")
	gate.Do(t, http.MethodDelete, l.path(""), nil, nil)
	site.Must(t, gate.History.Flush(t.Context()))
	equal(t, "parts left", len(site.FileRegistry(t, gate.Config().DataDir).Column(t, "SELECT count FROM history WHERE sandbox = $1", l.ID)), 0)
	equal(t, "the counts outlive it, and leave out a staff copy", refusals(t, gate.API, "?course="+l.Course), "learner-01 sqlite.attach 1")
}

func TestStaffAreNamedAndNotCounted(t *testing.T) {
	t.Parallel()
	l, outsider := enrol(t, "redis", ""), enrol(t, "redis", "")
	staff := l.on(staffToken(t, "assistant-01", auth.Assistant, l.Course))
	outsider.run(t, "FLUSHALL")
	var session api.Session
	l.Do(t, http.MethodPost, l.path("/sessions"), nil, &session)
	for _, who := range []learner{l, staff, l} {
		who.Do(t, http.MethodPost, l.path("/execute"), api.SessionRequest{QueryRequest: api.QueryRequest{Query: "FLUSHALL"}, Session: session.ID}, nil)
	}
	staff.run(t, "FLUSHALL")
	for _, who := range []learner{l, staff} {
		who.Do(t, http.MethodPost, l.path("/tools/read_file"), map[string]string{"path": "../x"}, nil)
	}

	want := []string{"", "assistant-01", "", "assistant-01"}
	var recorded, audited []string
	for _, e := range slices.Backward(staff.history(t).Entries) {
		recorded = append(recorded, e.Staff)
	}
	for _, e := range gate.AuditLog(t) {
		if e.Sandbox == l.ID && e.Event == audit.Refused && e.Rule == "redis.flushall" && e.Course == l.Course {
			audited = append(audited, e.Staff)
		}
	}
	if !slices.Equal(recorded, want) || !slices.Equal(audited, want) {
		t.Errorf("the history names %q, and the audit log %q", recorded, audited)
	}
	equal(t, "the course's counts", refusals(t, staff.API, ""), "learner-01 redis.flushall 2, learner-01 workspace.path 1")
	for _, stranger := range []harness.API{outsider.API, staffToken(t, "instructor-02", auth.Instructor, outsider.Course)} {
		status, _, _ := stranger.Try(http.MethodGet, l.path("/history"), nil)
		equal(t, "a stranger's request", status, http.StatusForbidden)
	}
}

func TestStaffDoNotMoveTheLastUse(t *testing.T) {
	t.Parallel()
	l := enrol(t, "redis", "")
	current := func() api.Sandbox {
		sb, err := l.Get(l.Sandbox)
		site.Must(t, err)
		return sb
	}
	before := current()
	l.on(staffToken(t, "assistant-01", auth.Assistant, l.Course)).run(t, "SET a b")
	harness.Eventually(t, "the write is measured", func() bool { return current().StorageBytes > before.StorageBytes })
	equal(t, "the last use", current().LastUsed, before.LastUsed)
	l.run(t, "GET a")
	harness.Eventually(t, "the learner's use is recorded", func() bool { return current().LastUsed.After(before.LastUsed) })
}

func TestClosingATokensSessionsLeavesTheOthers(t *testing.T) {
	t.Parallel()
	sb, err := gate.Manager.Get(t.Context(), enrol(t, "sqlite", "").ID)
	site.Must(t, err)
	sessions := map[string]*run.Session{}
	for _, id := range []string{"", "kept", "withdrawn"} {
		sessions[id], err = gate.Runner.Open(t.Context(), run.Caller{Sandbox: sb, Staff: id, TokenID: id})
		site.Must(t, err)
	}
	gate.Runner.CloseSessionsOf("")
	gate.Runner.CloseSessionsOf("withdrawn")
	for id, session := range sessions {
		_, err := session.Run(t.Context(), "SELECT 1", gate.Runner.Budget(sb))
		equal(t, "session "+id+" has ended", errors.Is(err, run.ErrSessionEnded), id == "withdrawn")
	}
}
