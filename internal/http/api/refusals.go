package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/sqlgate/sqlgate/internal/audit"
	"github.com/sqlgate/sqlgate/internal/auth"
	"github.com/sqlgate/sqlgate/internal/history"
	"github.com/sqlgate/sqlgate/internal/names"
)

// Refusals are the latest statements that this gate process refused, and the lasting counts of all gates.
type Refusals struct {
	Rules    []RuleCount            `json:"rules" nullable:"false" doc:"Most frequent first."`
	Recent   []audit.Entry          `json:"recent" nullable:"false" doc:"Newest first."`
	Learners []history.RefusalCount `json:"learners" nullable:"false" doc:"How often each rule has refused each learner, highest first. These counts survive a restart."`
}

// A RuleCount says how many of the learners' recent refusals are one rule's.
type RuleCount struct {
	Rule  string `json:"rule"`
	Count int    `json:"count"`
}

func (s *server) refusalRoutes() {
	handle(s, route{
		method: http.MethodGet, path: "/v1/refusals", id: "list-refusals", summary: "List recent refusals, and count them by rule and by learner", action: auth.ViewCourse,
		description: "The recent refusals come from the last 500 that this gate process has seen. The learners' counts are the 20,000 highest.",
	}, s.listRefusals)
	handle(s, route{
		method: http.MethodGet, path: "/v1/refusals/learners", id: "list-refused-learners",
		summary: "List the learners whom rules have refused, from the lasting counts of all gates", action: auth.ViewCourse,
	}, s.listRefusedLearners)
}

func (s *server) listRefusals(ctx context.Context, in *CourseQuery) (*reply[Refusals], error) {
	course, err := who(ctx).courseFor(in.Course)
	if err != nil {
		return nil, err
	}
	learners, err := s.History.Refusals(ctx, course, course == "")
	if err != nil {
		return nil, err
	}
	recent := slices.DeleteFunc(s.Audit.Refusals(), func(e audit.Entry) bool { return course != "" && e.Course != course })
	out := Refusals{Rules: []RuleCount{}, Recent: orEmpty(recent), Learners: orEmpty(learners)}
	counts := map[string]int{}
	for _, entry := range out.Recent {
		if entry.ByLearner() {
			counts[entry.Rule]++
		}
	}
	for rule, count := range counts {
		out.Rules = append(out.Rules, RuleCount{rule, count})
	}
	slices.SortFunc(out.Rules, func(a, b RuleCount) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Rule, b.Rule)) })
	return &reply[Refusals]{out}, nil
}

type refusedFilter struct {
	CourseQuery
	LearnerQuery
}

func (s *server) listRefusedLearners(ctx context.Context, in *refusedFilter) (*reply[history.RefusalsByLearner], error) {
	course, err := who(ctx).courseFor(in.Course)
	if err != nil {
		return nil, err
	}
	page, err := s.History.ByLearner(ctx, course, names.NewSearch(in.Search), in.Offset, in.Limit)
	return &reply[history.RefusalsByLearner]{page}, err
}
