package api

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/sqlgate/sqlgate/internal/auth"
	"github.com/sqlgate/sqlgate/internal/dataset"
	"github.com/sqlgate/sqlgate/internal/sandbox"
)

// A Dataset is what sandboxes start as a copy of.
type Dataset struct {
	Engine    string            `json:"engine"`
	Name      string            `json:"name"`
	Course    string            `json:"course,omitempty" doc:"The course that it belongs to. Without one, all courses share it."`
	Hidden    bool              `json:"hidden" doc:"It is for grading, and no learner gets a copy."`
	Sort      dataset.SortOrder `json:"sort,omitempty" doc:"How it sorts text: dictionary or server. Without it, text sorts in the server's own order."`
	Counts    []sandbox.Count   `json:"counts" nullable:"false" doc:"The rows in each table or collection."`
	Notes     []string          `json:"notes" nullable:"false" doc:"What the load left out or changed."`
	CreatedAt time.Time         `json:"created_at"`
}

// A DatasetList is all datasets, by name and then engine.
type DatasetList struct {
	Datasets []Dataset `json:"datasets" nullable:"false"`
}

// DatasetPath names a dataset.
type DatasetPath struct {
	CourseQuery
	Engine string `path:"engine"`
	Name   string `path:"name"`
}

func (s *server) datasetRoutes() {
	const one = "/v1/datasets/{engine}/{name}"
	handle(s, route{method: http.MethodGet, path: "/v1/datasets", id: "list-datasets", summary: "List datasets", action: auth.ViewCourse}, s.listDatasets)
	handle(s, route{
		method: http.MethodPut, path: one, id: "put-dataset", summary: "Load a dataset, in place of any of that name", action: auth.ManageCourse, body: upload, document: s.documentUpload,
		description: "The body is a tar archive or one file, which may be a zip or compressed. Up to max_upload may be sent, and as much may result from " +
			"unpacking. One file needs a Content-Length. An entry starts with the archive's own name only if the request has a filename. Within " +
			"its course, a course's dataset takes the place of a shared one of the same name.",
	}, s.putDataset)
	handle(s, route{
		method: http.MethodDelete, path: one, id: "delete-dataset", summary: "Remove a dataset that no sandbox uses", action: auth.ManageCourse,
		description: "The answer is 409 while a sandbox or an assignment uses it.",
	}, s.deleteDataset)
}

func describeDataset(d sandbox.Dataset) Dataset {
	return Dataset{
		Engine: d.Engine, Name: d.Name, Course: d.Course, Hidden: d.Hidden, Sort: d.Options.Sort,
		Counts: orEmpty(d.Counts), Notes: orEmpty(d.Notes), CreatedAt: d.CreatedAt,
	}
}

func (s *server) listDatasets(ctx context.Context, in *CourseQuery) (*reply[DatasetList], error) {
	c := who(ctx)
	course, err := c.courseFor(in.Course)
	if err != nil {
		return nil, err
	}
	found, err := s.Manager.Datasets(ctx)
	list := DatasetList{Datasets: []Dataset{}}
	for _, d := range found {
		if (course == "" || d.Course == "" || d.Course == course) && c.MayUse(d) == nil {
			list.Datasets = append(list.Datasets, describeDataset(d))
		}
	}
	return &reply[DatasetList]{list}, err
}

func (s *server) deleteDataset(ctx context.Context, in *DatasetPath) (*struct{}, error) {
	course, err := who(ctx).courseFor(in.Course)
	if err != nil {
		return nil, err
	}
	if d, err := s.Manager.Dataset(ctx, course, in.Engine, in.Name); err == nil && d.Course == course {
		if err := s.Courses.CheckUnneeded(ctx, d); err != nil {
			return nil, err
		}
	}
	return nil, s.Manager.RemoveDataset(ctx, course, in.Engine, in.Name)
}

// courseOfDatasets is courseFor, for a request that also names datasets to run queries on.
// One that does not exist is left for the work itself to report.
func (s *server) courseOfDatasets(ctx context.Context, named, engine string, datasets ...string) (string, error) {
	c := who(ctx)
	course, err := c.courseFor(named)
	if err != nil || c.May(auth.Operate) == nil {
		return course, err
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(datasets))) {
		d, err := s.Manager.Dataset(ctx, course, engine, name)
		if err == nil {
			err = c.MayUse(d)
		}
		if err != nil && !errors.Is(err, sandbox.ErrNotFound) && !errors.Is(err, sandbox.ErrInvalid) {
			return "", err
		}
	}
	return course, nil
}
