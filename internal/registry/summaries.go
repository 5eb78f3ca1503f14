package registry

import (
	"context"
	"slices"
)

// A Summary is as much of a Sandbox as it takes to search, sort and count thousands of them.
type Summary struct {
	ID, Course, Learner, Name, Engine, Dataset string
	// Version is that of the dataset that it began as.
	Version           string
	StaffCopy, Used   bool
	LastUsed, Storage int64
}

const selectSummaries = `SELECT s.id, s.course, s.learner, s.name, s.engine, s.dataset, d.version, s.staff_copy, s.used, s.last_used, s.storage
	FROM sandboxes s JOIN databases d ON d.name = s.db WHERE `

func (s *Summary) fields() []any {
	return []any{&s.ID, &s.Course, &s.Learner, &s.Name, &s.Engine, &s.Dataset, &s.Version, &s.StaffCopy, &s.Used, &s.LastUsed, &s.Storage}
}

// Summaries is Sandboxes for their summaries.
func (r *Registry) Summaries(ctx context.Context, f Filter) ([]Summary, error) {
	return all(ctx, r.reads, (*Summary).fields, selectSummaries+filtered, f.args()...)
}

// SummariesOf returns the sandboxes that some learners have in any course or in none, the latest used first. It leaves out staff copies.
func (r *Registry) SummariesOf(ctx context.Context, learners []string) ([]Summary, error) {
	list, args := valueList(learners)
	return all(ctx, r.reads, (*Summary).fields, selectSummaries+`NOT s.staff_copy AND s.learner IN `+list+` ORDER BY s.used DESC, s.last_used DESC, s.id`, args...)
}

// SandboxesWith returns those that still exist of the sandboxes with some ids, in the order of the ids.
func (r *Registry) SandboxesWith(ctx context.Context, ids []string) ([]Sandbox, error) {
	list, args := valueList(ids)
	found, err := all(ctx, r.reads, (*Sandbox).fields, selectSandboxes+`s.id IN `+list, args...)
	places := make(map[string]int, len(ids))
	for i, id := range ids {
		places[id] = i
	}
	slices.SortFunc(found, func(a, b Sandbox) int { return places[a.ID] - places[b.ID] })
	return found, err
}
