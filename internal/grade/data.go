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

// A comparison goes through two copies' objects, within one budget for all of the solution's.
type comparison struct {
	*trial
	solution, answer Database
	budget           query.Budget
	leaveOut         mask
}

func (t *trial) compareData(ctx context.Context, solution, answer Database) (*Verdict, error) {
	want, whole, err := t.objects(ctx, solution)
	if err != nil {
		return nil, err
	}
	if !whole || len(want) > maxObjects {
		return nil, t.faultf("the solution leaves more than %d objects, too many to compare; name some in objects", maxObjects)
	}
	got, whole, err := t.objects(ctx, answer)
	if err != nil {
		return nil, err
	}
	if !whole {
		return answerTooLarge(), nil
	}
	if err := t.checkNamed(ctx, want); err != nil {
		return nil, err
	}
	if verdict := compareNames(want, got); verdict != nil {
		return verdict, nil
	}

	c := comparison{t, solution, answer, fullBudget(), mask{t.IgnoreColumns, t.started.Add(-clockSkew), time.Now().Add(clockSkew)}}
	for i := range want {
		verdict, err := c.compareObject(ctx, want[i], got[i])
		if verdict != nil {
			verdict.Object = want[i].Name
		}
		if verdict != nil || err != nil {
			return verdict, err
		}
	}
	return nil, nil
}

// objects lists what is compared of a copy, by name.
func (t *trial) objects(ctx context.Context, db Database) (objects []query.Object, whole bool, err error) {
	schema, err := db.Schema(ctx, maxRows)
	objects = slices.DeleteFunc(schema.Objects, func(o query.Object) bool { return len(t.Objects) > 0 && !slices.Contains(t.Objects, o.Name) })
	slices.SortFunc(objects, func(a, b query.Object) int { return strings.Compare(a.Name, b.Name) })
	return objects, !schema.Truncated, err
}

// checkNamed refuses a name in the rules that exists neither before nor after the
// solution: a slip of the pen would otherwise pass every answer.
func (t *trial) checkNamed(ctx context.Context, after []query.Object) error {
	absent := func(objects []query.Object, names []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			return slices.ContainsFunc(objects, func(o query.Object) bool { return o.Name == name })
		})
	}
	names := absent(after, t.Objects)
	if len(names) == 0 {
		return nil
	}
	db, release, err := t.engine.Copy(ctx, t.dataset.Name, false)
	if err != nil {
		return err
	}
	defer release()
	before, _, err := t.objects(ctx, db)
	if names = absent(before, names); err == nil && len(names) > 0 {
		return t.faultf("objects names %.100q, which is there neither before nor after the solution", names[0])
	}
	return err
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
	solution, err := runOn(ctx, c.solution, want.Query, c.budget)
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

func (t *trial) compareContents(want, got query.Object, expected, actual table) (*Verdict, error) {
	subject := "The " + titled(want)
	columns, sameNames := byName(expected.columns, actual.columns)
	if !sameNames || !t.AnyColumnOrder && !slices.IsSorted(columns) {
		return wrong(WrongData, "%s should have the columns %s, but has %s.", subject, listed(expected.columns), listed(actual.columns)), nil
	}
	if !slices.IsSorted(columns) {
		actual = actual.project(columns)
	}
	if a, b := definition(want), definition(got); t.Definitions && !slices.Equal(a, b) {
		return wrong(WrongData, "%s should have %s, but has %s.", subject, listed(a), listed(b)), nil
	}
	m := &matcher{tolerance: t.Tolerance}
	if m.inOrder(expected.rows, actual.rows) {
		return nil, nil
	}
	if missing, extra := m.difference(expected.rows, actual.rows); len(missing)+len(extra) > 0 {
		return t.unlessExhausted(m, rowsDiffer(WrongData, subject, missing, extra))
	}
	if t.Order != "ignore" && t.engine.Order(want.Query, len(expected.columns)).Sorted {
		return wrong(WrongData, "%s holds the right elements, but their order is not right.", subject), nil
	}
	return nil, nil
}

// definition lists an object's columns and keys in words, sorted.
func definition(o query.Object) []string {
	var parts []string
	for _, column := range o.Columns {
		part := column.Name + " " + column.Type
		if !column.Nullable {
			part += " not null"
		}
		parts = append(parts, strings.ToLower(part))
	}
	for _, key := range o.Keys {
		part := key.Kind + " " + listed(key.Columns)
		if key.References != "" {
			part += " to " + key.References + " " + listed(key.ReferencedColumns)
		}
		parts = append(parts, strings.ToLower(part))
	}
	slices.Sort(parts)
	return parts
}
