package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/sqlgate/sqlgate/internal/course"
	"github.com/sqlgate/sqlgate/internal/course/sample"
	"github.com/sqlgate/sqlgate/internal/dataset"
	"github.com/sqlgate/sqlgate/internal/gate"
	"github.com/sqlgate/sqlgate/internal/registry"
	"github.com/sqlgate/sqlgate/internal/sandbox"
)

// greetDemo says how to try an engine, and returns its demo sandbox if there is one.
func greetDemo(ctx context.Context, out io.Writer, g *gate.Service, engine string) []sandbox.Sandbox {
	var made []sandbox.Sandbox
	show := func(inCourse, heading string) {
		sb, _, err := g.Manager.Create(ctx, sandbox.Request{Course: inCourse, Learner: sandbox.DemoLearner, Engine: engine, Dataset: dataset.BuiltinName})
		if err != nil {
			fmt.Fprintf(out, "\n%s has no demo sandbox: %v\n", engine, err)
			return
		}
		fmt.Fprintf(out, "\n%s\n", heading)
		if _, connection, ok := g.Connection(sb); ok {
			fmt.Fprintf(out, "  %s\n", connection.Command)
		} else {
			fmt.Fprintf(out, "  %s\n", curl(g, sb, "execute", `{"query": "SELECT title FROM books"}`))
		}
		fmt.Fprintf(out, "  %s\n", g.PlaygroundURL(sb))
		if inCourse != "" {
			made = append(made, sb)
		}
	}
	show(sandbox.DemoCourse, engine)
	// Before there were courses, the demo sandboxes were in none, and they may hold someone's work.
	owned, _ := g.Manager.List(ctx, registry.Filter{Learner: sandbox.DemoLearner, Engine: engine, Dataset: dataset.BuiltinName, Limit: 100}) // show has reported an outage.
	if slices.ContainsFunc(owned, func(sb sandbox.Sandbox) bool { return sb.Course == "" }) {
		show("", engine+", the earlier demo sandbox, which is in no course")
	}
	return made
}

func curl(g *gate.Service, sb sandbox.Sandbox, route, body string) string {
	return fmt.Sprintf("curl %s/v1/sandboxes/%s/%s -H 'Authorization: Bearer %s' --json '%s'", g.PublicURL(), sb.ID, route, sb.Token, body)
}

// greetSample publishes the sample assignment on one of the SQL engines that have a demo sandbox, and says how to try it.
func greetSample(ctx context.Context, out io.Writer, g *gate.Service, demos []sandbox.Sandbox) {
	for _, engine := range []string{"sqlite", "postgres", "mariadb"} { // The first is the quickest to check.
		i := slices.IndexFunc(demos, func(sb sandbox.Sandbox) bool { return sb.Engine == engine })
		if i < 0 {
			continue
		}
		name, err := publishSample(ctx, g, engine)
		if err != nil {
			fmt.Fprintf(out, "\nThe sample assignment is not published: %v\n", err)
			return
		}
		answer := fmt.Sprintf(`{"assignment": %q, "exercise": "unread", "answer": "SELECT title FROM books WHERE id NOT IN (SELECT book_id FROM loans)"}`, name)
		fmt.Fprintf(out, "\nThe course %s has a sample assignment. Hand in an answer, and see the grades:\n  %s\n  sqlgate grades %s\n", sandbox.DemoCourse, curl(g, demos[i], "submissions", answer), name)
		return
	}
}

// publishSample leaves one that is published as it is, unless its engine is no longer served.
func publishSample(ctx context.Context, g *gate.Service, engine string) (name string, err error) {
	f, err := sample.Read()
	if err != nil {
		return "", err
	}
	if published, err := g.Courses.Assignment(ctx, f.Key); err == nil && g.Served[published.Engine] != nil {
		return f.Key.Name, nil
	}
	f.Assignment.Engine = engine
	findings, err := g.Courses.Publish(ctx, f.Key, f.Assignment)
	if i := slices.IndexFunc(findings, func(f course.Finding) bool { return f.Severity == course.Error }); i >= 0 {
		err = errors.New(findings[i].Message)
	}
	return f.Key.Name, err
}
