package grade

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/sqlgate/sqlgate/internal/query"
)

// luck looks again at an answer whose result is right. The server is free to order what an
// answer does not, so the result must also be right with the answer's own ties broken each way.
func (c comparer) luck(ctx context.Context, m *matcher, want expectation, answer attempt, a arrangement) (*Verdict, error) {
	if answer.text == want.text || len(want.rows) == 0 || c.Order == "ignore" && want.mayCutTie {
		return nil, nil
	}
	order := c.engine.Order(answer.text, len(answer.last.Columns))
	if c.Order != "ignore" && slices.IsSorted(a.columns) && listsInLuck(want, order) {
		return wrong(WrongOrder, "%s lists values in the right order only by luck: it does not sort them.", c.subject), nil
	}
	sorted := c.Order != "ignore" && want.order.Sorted
	allTie := len(want.ties) > 0 && !slices.ContainsFunc(want.ties[1:], func(t tie) bool { return t.places > 0 })
	if sorted && !order.Sorted && !allTie && len(distinct(want.rows, map[string]bool{})) > 1 {
		return wrong(WrongOrder, "%s has its rows in the right order only by luck: it does not sort them.", c.subject), nil
	}
	// Nobody can do better than a solution that is left to luck itself.
	certain := len(want.ties) > 0 && (want.order.Sorted || !want.mayCutTie) || !want.order.Sorted && !want.order.Limited
	if !certain {
		return nil, nil
	}
	if !sorted {
		c.Order = "ignore"
	}
	if verdict, err := c.innerLuck(ctx, m, want, answer, a); verdict != nil || err != nil || !order.Limited && (!sorted || len(want.rows) == 1) {
		return verdict, err
	}
	given, err := tableOf(answer.last, mask{})
	if err != nil {
		return nil, err
	}
	budget := fullBudget()
	if order.Offset == 0 && !c.IgnoreDuplicates {
		budget = budgetBeside(want.result)
	}
	both, err := sortBothWays(ctx, order, answer.rerun, order.Offset+len(given.rows), budget)
	if err != nil {
		return nil, err
	}
	for _, result := range both {
		t, err := a.tableOf(result, c.maskFor(want.order))
		if err != nil || result.Truncated || len(t.rows) != order.Offset+len(given.rows) {
			return nil, err
		}
		switch verdict := c.compareRows(m, want, table{columns: t.columns, rows: t.rows[order.Offset:]}, true); {
		case verdict == nil:
		case verdict.Reason == WrongOrder:
			return wrong(WrongOrder, "%s has its rows in the right order only by luck: it does not sort by enough.", c.subject), nil
		default:
			return wrong(WrongOrder, "%s has the right rows only by luck: its order does not settle which of them its limit keeps.", c.subject), nil
		}
	}
	return nil, nil
}

// innerLuck breaks the ties inside an SQL answer, such as those under a subquery's limit, unless the solution has such places too.
func (c comparer) innerLuck(ctx context.Context, m *matcher, want expectation, answer attempt, a arrangement) (*Verdict, error) {
	sql := c.engine.SQL
	if sql == nil || c.engine.Writes(answer.text) || sql.Read(want.text).Shaken("1") != "" {
		return nil, nil
	}
	for _, key := range []string{"1 ASC", "1 DESC"} {
		shaken := sql.Read(answer.text).Shaken(key)
		if shaken == "" {
			break
		}
		o, err := answer.rerun(ctx, shaken, budgetBeside(want.result))
		if err != nil || o.err != nil || o.last.Truncated {
			return nil, err
		}
		t, err := a.tableOf(o.last, c.maskFor(want.order))
		if err != nil {
			return nil, err
		}
		if c.compareRows(m, want, t, true) != nil {
			return wrong(WrongOrder, "%s is right only by luck: a part of it takes rows in an order that it does not settle.", c.subject), nil
		}
	}
	return nil, nil
}

// listsInLuck reports whether the solution sorts a list that the answer does not, where there is something to sort.
func listsInLuck(want expectation, answer query.Order) bool {
	// all reports whether a column has lists, and all of them are sorted or all are not.
	all := func(lists []query.List, column int, sorted bool) (list query.List, ok bool) {
		for _, l := range lists {
			if holds(l, column) {
				if l.Sorted != sorted {
					return l, false
				}
				list, ok = l, true
			}
		}
		return list, ok
	}
	for column := range max(1, len(want.columns)) {
		list, wanted := all(want.order.Lists, column, true)
		if _, unsorted := all(answer.Lists, column, false); !wanted || !unsorted {
			continue
		}
		for _, r := range want.rows {
			if r.value != nil && bytes.Contains(r.value, []byte("[")) {
				return true
			}
			if r.value == nil && len(slices.Compact(listParts(r.cells[column].Data, list))) > 1 && (!list.InText || strings.Contains(r.cells[column].Data, list.Separator)) {
				return true
			}
		}
	}
	return false
}
