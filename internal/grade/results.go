package grade

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/sqlgate/sqlgate/internal/query"
)

func (t *trial) compareResults(ctx context.Context, solution outcome, answer query.Statement) (*Verdict, error) {
	switch {
	case answer.Truncated:
		return answerTooLarge(), nil
	case !yields(answer):
		return wrong(WrongRows, "The answer gives no result."), nil
	}
	expected, actual, err := tablesOf(solution.last, answer, t.resultMask())
	if err != nil {
		return nil, err
	}
	m := &matcher{tolerance: t.Tolerance}
	orders, verdict := t.columnOrders(m, expected, actual)
	if verdict != nil {
		return verdict, nil
	}

	var order query.Order
	switch t.Order {
	case "exact":
		order.Sorted = true
	case "ignore":
	default:
		order = t.engine.Order(t.Solution, len(expected.columns))
	}
	// Finding ties takes two more queries, which most answers do not need.
	ties := sync.OnceValues(func() ([]tie, error) { return t.ties(ctx, m, solution, order, expected.rows) })
	for _, columns := range orders {
		arranged := actual
		if !slices.IsSorted(columns) {
			arranged = actual.project(columns)
		}
		difference, err := t.compareRows(m, expected.rows, arranged.rows, order.Sorted, ties)
		if difference == nil || err != nil {
			return nil, err
		}
		if verdict == nil {
			verdict = difference
		}
	}
	return t.unlessExhausted(m, verdict)
}

// resultMask hides nothing from a solution that only reads: all its ids are the dataset's, however new that is.
func (t *trial) resultMask() mask {
	if !t.engine.Writes(t.Solution) {
		return mask{}
	}
	return t.newIDs()
}

// columnOrders returns the orders of actual's columns to try, or why none will do.
func (t *trial) columnOrders(m *matcher, expected, actual table) ([][]int, *Verdict) {
	named, sameNames := byName(expected.columns, actual.columns)
	switch {
	case len(expected.columns) != len(actual.columns):
		return nil, wrong(WrongColumns, "The answer has %s, but should have %d.", counted(len(actual.columns), "column"), len(expected.columns))
	case t.ColumnNames && (!sameNames || !t.AnyColumnOrder && !slices.IsSorted(named)):
		return nil, wrong(WrongColumns, "The columns should be %s, but are %s.", listed(expected.columns), listed(actual.columns))
	case t.ColumnNames:
		return [][]int{named}, nil
	case t.AnyColumnOrder:
		return m.arrangements(expected, actual), nil
	}
	return [][]int{nil}, nil
}

func (t *trial) compareRows(m *matcher, expected, actual []row, sorted bool, findTies func() ([]tie, error)) (*Verdict, error) {
	if t.IgnoreDuplicates {
		expected, actual = distinct(expected, map[string]bool{}), distinct(actual, map[string]bool{})
	}
	if m.inOrder(expected, actual) {
		return nil, nil
	}
	if sorted && len(expected) == len(actual) {
		ties, err := findTies()
		if err != nil || m.fits(ties, actual) {
			return nil, err
		}
	}
	missing, extra := m.difference(expected, actual)
	switch {
	case len(missing)+len(extra) > 0:
		return rowsDiffer(WrongRows, "The answer", missing, extra), nil
	case sorted:
		return wrong(WrongOrder, "The rows are right, but their order is not."), nil
	}
	return nil, nil
}

func (t *trial) unlessExhausted(m *matcher, verdict *Verdict) (*Verdict, error) {
	if m.exhausted() {
		return nil, t.faultf("too many rows are within the tolerance of each other to pair them; lower it")
	}
	return verdict, nil
}

func listed(names []string) string { return shortened("("+strings.Join(names, ", "), maxList) + ")" }
