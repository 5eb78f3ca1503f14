package grade

import (
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/sqlgate/sqlgate/internal/engine"
	"github.com/sqlgate/sqlgate/internal/query"
)

// clockSkew is how far a server's clock may be from the gate's.
const clockSkew = time.Minute

// An attempt is a text and what came of it.
type attempt struct {
	text string
	outcome
	// rerun runs another text on the data as this one found it.
	rerun runFunc
}

func try(ctx context.Context, text string, run runFunc, budget query.Budget) (attempt, error) {
	o, err := run(ctx, text, budget)
	return attempt{text, o, run}, err
}

// An expectation is a solution's result, and all the other results that are as good.
type expectation struct {
	text   string
	result query.Statement
	order  query.Order
	table
	// ties is empty if they are not known, and then only the solution's own order is right.
	ties []tie
	// cutsTie is set if a limit leaves out a row that ties with one in the result. mayCutTie also is if the two are alike.
	cutsTie, mayCutTie bool
}

func (e expectation) sameAs(other expectation) bool { return reflect.DeepEqual(e.result, other.result) }

func (e expectation) size() int64 {
	const perRow, copies = 200, 4
	rows := len(e.rows)
	for _, t := range e.ties {
		rows += len(t.rows)
	}
	return perRow*int64(rows) + copies*sizeOf(e.result)
}

// A comparer holds one result against another.
type comparer struct {
	engine engine.Definition
	Rules
	// subject starts a verdict's sentence. If it is an object, every difference is one of the data.
	subject  string
	isObject bool
	leaveOut mask
}

// since is when the earliest statement of the answer can have run.
func (t *trial) since() time.Time {
	if t.Sandbox != "" {
		return t.built
	}
	return t.started
}

// newValues masks the ids and the times that servers make for the solution and the answer.
func (t *trial) newValues() mask {
	m := mask{since: t.since().Add(-clockSkew)}
	if t.timed {
		m.started = t.since()
	}
	return m
}

// resultComparer hides nothing from a solution that only reads: all its ids are the dataset's, however new that is.
func (t *trial) resultComparer() comparer {
	c := comparer{engine: t.engine, Rules: t.Rules, subject: "The answer"}
	if t.engine.Writes(t.Solution) || t.timed && t.engine.SQL != nil {
		c.leaveOut = t.newValues()
	}
	return c
}

func (t *trial) objectComparer(o query.Object) comparer {
	c := t.checkComparer()
	c.subject, c.isObject, c.ColumnNames = "The "+titled(o), true, true
	c.leaveOut.columns = slices.Clone(c.leaveOut.columns)
	for _, f := range o.Columns {
		if f.Default != "" && t.engine.SQL.Read(f.Default).Chance() != "" {
			c.leaveOut.columns = append(c.leaveOut.columns, f.Name)
		}
	}
	return c
}

func (t *trial) checkComparer() comparer {
	c := comparer{engine: t.engine, Rules: Rules{Tolerance: t.Rules.Tolerance, AnyColumnOrder: t.Rules.AnyColumnOrder}, leaveOut: t.newValues()}
	c.leaveOut.columns = t.Rules.IgnoreColumns
	if t.Rules.Order == "ignore" {
		c.Order = "ignore"
	}
	return c
}

// maskFor also frees the order of the lists that a solution does not sort.
func (c comparer) maskFor(order query.Order) mask {
	m := c.leaveOut
	for _, list := range order.Lists {
		if !list.Sorted && c.Order != "exact" {
			m.looseLists = append(m.looseLists, list)
		}
	}
	return m
}

func (c comparer) expect(ctx context.Context, solution attempt) (e expectation, err error) {
	e = expectation{text: solution.text, result: solution.last, order: c.engine.Order(solution.text, len(solution.last.Columns))}
	if e.table, err = tableOf(e.result, c.maskFor(e.order)); err != nil {
		return e, err
	}
	return e, c.findTies(ctx, &e, solution.rerun)
}

// ordered reports whether the rows must come in an order.
func (c comparer) ordered(want expectation) bool {
	return c.Order == "exact" || c.Order != "ignore" && want.order.Sorted
}

func (c comparer) compare(ctx context.Context, want expectation, answer attempt) (*Verdict, error) {
	verdict, err := c.compareResult(ctx, want, answer)
	if verdict != nil && c.isObject && verdict.Reason != Failed {
		verdict.Reason = WrongData
	}
	return verdict, err
}

func (c comparer) compareResult(ctx context.Context, want expectation, answer attempt) (*Verdict, error) {
	switch {
	case answer.err != nil:
		return failed(answer.err), nil
	case answer.last.Truncated:
		return answerTooLarge(), nil
	case !yields(answer.last) && yields(want.result):
		return wrong(WrongRows, "%s gives no result.", c.subject), nil
	}
	leaveOut := c.maskFor(want.order)
	actual, err := tableOf(answer.last, leaveOut)
	if err != nil {
		return nil, err
	}
	m := &matcher{tolerance: c.Tolerance}
	arrangements, verdict := c.arrangements(m, want.table, actual)
	for _, a := range arrangements {
		arranged, err := a.apply(actual, answer.last, leaveOut)
		if err != nil {
			return nil, err
		}
		difference := c.compareRows(m, want, arranged, c.Order != "exact")
		if difference == nil {
			return c.luck(ctx, m, want, answer, a)
		}
		if verdict == nil {
			verdict = difference
		}
	}
	if m.exhausted() && c.Tolerance > 0 {
		return nil, faultf("too many rows are within the tolerance of each other to pair them; lower it")
	}
	if verdict.Reason == WrongRows {
		c.explain(verdict, want, actual, answer.last)
	}
	return verdict, nil
}

func (c comparer) compareRows(m *matcher, want expectation, answer table, freeTies bool) *Verdict {
	expected, actual, sorted := want.rows, answer.rows, c.ordered(want)
	if c.IgnoreDuplicates {
		expected, actual = distinct(expected, map[string]bool{}), distinct(actual, map[string]bool{})
	}
	if m.inOrder(expected, actual) || sorted && freeTies && len(want.ties) > 0 && m.fits(want.ties, actual) {
		return nil
	}
	missing, extra := m.difference(expected, actual)
	switch {
	case len(missing)+len(extra) > 0:
		return rowsDiffer(c.subject, answer.columns, missing, extra)
	case sorted && c.isObject:
		return wrong(WrongOrder, "%s holds the right elements, but their order is not right.", c.subject)
	case sorted:
		return wrong(WrongOrder, "The rows are right, but their order is not.")
	}
	return nil
}
