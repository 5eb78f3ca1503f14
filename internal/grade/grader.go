// Package grade decides whether a learner's answer does what a solution does, by
// running both on copies of one or more datasets, and on variations of them.
package grade

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/sqlgate/sqlgate/config"
	"github.com/sqlgate/sqlgate/internal/engine"
	"github.com/sqlgate/sqlgate/internal/query"
	"github.com/sqlgate/sqlgate/internal/run"
	"github.com/sqlgate/sqlgate/internal/sandbox"
	"github.com/sqlgate/sqlgate/validator"
)

// On a full server, a grading waits for others to give their copies back.
const roomPatience, roomPause = 20 * time.Second, 200 * time.Millisecond

// A Grader grades on a gate's own engines and datasets. It must not be copied once it has been used.
type Grader struct {
	Config  func() *config.Config
	Manager *sandbox.Manager
	Runner  *run.Runner
	Engines map[string]engine.Definition

	// These hold what a solution alone decides, for the answers that follow.
	schemas    cache[query.Schema]
	results    cache[expectation]
	suites     cache[*suite]
	checks     cache[outcome]
	hasEffects cache[bool]
}

// A Request is an exercise, an answer to it, and whom that is from.
type Request struct {
	Engine, Profile string
	// Course is the one whose datasets are meant. It may be empty.
	Course string
	// Learner and Address are for the audit log. One learner's gradings in a course also share their turns.
	Learner, Address string
	// Datasets are names. With none, grading starts from an empty database.
	Datasets         []string
	Solution, Answer string
	// Sandbox is the id of one to grade in place of Answer. Its engine, dataset and profile are then the defaults.
	Sandbox string
	Checks  []Check
	Rules   Rules
}

// Grade waits for a turn, and grades. A fault of the exercise's is an *ExerciseError.
func (g *Grader) Grade(ctx context.Context, r Request) (Verdict, error) {
	job, err := g.prepare(ctx, r)
	if err != nil {
		return Verdict{}, err
	}
	if job.turn, err = g.Runner.Scheduler.Gradings(job.Engine).Wait(ctx, job.Course+"/"+cmp.Or(job.Learner, rand.Text())); err != nil {
		return Verdict{}, err
	}
	defer job.turn.Release()
	retried := false
	for until := time.Now().Add(roomPatience); ; {
		work := job // Each try starts afresh.
		verdict, err := work.grade(ctx)
		switch {
		case ctx.Err() != nil:
		case errors.Is(err, sandbox.ErrNoRoom) && time.Now().Before(until):
			time.Sleep(roomPause)
			continue
		case errors.Is(err, errCutOff):
			g.Manager.ReleaseKept(job.Engine)
			job.cutOffBefore = true
			continue
		case errors.Is(err, run.ErrBusy) && work.reused && !retried:
			g.Manager.ReleaseKept(job.Engine)
			retried = true
			continue
		}
		return verdict, err
	}
}

// prepare checks a request, and looks up what it names.
func (g *Grader) prepare(ctx context.Context, r Request) (grading, error) {
	job := grading{Grader: g, Request: r}
	if err := validateChecks(r.Checks); err != nil {
		return job, err
	}
	if r.Sandbox != "" {
		if err := job.followSandbox(ctx); err != nil {
			return job, err
		}
	}
	job.Profile = cmp.Or(job.Profile, validator.Default)
	if len(job.Datasets) == 0 {
		job.Datasets = []string{""}
	}
	var served bool
	job.engine, served = g.Engines[job.Engine]
	var hidden []sandbox.Dataset
	for _, name := range job.Datasets {
		var d sandbox.Dataset
		// Looking up any dataset makes the manager say why an engine is not served.
		if name != "" || !served {
			var err error
			if d, err = g.Manager.Dataset(ctx, job.Course, job.Engine, name); err != nil {
				return job, err
			}
		}
		if d.Hidden {
			hidden = append(hidden, d)
		} else {
			job.datasets = append(job.datasets, d)
		}
	}
	// Hidden ones come last, since they give the learner nothing to go on.
	job.datasets = slices.Concat(job.datasets, hidden)
	return job, nil
}

func (g *grading) followSandbox(ctx context.Context) error {
	sb, err := g.Manager.Get(ctx, g.Sandbox)
	switch {
	case err != nil:
		return err
	case g.Answer != "":
		return faultf("give either answer or sandbox, not both")
	case cmp.Or(g.Engine, sb.Engine) != sb.Engine, slices.ContainsFunc(g.Datasets, func(name string) bool { return name != sb.Dataset }):
		return faultf("a sandbox is graded on its own engine and dataset, which are %s and %q; leave them out", sb.Engine, sb.Dataset)
	case g.Rules.Compare == "result" || g.Rules.Compare == "both":
		return faultf("a sandbox has no result to compare; leave compare out, and use checks")
	}
	g.Engine, g.Datasets, g.Rules.Compare, g.built = sb.Engine, []string{sb.Dataset}, "auto", sb.CreatedAt
	g.Course, g.Learner = sb.Course, cmp.Or(g.Learner, sb.Learner)
	if g.Profile == "" && g.Config().Profiles[sb.Profile] != nil {
		g.Profile = sb.Profile
	}
	return nil
}
