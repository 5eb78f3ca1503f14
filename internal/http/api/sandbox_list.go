package api

import (
	"cmp"
	"context"

	"github.com/sqlgate/sqlgate/internal/names"
	"github.com/sqlgate/sqlgate/internal/registry"
	"github.com/sqlgate/sqlgate/internal/sandbox"
)

// A SandboxPage is part of the list of sandboxes.
type SandboxPage struct {
	Sandboxes []Sandbox              `json:"sandboxes" nullable:"false"`
	Next      string                 `json:"next_cursor,omitempty" doc:"The cursor of the next page, in the order created. The last page has none."`
	Total     *int                   `json:"total,omitempty" doc:"How many match, on all pages. Like totals, it is given if the request has a sort, a search or an offset."`
	Totals    *sandbox.SandboxTotals `json:"totals,omitempty" doc:"Sums over all that match."`
}

type sandboxFilter struct {
	CourseQuery
	Learner string        `query:"learner" maxLength:"200" pattern:"^[^\\x00]*$"`
	Engine  string        `query:"engine" maxLength:"200" pattern:"^[^\\x00]*$"`
	Dataset string        `query:"dataset" maxLength:"200" pattern:"^[^\\x00]*$"`
	Frozen  bool          `query:"frozen" doc:"Whether to list only the frozen ones."`
	Search  string        `query:"search" maxLength:"500" doc:"Words that must all occur in the learner's id or name, the engine or the dataset, in any order, whatever their case and accents."`
	Sort    sandbox.Order `query:"sort" enum:"created,learner,last_used,storage" doc:"The default is created, oldest first. learner puts learner-2 before learner-10. last_used has the newest first and those never used last. storage has the most added_bytes first."`
	Cursor  string        `query:"cursor" format:"uuid" doc:"The next_cursor of the page before. It is the cheapest way through the whole list, and only for the order created."`
	Offset  int           `query:"offset" minimum:"0" doc:"How many matches to pass over."`
	Limit   int           `query:"limit" default:"100" minimum:"1" maximum:"1000"`
}

func (s *server) listSandboxes(ctx context.Context, in *sandboxFilter) (*reply[SandboxPage], error) {
	course, err := who(ctx).courseFor(in.Course)
	if err != nil {
		return nil, err
	}
	filter := registry.Filter{Course: course, Learner: in.Learner, Engine: in.Engine, Dataset: in.Dataset, Frozen: in.Frozen, After: in.Cursor, Limit: in.Limit + 1}
	page, order := SandboxPage{Sandboxes: []Sandbox{}}, cmp.Or(in.Sort, sandbox.ByCreation)
	var found []sandbox.Sandbox
	if in.Sort == "" && in.Search == "" && in.Offset == 0 {
		found, err = s.Manager.List(ctx, filter)
	} else {
		var totals sandbox.SandboxTotals
		found, totals, err = s.Manager.Search(ctx, sandbox.Search{Filter: filter, Words: names.NewSearch(in.Search), Order: order, Offset: in.Offset})
		page.Total, page.Totals = &totals.Sandboxes, &totals
	}
	if len(found) > in.Limit && order == sandbox.ByCreation {
		page.Next = found[in.Limit-1].ID
	}
	for _, sb := range found[:min(len(found), in.Limit)] {
		page.Sandboxes = append(page.Sandboxes, s.describe(ctx, sb))
	}
	return &reply[SandboxPage]{page}, err
}
