package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/sqlgate/sqlgate/internal/auth"
	"github.com/sqlgate/sqlgate/internal/course"
	"github.com/sqlgate/sqlgate/internal/registry"
)

// verdictPatience is how long a submission's request waits. Load balancers commonly give up after a minute.
const verdictPatience = 50 * time.Second

// A LearnerAssignmentList holds the assignments that have opened, by name.
type LearnerAssignmentList struct {
	Assignments []course.LearnerAssignment `json:"assignments" nullable:"false"`
}

// A SubmissionPage is part of a list of submissions, newest first.
type SubmissionPage struct {
	Submissions []course.Submission `json:"submissions" nullable:"false"`
	Next        string              `json:"next_cursor,omitempty" doc:"The cursor of the next page. The last page has none."`
}

func (s *server) submissionRoutes() {
	const sb = "/v1/sandboxes/{id}"
	handle(s, route{method: http.MethodGet, path: sb + "/assignments", id: "list-own-assignments", summary: "List the assignments of a sandbox's learner", action: auth.ViewSandbox}, s.listOwnAssignments)
	handle(s, route{method: http.MethodGet, path: sb + "/submissions", id: "list-own-submissions", summary: "List the submissions of a sandbox's learner", action: auth.ViewSandbox}, s.listOwnSubmissions)
	handle(s, route{
		method: http.MethodPost, path: sb + "/submissions", id: "submit", summary: "Hand in an answer", action: auth.Submit,
		description: "The answer is 200 with the verdict. It is 202 if the submission is stored and still pending, as when no verdict came within 50 " +
			"seconds. It is 404 if the assignment has not opened or has no such exercise. It is 409 if the submission is late or no attempt is " +
			"left, and then nothing is stored. Times are judged by the clock of the gate that takes the request.\n\n" +
			"The answer is 503 if the exercise is at fault, or the learner has 200 pending. Neither uses an attempt. A client that gets no " +
			"answer, or a 503 about the registry, should list the submissions before it sends this one again.",
		document: func(op *huma.Operation) {
			op.Responses["202"] = &huma.Response{Description: "Stored, and not graded yet", Content: op.Responses["200"].Content}
			for _, name := range []string{"Submission", "Receipt"} { // Without a verdict they lack all of its members.
				s.huma.OpenAPI().Components.Schemas.Map()[name].Required = []string{"id", "learner", "assignment", "exercise", "answer", "submitted_at", "status"}
			}
		},
	}, s.submit)
	handle(s, route{
		method: http.MethodGet, path: "/v1/courses/{course}/submissions", id: "list-submissions", summary: "List a course's submissions", action: auth.ViewCourse,
		description: "A page also ends at 1 MiB of answers and verdicts.",
	}, s.listSubmissions)
}

func (s *server) listOwnAssignments(ctx context.Context, _ *SandboxPath) (*reply[LearnerAssignmentList], error) {
	assignments, err := s.Courses.AssignmentsOf(ctx, who(ctx).target)
	return &reply[LearnerAssignmentList]{LearnerAssignmentList{assignments}}, err
}

type submitInput struct {
	SandboxPath
	Body course.Answer
}

type submitted struct {
	Status int
	Body   course.Receipt
}

func (s *server) submit(ctx context.Context, in *submitInput) (*submitted, error) {
	c := who(ctx)
	// An answer has come once its last byte has. Time that it spent waiting for the gate is not the learner's.
	receipt, err := s.Courses.Submit(ctx, c.target, in.Body, time.Now().Add(-c.delay))
	if err != nil {
		return nil, err
	}
	c.yield()
	select {
	case settled, changed := <-receipt.Settled:
		if changed {
			receipt.Submission = settled
		}
	case <-time.After(verdictPatience):
	case <-ctx.Done():
	}
	receipt.Fault = ""
	switch receipt.Status {
	case registry.Failed:
		return nil, huma.Error503ServiceUnavailable("this exercise cannot be graded at the moment, through no fault of yours. " +
			"Your answer is stored and has used no attempt. Tell the course's staff")
	case registry.Pending:
		return &submitted{http.StatusAccepted, receipt}, nil
	}
	return &submitted{http.StatusOK, receipt}, nil
}

// A SubmissionFilter picks a page of submissions.
type SubmissionFilter struct {
	Assignment string `query:"assignment"`
	Exercise   string `query:"exercise"`
	Cursor     string `query:"cursor" format:"uuid" doc:"The next_cursor of the page before."`
	Limit      int    `query:"limit" default:"50" minimum:"1" maximum:"200"`
}

type ownSubmissionsInput struct {
	SandboxPath
	SubmissionFilter
}

func (s *server) listOwnSubmissions(ctx context.Context, in *ownSubmissionsInput) (*reply[SubmissionPage], error) {
	sb := who(ctx).target
	if sb.StaffCopy { // Its label may be the id of a learner.
		return &reply[SubmissionPage]{SubmissionPage{Submissions: []course.Submission{}}}, nil
	}
	return s.submissionPage(ctx, sb.Course, sb.Learner, in.SubmissionFilter)
}

type submissionsInput struct {
	CoursePath
	SubmissionFilter
	Learner string `query:"learner"`
}

func (s *server) listSubmissions(ctx context.Context, in *submissionsInput) (*reply[SubmissionPage], error) {
	return s.submissionPage(ctx, in.Course, in.Learner, in.SubmissionFilter)
}

func (s *server) submissionPage(ctx context.Context, inCourse, learner string, f SubmissionFilter) (*reply[SubmissionPage], error) {
	found, next, err := s.Courses.Submissions(ctx, registry.Work{Course: inCourse, Assignment: f.Assignment, Exercise: f.Exercise, Learner: learner}, f.Cursor, f.Limit)
	if who(ctx).MayIn(inCourse, auth.ViewCourse) != nil {
		for i := range found {
			found[i].Fault = "" // It can quote the solution.
		}
	}
	return &reply[SubmissionPage]{SubmissionPage{found, next}}, err
}
