package history

import (
	"context"
	"slices"
	"time"

	"github.com/sqlgate/sqlgate/internal/names"
	"github.com/sqlgate/sqlgate/internal/registry"
)

// RefusalsByLearner is a page of the learners whom rules have refused. Each has one row, however often that was.
type RefusalsByLearner struct {
	Total    int              `json:"total" doc:"How many learners the search matches, on all pages."`
	Rules    []RuleTotal      `json:"rules" nullable:"false" doc:"Over the whole course, whatever the search. The rule that has refused the most learners is first."`
	Learners []RefusedLearner `json:"learners" nullable:"false" doc:"The learner with the latest refusal is first."`
}

// A RuleTotal says how much one rule has refused.
type RuleTotal struct {
	Rule     string `json:"rule"`
	Count    int64  `json:"count" doc:"How many statements it has refused."`
	Learners int    `json:"learners" doc:"How many learners sent them."`
}

// A RefusedLearner is all of one learner's refusals in one course.
type RefusedLearner struct {
	Course  string        `json:"course,omitempty"`
	Learner string        `json:"learner"`
	Name    string        `json:"name"`
	Sandbox string        `json:"sandbox,omitempty" format:"uuid" doc:"The id of the sandbox that they used last, if they still have one."`
	Count   int64         `json:"count"`
	Last    time.Time     `json:"last" doc:"The time of their latest refusal."`
	Rules   []RuleRefusal `json:"rules" nullable:"false" doc:"The latest first."`
}

// A RuleRefusal is one rule's part of a RefusedLearner.
type RuleRefusal struct {
	Rule    string    `json:"rule"`
	Count   int64     `json:"count"`
	Last    time.Time `json:"last"`
	Excerpt string    `json:"excerpt" doc:"The start of the latest refused statement. It ends in … if that is long, or where a password may follow."`
}

// ByLearner returns a page of a course's refused learners, or for the empty course of everyone.
func (s *Store) ByLearner(ctx context.Context, course string, search names.Search, offset, limit int) (RefusalsByLearner, error) {
	if err := s.save(ctx, s.takeRefusals); err != nil {
		return RefusalsByLearner{}, err
	}
	rules, err := s.Registry.RuleTotals(ctx, course)
	if err != nil {
		return RefusalsByLearner{}, err
	}
	learners, err := s.Registry.RefusedLearners(ctx, course)
	if err != nil {
		return RefusalsByLearner{}, err
	}
	learners = slices.DeleteFunc(learners, func(l registry.RefusedLearner) bool { return !search.Matches(l.Learner, l.Name) })
	page := RefusalsByLearner{Total: len(learners), Rules: make([]RuleTotal, len(rules))}
	for i, rule := range rules {
		page.Rules[i] = RuleTotal(rule)
	}
	page.Learners, err = s.detail(ctx, names.Page(learners, offset, limit))
	return page, err
}

// detail gives each learner their rules and their sandbox.
func (s *Store) detail(ctx context.Context, learners []registry.RefusedLearner) ([]RefusedLearner, error) {
	type key struct{ course, learner string }
	rows, byKey, ids := make([]RefusedLearner, len(learners)), map[key]*RefusedLearner{}, make([]string, len(learners))
	for i, l := range learners {
		rows[i] = RefusedLearner{Course: l.Course, Learner: l.Learner, Name: l.Name, Count: l.Count, Last: time.Unix(0, l.LastAt).UTC(), Rules: []RuleRefusal{}}
		byKey[key{l.Course, l.Learner}], ids[i] = &rows[i], l.Learner
	}
	counts, err := s.Registry.RefusalCountsOf(ctx, ids)
	if err != nil {
		return nil, err
	}
	for _, c := range counts {
		if row := byKey[key{c.Course, c.Learner}]; row != nil {
			row.Rules = append(row.Rules, RuleRefusal{c.Rule, c.Count, time.Unix(0, c.LastAt).UTC(), string(c.Excerpt)})
		}
	}
	sandboxes, err := s.Registry.SummariesOf(ctx, ids)
	for _, sb := range sandboxes {
		if row := byKey[key{sb.Course, sb.Learner}]; row != nil && row.Sandbox == "" {
			row.Sandbox = sb.ID
		}
	}
	return rows, err
}
