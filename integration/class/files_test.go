package class

import (
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/sqlgate/sqlgate/internal/history"
	"github.com/sqlgate/sqlgate/internal/http/api"
)

func (c class) save(sb api.Sandbox, r api.FileRequest) (saved api.File) {
	c.Helper()
	c.Do(c, http.MethodPut, pathOf(sb)+"/files", r, &saved)
	return saved
}

func (c class) scripts(sb api.Sandbox) string {
	c.Helper()
	return joined(get[api.Workspace](c, pathOf(sb)+"/files").Files, func(f api.File) string { return f.Path + "=" + f.Content })
}

func noEditIsLost(instructor class) {
	sb := instructor.enrol("learner-01", "")
	c, files := instructor.as(sb), pathOf(sb)+"/files"
	first := c.save(sb, api.FileRequest{Path: "./a.sql", Content: "one"})
	equal(c, "the path", first.Path, "a.sql")
	equal(c, "the listed file", get[api.Workspace](c, files).Files[0], first)
	c.fails(http.StatusPreconditionFailed, http.MethodPut, files, api.FileRequest{Path: "a.sql", Content: "another tab's"}, "already a file")

	second := instructor.save(sb, api.FileRequest{Path: "a.sql", Content: "two", Replaces: first.Version})
	c.fails(http.StatusPreconditionFailed, http.MethodPut, files, api.FileRequest{Path: "./a.sql", Content: "stale", Replaces: first.Version}, "has been changed")
	c.fails(http.StatusPreconditionFailed, http.MethodDelete, files+"?path=./a.sql&version="+first.Version, nil, "has been changed")
	equal(c, "the scripts", c.scripts(sb), "a.sql=two")
	// A save whose answer was lost can be sent again.
	for _, replaces := range []string{"", first.Version} {
		equal(c, "the version", c.save(sb, api.FileRequest{Path: "a.sql", Content: "two", Replaces: replaces}).Version, second.Version)
	}

	for range 2 {
		c.Do(c, http.MethodDelete, files+"?path=./a.sql&version="+second.Version, nil, nil)
	}
	equal(c, "the scripts", c.scripts(sb), "")
	again := c.save(sb, api.FileRequest{Path: "a.sql", Replaces: second.Version})
	c.Do(c, http.MethodPost, pathOf(sb)+"/tools/write_file", map[string]string{"path": "a.sql", "content": "a tutor's"}, nil)
	c.fails(http.StatusPreconditionFailed, http.MethodPut, files, api.FileRequest{Path: "a.sql", Content: "stale", Replaces: again.Version})
	equal(c, "the scripts", c.scripts(sb), "a.sql=a tutor's")
}

func oneSaveWins(c class) {
	sb := c.enrol("learner-01", "")
	read := c.save(sb, api.FileRequest{Path: "a.sql", Content: "start"})
	statuses := make([]int, 12)
	var saves sync.WaitGroup
	for i := range statuses {
		gate := c.API
		if i%2 == 0 {
			gate.URL = c.otherURL
		}
		saves.Go(func() {
			statuses[i], _, _ = gate.Try(http.MethodPut, pathOf(sb)+"/files", api.FileRequest{Path: "a.sql", Content: fmt.Sprint(i), Replaces: read.Version})
		})
	}
	saves.Wait()
	var won []string
	for i, status := range statuses {
		if status != http.StatusPreconditionFailed {
			won = append(won, fmt.Sprintf("a.sql=%d %d", i, status))
		}
	}
	equal(c, "the saves that won", strings.Join(won, ", "), c.scripts(sb)+" 200")
}

func workspaceRefusals(instructor class) {
	sb := instructor.enrol("learner-01", "")
	c, files := instructor.as(sb), pathOf(sb)+"/files"
	kept := c.save(sb, api.FileRequest{Path: "week1/a.sql", Content: "kept"})
	for path, cause := range map[string]string{
		"../a.sql": "parent folder", "/a.sql": "absolute", ".env": "hidden", "": "must name a file", "./": "must name a file",
		"week1": "is a folder", "week1/a.sql/b.sql": "not a folder", strings.Repeat("a", 201): "200 bytes",
	} {
		c.fails(http.StatusUnprocessableEntity, http.MethodPut, files, api.FileRequest{Path: path}, cause)
	}
	c.fails(http.StatusUnprocessableEntity, http.MethodDelete, files+"?path=../a.sql&version=0", nil, "parent folder")
	c.fails(http.StatusUnprocessableEntity, http.MethodDelete, files+"?path=%FF&version=0", nil, "UTF-8")
	c.fails(http.StatusUnprocessableEntity, http.MethodDelete, files+"?path=week1/a.sql", nil, "version")
	instructor.fails(http.StatusUnprocessableEntity, http.MethodPut, files, api.FileRequest{Path: "../a.sql"})
	equal(c, "the learner's refusals", get[history.RefusalsByLearner](instructor, "/v1/refusals/learners").Rules[0], history.RuleTotal{Rule: "workspace.path", Count: 4, Learners: 1})

	c.fails(http.StatusConflict, http.MethodPut, files, api.FileRequest{Path: "b.sql", Content: strings.Repeat("x", 10_000)}, "max_workspace")
	instructor.Do(c, http.MethodPatch, pathOf(sb), api.SandboxChange{Frozen: new(true)}, nil)
	c.fails(http.StatusConflict, http.MethodPut, files, api.FileRequest{Path: "b.sql"}, "frozen")
	c.fails(http.StatusConflict, http.MethodDelete, files+"?path=week1/a.sql&version="+kept.Version, nil, "frozen")
	equal(c, "the scripts", c.scripts(sb), "week1/a.sql=kept")
}
