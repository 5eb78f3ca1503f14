package main

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/sqlgate/sqlgate/internal/course"
	"github.com/sqlgate/sqlgate/internal/http/api"
	apiclient "github.com/sqlgate/sqlgate/internal/http/client"
)

const classViewPage = 50

// classViewRows compare a page that the gate searches and sorts with fetching everything, as a client that did so itself would.
func classViewRows() []row {
	key := course.Key{Course: "crowd", Name: "week"}
	everything := func(ctx context.Context, r *rig) (int, error) {
		all, err := r.Sandboxes(ctx, apiclient.Filter{Course: key.Course})
		return len(all), err
	}
	listPage := func(ctx context.Context, r *rig) (int, error) {
		page, err := apiclient.Get[api.SandboxPage](ctx, r.Client, "/v1/sandboxes",
			url.Values{"course": {key.Course}, "search": {"zoe"}, "sort": {"learner"}, "offset": {"2500"}, "limit": {fmt.Sprint(classViewPage)}})
		return len(page.Sandboxes), err
	}
	progressPage := func(ctx context.Context, r *rig) (int, error) {
		page, err := apiclient.Get[course.ClassProgress](ctx, r.Client, "/v1/courses/crowd/assignments/week/progress",
			url.Values{"search": {"zoe"}, "status": {"working"}, "offset": {"2500"}})
		return len(page.Learners), err
	}
	compare := func(name string, must float64, page func(context.Context, *rig) (int, error)) row {
		return row{name: name, peer: "the whole list of sandboxes", must: must, prepare: func(ctx context.Context, l *lab) (side, side, error) {
			r, err := l.crowdedCourse(ctx, key)
			return l.fetching(r, classViewPage, page), l.fetching(r, many, everything), err
		}}
	}
	return []row{compare("Class view: a page of 5,000 sandboxes", 2, listPage), compare("Class view: a page of 5,000 learners' progress", 1, progressPage)}
}

// fetching returns a side whose every request must give so many rows.
func (l *lab) fetching(r *rig, want int, fetch func(context.Context, *rig) (int, error)) side {
	return func(ctx context.Context) (float64, error) {
		return repeat(1, l.round, func(int) error {
			got, err := fetch(ctx, r)
			if err == nil && got != want {
				err = fmt.Errorf("got %d rows, not %d", got, want)
			}
			return err
		})
	}
}

// crowdedCourse returns a gate on which each of 5,000 learners has answered one of ten exercises.
func (l *lab) crowdedCourse(ctx context.Context, key course.Key) (*rig, error) {
	const purpose, exercises = "class view", 10
	if r := l.rigs["sqlite "+purpose]; r != nil {
		return r, nil
	}
	r, err := l.rig(ctx, "sqlite", purpose)
	if err != nil {
		return nil, err
	}
	a := course.Assignment{Title: "Week", Engine: r.engine}
	for i := range exercises {
		a.Exercises = append(a.Exercises, course.Exercise{ID: fmt.Sprint("e", i), Prompt: "Give 1.", Solution: "SELECT 1", Rules: course.ExerciseRules{Vary: new(false)}})
	}
	if _, err := r.Publish(ctx, key, a); err != nil {
		return nil, err
	}
	var roster strings.Builder
	roster.WriteString("learner,name\n")
	for i := range many {
		fmt.Fprintf(&roster, "learner-%d,Zoë %d\n", i*7919%many, i)
	}
	class, err := r.Enrol(ctx, api.SandboxRequest{Course: key.Course, Engine: r.engine}, []byte(roster.String()), true, func(int, int) {})
	if err != nil {
		return nil, err
	}
	answers, ctx := errgroup.WithContext(ctx)
	answers.SetLimit(8)
	for i, sb := range class.Sandboxes {
		answers.Go(func() error {
			learner := apiclient.Client{URL: r.URL, Token: sb.Token}
			_, err := learner.Submit(ctx, sb.ID, course.Answer{Assignment: key.Name, Exercise: a.Exercises[i%exercises].ID, Text: fmt.Sprint("SELECT ", i%3)})
			return err
		})
	}
	return r, answers.Wait()
}
