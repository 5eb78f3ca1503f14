package sandbox

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/sqlgate/sqlgate/internal/dataset"
	"github.com/sqlgate/sqlgate/internal/names"
	"github.com/sqlgate/sqlgate/internal/registry"
)

// The gate's own demo sandboxes are this learner's, on the built-in dataset, in this course or in none.
const DemoLearner, DemoCourse = "demo", "demo"

// An Order is one in which sandboxes can be listed.
type Order string

// The orders. Ties are oldest first.
const (
	ByCreation Order = "created"
	ByLearner  Order = "learner"
	ByLastUse  Order = "last_used"
	ByStorage  Order = "storage"
)

// A Search asks for a page of the sandboxes that a filter picks and that have some words.
type Search struct {
	// Filter may have an After only ByCreation.
	registry.Filter
	Words  names.Search
	Order  Order
	Offset int
}

// SandboxTotals sum up all that a Search matches, on every page.
type SandboxTotals struct { //nolint:revive // It is also the name in the OpenAPI document.
	Learners   int   `json:"learners" doc:"How many different learners have them. Staff copies and the gate's demo sandboxes are no learner's."`
	Sandboxes  int   `json:"sandboxes"`
	AddedBytes int64 `json:"added_bytes" doc:"What they hold on top of their datasets."`
	NeverUsed  int   `json:"never_used" doc:"How many of the learners' sandboxes have not been used yet."`
}

// Search is List with words, an order and totals, for which it reads all that the filter picks.
func (m *Manager) Search(ctx context.Context, s Search) ([]Sandbox, SandboxTotals, error) {
	if s.After != "" && s.Order != ByCreation {
		return nil, SandboxTotals{}, Errorf(ErrInvalid, "a cursor pages only through the order %s; with another sort, give an offset", ByCreation)
	}
	all := s.Filter
	all.After, all.Limit = "", math.MaxInt32
	if err := checkFilter(all); err != nil {
		return nil, SandboxTotals{}, err
	}
	found, err := m.Registry.Summaries(ctx, all)
	if err != nil {
		return nil, SandboxTotals{}, err
	}
	found = slices.DeleteFunc(found, func(r registry.Summary) bool { return !s.Words.Matches(r.Learner, r.Name, r.Engine, r.Dataset) })
	totals := m.totals(found)
	found = slices.DeleteFunc(found, func(r registry.Summary) bool { return r.ID <= s.After })
	m.sort(found, s.Order)

	var ids []string
	for _, r := range names.Page(found, s.Offset, s.Limit) {
		ids = append(ids, r.ID)
	}
	records, err := m.Registry.SandboxesWith(ctx, ids)
	return m.sandboxes(records), totals, err
}

func (m *Manager) addedBy(r registry.Summary) int64 {
	datasetSize, _ := m.sizes.of(r.Version)
	return max(0, r.Storage-datasetSize)
}

func isDemo(r registry.Summary) bool {
	return r.Learner == DemoLearner && r.Dataset == dataset.BuiltinName && (r.Course == DemoCourse || r.Course == "")
}

func (m *Manager) totals(found []registry.Summary) SandboxTotals {
	totals, learners := SandboxTotals{Sandboxes: len(found)}, make(map[string]struct{}, len(found))
	for _, r := range found {
		totals.AddedBytes += m.addedBy(r)
		if r.StaffCopy || isDemo(r) {
			continue
		}
		learners[r.Learner] = struct{}{}
		if !r.Used {
			totals.NeverUsed++
		}
	}
	totals.Learners = len(learners)
	return totals
}

// sort is given the oldest first.
func (m *Manager) sort(found []registry.Summary, order Order) {
	switch order {
	case ByCreation:
	case ByLearner:
		names.Sort(found, func(r registry.Summary) string { return r.Learner })
	case ByLastUse:
		slices.SortStableFunc(found, func(a, b registry.Summary) int { return cmp.Compare(lastUse(b), lastUse(a)) })
	case ByStorage:
		slices.SortStableFunc(found, func(a, b registry.Summary) int {
			return cmp.Or(cmp.Compare(m.addedBy(b), m.addedBy(a)), cmp.Compare(b.Storage, a.Storage))
		})
	}
}

// lastUse is 0 for a sandbox that was never used, however lately it was made.
func lastUse(r registry.Summary) int64 {
	if !r.Used {
		return 0
	}
	return r.LastUsed
}
