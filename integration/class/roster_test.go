package class

import (
	"encoding/csv"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/sandbox"
	"github.com/sqlgate/sqlgate/internal/testkit/harness"
	"github.com/sqlgate/sqlgate/internal/testkit/site"
)

func rosterGivesLogins(c class) {
	const query = "engine=sqlite&dataset=library&profile=extended&ttl=7d&on_expiry=freeze"
	roster := "\ufeffName;Email\r\n\r\n"
	for i := range 40 {
		roster += fmt.Sprintf("Learner %d;learner-%d@course.example\r\n", i, i)
	}
	first, last := c.enrolAll(query, roster)
	equal(c, "the first line", first, api.EnrolmentLine{Total: 40})
	made := last.Enrolment
	equal(c, "done, learners, created and sandboxes", fmt.Sprint(last.Done, made.Learners, made.Created, len(made.Sandboxes)), "40 40 40 0")
	_, again := c.enrolAll(query, roster)
	equal(c, "created again", again.Enrolment.Created, 0)
	equal(c, "the logins", again.Enrolment.Logins, made.Logins)

	page := c.list("sort=learner")
	equal(c, "the totals", *page.Totals, sandbox.SandboxTotals{Learners: 40, Sandboxes: 40, NeverUsed: 40})
	rows, err := csv.NewReader(strings.NewReader(made.Logins)).ReadAll()
	site.Must(c, err)
	for i, sb := range page.Sandboxes {
		if row := rows[i+1]; row[0] != sb.Name || row[1] != sb.Learner || row[slices.Index(rows[0], "token")] != sb.Token {
			c.Errorf("the row of %s is %q", sb.Learner, row)
		}
		if sb.Used || sb.StorageBytes == 0 || sb.StorageBytes != sb.DatasetBytes || sb.Profile != "extended" || sb.OnExpiry != sandbox.Freeze || sb.ExpiresAt.Sub(sb.CreatedAt).Hours() != 7*24 {
			c.Errorf("a new sandbox is %+v", sb)
		}
	}
}

func badRosters(c class) {
	const good = "learner-01\n"
	for _, bad := range []struct {
		query, roster string
		status        int
		cause         string
	}{
		{"engine=sqlite", "", http.StatusUnprocessableEntity, "no learners"},
		{"engine=sqlite", "email\na@course.example\nA@course.example\n", http.StatusUnprocessableEntity, "line 3"},
		{"engine=sqlite", "learner,name\nlearner-01,A\nlearner-02," + strings.Repeat("n", 201), http.StatusUnprocessableEntity, "line 3: name must be"},
		{"engine=sqlite", "PK\x03\x04 and no more", http.StatusUnprocessableEntity, "workbook"},
		{"engine=sqlite", "learner" + strings.Repeat(",x", 499) + strings.Repeat("\na", 10_001), http.StatusUnprocessableEntity, "cells"},
		{"", good, http.StatusUnprocessableEntity, "engine"},
		{"engine=sqlite&profile=none", good, http.StatusUnprocessableEntity, "profile"},
		{"engine=sqlite&ttl=soon", good, http.StatusUnprocessableEntity, "ttl"},
		{"engine=sqlite&snapshot=start", good, http.StatusUnprocessableEntity, "from"},
		{"engine=sqlite&dataset=none", good, http.StatusNotFound, "dataset"},
	} {
		status, answer := c.upload(bad.query, strings.NewReader(bad.roster))
		equal(c, answer, status, bad.status)
		harness.Contains(c, answer, bad.cause)
	}
	// Its length is not declared, so the gate has read all of it when it answers.
	status, answer := c.upload("engine=sqlite", io.MultiReader(strings.NewReader(strings.Repeat("\n", api.MaxRoster+1))))
	equal(c, answer, status, http.StatusRequestEntityTooLarge)
	equal(c, "the sandboxes", learnersOf(c.list("")), "")
}

func rosterResumes(c class) {
	const query, roster = "engine=sqlite&dataset=library", "learner\nlearner-01\nlearner-02\nlearner-03\n"
	inTheWay := c.staffCopy(c.enrol("learner-01", ""), "learner-02")
	_, last := c.enrolAll(query, roster)
	if last.Enrolment != nil || last.Error == nil || last.Error.Status != http.StatusConflict {
		c.Fatalf("the last line is %+v", last)
	}
	harness.Contains(c, last.Error.Detail, "line 3: a staff copy")
	c.Do(c, http.MethodDelete, pathOf(inTheWay), nil, nil)
	_, last = c.enrolAll(query, roster)
	equal(c, "the learners", last.Enrolment.Learners, 3)
	equal(c, "the sandboxes", learnersOf(c.list("sort=learner")), "learner-01, learner-02, learner-03")
}

func rosterCopies(c class) {
	source := c.enrol("learner-01", "")
	c.execute(source, "CREATE TABLE large AS SELECT zeroblob(100000)")
	_, last := c.enrolAll("sandboxes=true&from="+source.ID, "learner-01\nlearner-02\n")
	equal(c, "those who kept theirs", fmt.Sprint(last.Enrolment.Kept), "[learner-01]")
	if copied := last.Enrolment.Sandboxes[1]; copied.StaffCopy || copied.Course != c.course || copied.AddedBytes < 100_000 {
		c.Errorf("the copy is %+v", copied)
	}
	status, answer := newClass(c.T, c.admin, "").upload("from="+source.ID, strings.NewReader("learner-03\n"))
	equal(c, answer, status, http.StatusForbidden)
}
