package tutor

import (
	"context"
	"errors"

	"github.com/sqlgate/sqlgate/internal/history"
	"github.com/sqlgate/sqlgate/internal/registry"
	"github.com/sqlgate/sqlgate/internal/sandbox"
)

// These keep an answer to a small part of a model's context.
const shownStatements, shownSubmissions = 50, 20

func readHistory(ctx context.Context, c call) (string, error) {
	entries, err := c.History.Entries(ctx, c.caller.Sandbox.ID, shownStatements)
	if err != nil {
		return "", err
	}
	return asJSON(struct {
		Kept    bool            `json:"kept"`
		Entries []history.Entry `json:"entries"`
	}{c.History.Keeps(c.caller.Sandbox), entries})
}

func listAssignments(ctx context.Context, c call) (string, error) {
	assignments, err := c.Courses.AssignmentsOf(ctx, c.caller.Sandbox)
	if err != nil {
		return "", err
	}
	return asJSON(assignments)
}

func listSubmissions(ctx context.Context, c call) (string, error) {
	sb := c.caller.Sandbox
	if sb.Course == "" || sb.StaffCopy { // A copy's label may be the id of a learner.
		return "[]", nil
	}
	theirs := registry.Work{Course: sb.Course, Learner: sb.Learner, Assignment: c.assignment, Exercise: c.exercise}
	submissions, _, err := c.Courses.Submissions(ctx, theirs, "", shownSubmissions)
	if errors.Is(err, sandbox.ErrInvalid) {
		return "", failure(InvalidArguments, "Nothing was listed: %v.", err)
	}
	if err != nil {
		return "", err
	}
	for i := range submissions {
		submissions[i].Fault = "" // It can quote the solution.
	}
	return asJSON(submissions)
}
