package api

import (
	"context"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/sqlgate/sqlgate/internal/auth"
	"github.com/sqlgate/sqlgate/internal/grade"
)

// A GradeRequest asks whether an answer does what a solution does.
type GradeRequest struct {
	Engine   string        `json:"engine" required:"false" example:"postgres" doc:"It may be left out only with sandbox."`
	Dataset  string        `json:"dataset,omitempty" doc:"The dataset to run both on. With none here or in datasets, they run on an empty database."`
	Datasets []string      `json:"datasets,omitempty" maxItems:"20" doc:"More datasets, on all of which the answer must be correct."`
	Course   string        `json:"course,omitempty" doc:"The course whose datasets are meant. The default is the token's own."`
	Solution string        `json:"solution" minLength:"1"`
	Answer   string        `json:"answer" required:"false"`
	Profile  string        `json:"profile,omitempty"`
	Learner  string        `json:"learner,omitempty" maxLength:"200" doc:"Whom the audit log names."`
	Sandbox  string        `json:"sandbox,omitempty" maxLength:"100" doc:"In place of answer, the id of a sandbox. A copy of what it holds is compared with what the solution leaves."`
	Checks   []grade.Check `json:"checks,omitempty" maxItems:"50"`
	Rules    grade.Rules   `json:"rules,omitzero" required:"false"`
}

type gradeInput struct {
	Body    GradeRequest
	RawBody []byte
}

func (s *server) gradeRoutes() {
	handle(s, route{
		method: http.MethodPost, path: "/v1/grade", id: "grade", summary: "Grade an answer against a solution", action: auth.ManageCourse, body: texts,
		description: "Nothing is stored, and the work does not count against statement_rate. The answer is 422 if the solution fails, gives too much, " +
			"fails one of its checks, or writes without changing anything that is compared. It is 503 if the database server is down.\n\n" +
			"With sandbox, further tables of the learner's do no harm. Making the copy ends the sandbox's connections, except on SQLite.",
	}, s.grade)
}

func (s *server) grade(ctx context.Context, in *gradeInput) (*reply[grade.Verdict], error) {
	r := in.Body
	// An empty answer is a wrong one, but a missing one is the caller's slip.
	var given struct{ Answer *string }
	if err := decode(in.RawBody, &given, maxJSONTokens); err != nil || r.Sandbox == "" && (given.Answer == nil || r.Engine == "") {
		return nil, huma.Error422UnprocessableEntity("give an engine and an answer, or a sandbox in their place")
	}
	request := grade.Request{
		Engine: r.Engine, Profile: r.Profile, Learner: r.Learner, Address: callerOf(ctx).Address,
		Datasets: r.Datasets, Solution: r.Solution, Answer: r.Answer, Sandbox: r.Sandbox, Checks: r.Checks, Rules: r.Rules,
	}
	if r.Dataset != "" {
		request.Datasets = slices.Insert(r.Datasets, 0, r.Dataset)
	}
	var err error
	if r.Sandbox != "" { // It is graded on its own dataset.
		c := who(ctx)
		c.target, err = s.sandboxFor(ctx, c, r.Sandbox, c.action)
	} else {
		request.Course, err = s.courseOfDatasets(ctx, r.Course, r.Engine, request.Datasets...)
	}
	if err != nil {
		return nil, err
	}
	verdict, err := s.Grader.Grade(ctx, request)
	return &reply[grade.Verdict]{verdict}, err
}
