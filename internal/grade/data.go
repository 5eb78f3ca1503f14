package grade

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sqlgate/sqlgate/internal/query"
)

const (
	// maxObjects is the most tables, collections or keys whose data is compared.
	maxObjects = 2000
	// clockSkew is how far a server's clock may be from the gate's.
	clockSkew = time.Minute
)

// A snapshot lists what is compared of a copy, by name.
type snapshot struct {
	db      Database
	objects []query.Object
	whole   bool
}

// snapshot spells names as like does, where the engine takes both spellings for one.
func (t *trial) snapshot(ctx context.Context, db Database, like ...query.Object) (snapshot, error) {
	schema, err := db.Schema(ctx, maxRows)
	if err != nil {
		return snapshot{}, err
	}
	if err := respell(ctx, db, schema.Objects, like); err != nil {
		return snapshot{}, err
	}
	objects := slices.DeleteFunc(schema.Objects, func(o query.Object) bool { return len(t.Objects) > 0 && !slices.Contains(t.Objects, o.Name) })
	slices.SortFunc(objects, byObjectName)
	return snapshot{db, objects, !schema.Truncated}, nil
}

func byObjectName(a, b query.Object) int { return strings.Compare(a.Name, b.Name) }

// respell asks the engine whether a table or view also answers to a name in another
// case. Those of SQLite do, and those of MariaDB may.
func respell(ctx context.Context, db Database, objects, like []query.Object) error {
	for _, want := range like {
		if want.Kind != "table" && want.Kind != "view" || slices.ContainsFunc(objects, func(o query.Object) bool { return o.Name == want.Name }) {
			continue
		}
		i := slices.IndexFunc(objects, func(o query.Object) bool { return strings.EqualFold(o.Name, want.Name) })
		if i < 0 {
			continue
		}
		read, err := runOn(ctx, db, want.Query, query.Budget{Rows: 1, Bytes: 1})
		if err != nil {
			return err
		}
		if read.err == nil {
			objects[i].Name = want.Name
		}
	}
	return nil
}

func (s snapshot) find(name string) (query.Object, bool) {
	i, found := slices.BinarySearchFunc(s.objects, name, func(o query.Object, name string) int { return strings.Compare(o.Name, name) })
	if !found {
		return query.Object{}, false
	}
	return s.objects[i], true
}

// A change is the dataset before and after the solution.
type change struct{ before, after snapshot }

// changeOf takes the answer's copy, while it is still fresh, for what the solution found.
func (t *trial) changeOf(ctx context.Context, solution, fresh Database) (c change, err error) {
	if c.after, err = t.snapshot(ctx, solution); err != nil {
		return c, err
	}
	if !c.after.whole || len(c.after.objects) > maxObjects {
		return c, t.faultf("the solution leaves more than %d objects, too many to compare; name some in objects", maxObjects)
	}
	if c.before, err = t.snapshot(ctx, fresh); err != nil {
		return c, err
	}
	// A slip of the pen would otherwise leave an object unchecked.
	for _, name := range t.Objects {
		_, was := c.before.find(name)
		if _, is := c.after.find(name); !was && !is {
			return c, t.faultf("objects names %.100q, which is there neither before nor after the solution", name)
		}
	}
	if t.idle {
		var verdict *Verdict
		verdict, err = t.compareWith(ctx, c, c.before)
		t.idle = verdict == nil
	}
	return c, err
}

// A comparison goes through two copies' objects, within one budget for all of the solution's.
type comparison struct {
	*trial
	change
	answer   Database
	budget   query.Budget
	leaveOut mask
}

func (t *trial) compareData(ctx context.Context, wanted change, answer Database) (*Verdict, error) {
	got, err := t.snapshot(ctx, answer, wanted.after.objects...)
	if err != nil {
		return nil, err
	}
	return t.compareWith(ctx, wanted, got)
}

func (t *trial) compareWith(ctx context.Context, wanted change, got snapshot) (*Verdict, error) {
	if !got.whole {
		return answerTooLarge(), nil
	}
	if verdict := compareNames(wanted.after.objects, got.objects); verdict != nil {
		return verdict, nil
	}
	c := comparison{t, wanted, got.db, fullBudget(), t.newIDs()}
	c.leaveOut.columns = t.IgnoreColumns
	for i, want := range wanted.after.objects {
		verdict, err := c.compareObject(ctx, want, got.objects[i])
		if verdict != nil {
			verdict.Object = want.Name
		}
		if verdict != nil || err != nil {
			return verdict, err
		}
	}
	return nil, nil
}

// compareNames finds the first object that only one of two sorted lists has.
func compareNames(want, got []query.Object) *Verdict {
	for i := range max(len(want), len(got)) {
		var verdict *Verdict
		switch {
		case i == len(got) || i < len(want) && want[i].Name < got[i].Name:
			verdict = wrong(WrongData, "The %s is missing.", titled(want[i]))
			verdict.Object = want[i].Name
		case i == len(want) || want[i].Name != got[i].Name:
			verdict = wrong(WrongData, "The %s should not be there.", titled(got[i]))
			verdict.Object = got[i].Name
		case want[i].Kind != got[i].Kind:
			verdict = wrong(WrongData, "The %s should be a %s.", titled(got[i]), want[i].Kind)
			verdict.Object = got[i].Name
		default:
			continue
		}
		return verdict
	}
	return nil
}

func titled(o query.Object) string { return fmt.Sprintf("%s %.200q", o.Kind, o.Name) }

func (c *comparison) compareObject(ctx context.Context, want, got query.Object) (*Verdict, error) {
	solution, err := runOn(ctx, c.after.db, want.Query, c.budget)
	switch {
	case err != nil:
		return nil, err
	case solution.err != nil && want.Kind == "view" && solution.err.Code == query.Database:
		// MariaDB and SQLite let a solution drop what a view reads.
		return nil, nil
	case solution.err != nil:
		return nil, c.solutionFailed("reading what the solution leaves", solution.err)
	case solution.last.Truncated:
		return nil, c.tooLarge("the data that the solution leaves, of which objects can name a part,")
	}
	answer, err := runOn(ctx, c.answer, got.Query, budgetBeside(solution.last))
	switch {
	case err != nil:
		return nil, err
	case answer.err != nil:
		return failed(answer.err), nil
	case answer.last.Truncated:
		return answerTooLarge(), nil
	}
	expected, actual, err := tablesOf(solution.last, answer.last, c.leaveOut)
	if err != nil {
		return nil, err
	}
	c.budget.Rows -= len(expected.rows)
	c.budget.Bytes -= expected.bytes
	return c.compareContents(want, got, expected, actual)
}

func (c *comparison) compareContents(want, got query.Object, expected, actual table) (*Verdict, error) {
	subject := "The " + titled(want)
	if verdict := compareLifetimes(subject, want.TTLSeconds, got.TTLSeconds, time.Since(c.started)); verdict != nil {
		return verdict, nil
	}
	columns, sameNames := byName(expected.columns, actual.columns)
	if !sameNames || !c.AnyColumnOrder && !slices.IsSorted(columns) {
		return wrong(WrongData, "%s should have the columns %s, but has %s.", subject, listed(expected.columns), listed(actual.columns)), nil
	}
	if !slices.IsSorted(columns) {
		actual = actual.project(columns)
	}
	// Only SQL gives rows in columns. Those that MongoDB's schema lists are sampled from the data.
	if len(expected.columns) > 0 && (c.Definitions || c.redefines(want)) {
		if verdict := compareDefinitions(subject, want, got); verdict != nil {
			return verdict, nil
		}
	}
	m := &matcher{tolerance: c.Tolerance}
	if m.inOrder(expected.rows, actual.rows) {
		return nil, nil
	}
	if missing, extra := m.difference(expected.rows, actual.rows); len(missing)+len(extra) > 0 {
		return c.unlessExhausted(m, rowsDiffer(WrongData, subject, missing, extra))
	}
	if c.Order != "ignore" && c.engine.Order(want.Query, len(expected.columns)).Sorted {
		return wrong(WrongData, "%s holds the right elements, but their order is not right.", subject), nil
	}
	return nil, nil
}
