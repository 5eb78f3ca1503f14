package api

import (
	"bytes"
	"context"
	"fmt"
	"mime"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/sqlgate/sqlgate/internal/auth"
	"github.com/sqlgate/sqlgate/internal/course"
)

// AssignmentPath names an assignment.
type AssignmentPath struct {
	CoursePath
	Assignment string `path:"assignment" example:"joins"`
}

func (p AssignmentPath) key() course.Key { return course.Key{Course: p.Course, Name: p.Assignment} }

// An AssignmentList holds a course's assignments as their author wrote them, by name.
type AssignmentList struct {
	Assignments []course.PublishedAssignment `json:"assignments" nullable:"false"`
}

// A CheckReport is what running an assignment's solutions and checks has found.
type CheckReport struct {
	Findings []course.Finding `json:"findings" nullable:"false"`
}

// A Regrading has begun. The grades say when nothing is pending any more.
type Regrading struct {
	Submissions int `json:"submissions" doc:"How many are being graded again."`
}

// An ExtensionRequest gives one learner a later due time.
type ExtensionRequest struct {
	Due time.Time `json:"due"`
}

// An ExtensionList holds all of an assignment's extensions.
type ExtensionList struct {
	Extensions []course.Extension `json:"extensions" nullable:"false"`
}

func (s *server) assignmentRoutes() {
	const all = "/v1/courses/{course}/assignments"
	const one, extension = all + "/{assignment}", all + "/{assignment}/extensions/{learner}"
	handle(s, route{method: http.MethodGet, path: all, id: "list-assignments", summary: "List a course's assignments", action: auth.ViewCourse}, s.listAssignments)
	handle(s, route{method: http.MethodGet, path: one, id: "get-assignment", summary: "Show an assignment, with its solutions", action: auth.ViewCourse}, s.getAssignment)
	handle(s, route{
		method: http.MethodPut, path: one, id: "put-assignment", summary: "Check an assignment and publish it", action: auth.ManageCourse, body: nested,
		description: "The body may have 1 MiB. If a finding is an error, the answer is 422 and nothing is published. Earlier submissions stay, and keep " +
			"their verdicts until they are graded again.",
	}, s.putAssignment)
	handle(s, route{method: http.MethodDelete, path: one, id: "delete-assignment", summary: "Withdraw an assignment, and keep its submissions", action: auth.ManageCourse}, s.deleteAssignment)
	handle(s, route{method: http.MethodPost, path: one + "/check", id: "check-assignment", summary: "Run an assignment's solutions and checks", action: auth.ManageCourse, body: nested}, s.checkAssignment)
	handle(s, route{method: http.MethodPost, path: one + "/regrade", id: "regrade", summary: "Grade all submissions again", action: auth.ManageCourse, status: http.StatusAccepted}, s.regrade)
	handle(s, route{method: http.MethodGet, path: one + "/grades", id: "get-grades", summary: "Get an assignment's grades", action: auth.ViewCourse}, s.getGrades)
	handle(s, route{method: http.MethodGet, path: one + "/grades.csv", id: "get-grades-csv", summary: "Get an assignment's grades as CSV", action: auth.ViewCourse}, s.getGradesCSV)
	handle(s, route{method: http.MethodGet, path: one + "/extensions", id: "list-extensions", summary: "List an assignment's extensions", action: auth.ViewCourse}, s.listExtensions)
	handle(s, route{method: http.MethodPut, path: extension, id: "put-extension", summary: "Give a learner a later due time", action: auth.ManageCourse}, s.putExtension)
	handle(s, route{method: http.MethodDelete, path: extension, id: "delete-extension", summary: "Take an extension back", action: auth.ManageCourse}, s.deleteExtension)
}

func (s *server) listAssignments(ctx context.Context, in *CoursePath) (*reply[AssignmentList], error) {
	assignments, err := s.Courses.Assignments(ctx, in.Course)
	return &reply[AssignmentList]{AssignmentList{assignments}}, err
}

func (s *server) getAssignment(ctx context.Context, in *AssignmentPath) (*reply[course.PublishedAssignment], error) {
	a, err := s.Courses.Assignment(ctx, in.key())
	return &reply[course.PublishedAssignment]{a}, err
}

type assignmentInput struct {
	AssignmentPath
	Body course.Assignment
}

// report does work that runs an assignment's texts on its datasets.
func (s *server) report(ctx context.Context, in *assignmentInput, work func(context.Context, course.Key, course.Assignment) ([]course.Finding, error)) (*reply[CheckReport], error) {
	if _, err := s.courseOfDatasets(ctx, in.Course, in.Body.Engine, in.Body.Datasets()...); err != nil {
		return nil, err
	}
	findings, err := work(ctx, in.key(), in.Body)
	return &reply[CheckReport]{CheckReport{orEmpty(findings)}}, err
}

func (s *server) checkAssignment(ctx context.Context, in *assignmentInput) (*reply[CheckReport], error) {
	return s.report(ctx, in, s.Courses.Check)
}

func (s *server) putAssignment(ctx context.Context, in *assignmentInput) (*reply[CheckReport], error) {
	report, err := s.report(ctx, in, s.Courses.Publish)
	if err != nil || !course.Failed(report.Body.Findings) {
		return report, err
	}
	var details []error
	for _, f := range report.Body.Findings {
		if f.Severity == course.Error {
			details = append(details, &huma.ErrorDetail{Location: "body." + f.Field, Message: f.Message})
		}
	}
	return nil, huma.Error422UnprocessableEntity("the assignment has errors", details...)
}

func (s *server) deleteAssignment(ctx context.Context, in *AssignmentPath) (*struct{}, error) {
	return nil, s.Courses.Remove(ctx, in.key())
}

func (s *server) regrade(ctx context.Context, in *AssignmentPath) (*reply[Regrading], error) {
	n, err := s.Courses.Regrade(ctx, in.key())
	return &reply[Regrading]{Regrading{n}}, err
}

func (s *server) getGrades(ctx context.Context, in *AssignmentPath) (*reply[course.Grades], error) {
	grades, err := s.Courses.Grades(ctx, in.key())
	return &reply[course.Grades]{grades}, err
}

type csvFile struct {
	Type        string `header:"Content-Type"`
	Disposition string `header:"Content-Disposition"`
	Body        []byte
}

func (s *server) getGradesCSV(ctx context.Context, in *AssignmentPath) (*csvFile, error) {
	grades, err := s.Courses.Grades(ctx, in.key())
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = grades.WriteCSV(&text)
	disposition := mime.FormatMediaType("attachment", map[string]string{"filename": fmt.Sprintf("%s-%s.csv", in.Course, in.Assignment)})
	return &csvFile{"text/csv; charset=utf-8", disposition, text.Bytes()}, err
}

func (s *server) listExtensions(ctx context.Context, in *AssignmentPath) (*reply[ExtensionList], error) {
	extensions, err := s.Courses.Extensions(ctx, in.key())
	return &reply[ExtensionList]{ExtensionList{extensions}}, err
}

// ExtensionPath names one learner's extension.
type ExtensionPath struct {
	AssignmentPath
	LearnerPath
}

type extensionInput struct {
	ExtensionPath
	Body ExtensionRequest
}

func (s *server) putExtension(ctx context.Context, in *extensionInput) (*reply[course.Extension], error) {
	extension := course.Extension{Learner: in.Learner, Due: in.Body.Due}
	return &reply[course.Extension]{extension}, s.Courses.Extend(ctx, in.key(), extension)
}

func (s *server) deleteExtension(ctx context.Context, in *ExtensionPath) (*struct{}, error) {
	return nil, s.Courses.RemoveExtension(ctx, in.key(), in.Learner)
}
