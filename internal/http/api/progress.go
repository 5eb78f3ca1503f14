package api

import (
	"context"
	"net/http"

	"github.com/sqlgate/sqlgate/internal/auth"
	"github.com/sqlgate/sqlgate/internal/course"
	"github.com/sqlgate/sqlgate/internal/names"
)

// LearnerQuery selects a page of a list of learners.
type LearnerQuery struct {
	Search string `query:"search" maxLength:"500" doc:"Words that must all occur in the learner's id or name, in any order, whatever their case and accents."`
	Offset int    `query:"offset" minimum:"0" doc:"How many matches to pass over."`
	Limit  int    `query:"limit" default:"50" minimum:"1" maximum:"200"`
}

func (s *server) progressRoutes() {
	const assignment = "/v1/courses/{course}/assignments/{assignment}"
	handle(s, route{
		method: http.MethodGet, path: assignment + "/progress", id: "get-progress",
		summary: "Show how far each learner has come with each exercise, and who is stuck", action: auth.ViewCourse,
	}, s.getProgress)
	handle(s, route{
		method: http.MethodGet, path: assignment + "/exercises/{exercise}/mistakes", id: "get-mistakes",
		summary: "List an exercise's commonest wrong answers and errors", action: auth.ViewCourse,
	}, s.getMistakes)
}

type progressFilter struct {
	AssignmentPath
	LearnerQuery
	Status course.Status `query:"status" enum:"not_started,working,stuck,done" doc:"Only the learners with this status."`
}

func (s *server) getProgress(ctx context.Context, in *progressFilter) (*reply[course.ClassProgress], error) {
	progress, err := s.Courses.ClassProgress(ctx, in.key(), course.ProgressFilter{Search: names.NewSearch(in.Search), Status: in.Status, Offset: in.Offset, Limit: in.Limit})
	return &reply[course.ClassProgress]{progress}, err
}

type exercisePath struct {
	AssignmentPath
	Exercise string `path:"exercise" doc:"The exercise's id."`
}

func (s *server) getMistakes(ctx context.Context, in *exercisePath) (*reply[course.Mistakes], error) {
	mistakes, err := s.Courses.Mistakes(ctx, in.key(), in.Exercise)
	return &reply[course.Mistakes]{mistakes}, err
}
