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
	// MaxObjects is the most tables, collections or keys whose data is compared.
	MaxObjects = 2000
	// clockSkew is how far a server's clock may be from the gate's.
	clockSkew = time.Minute
)

// A reader reads one copy's objects, within one budget for them all.
type reader struct {
	db     Database
	budget query.Budget
	mask   mask
}

// read returns an outcome whose result is truncated once the budget is spent.
func (r *reader) read(ctx context.Context, object query.Object) (table, outcome, error) {
	o, err := runOn(ctx, r.db, object.Query, r.budget)
	if err != nil || o.err != nil || o.last.Truncated {
		return table{}, o, err
	}
	contents, err := tableOf(o.last, r.mask)
	r.budget.Rows -= len(contents.rows)
	r.budget.Bytes -= contents.bytes
	return contents, o, err
}

func (t *trial) compareData(ctx context.Context, solution, answer Database) (*Verdict, error) {
	want, whole, err := t.objects(ctx, solution)
	if err != nil {
		return nil, err
	}
	if !whole || len(want) > MaxObjects {
		return nil, t.faultf("the solution leaves more than %d objects, too many to compare; name some in objects", MaxObjects)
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

	leaveOut := mask{t.IgnoreColumns, t.started.Add(-clockSkew), time.Now().Add(clockSkew)}
	expected, actual := &reader{solution, fullBudget(), leaveOut}, &reader{answer, fullBudget(), leaveOut}
	for i := range want {
		verdict, err := t.compareObject(ctx, expected, actual, want[i], got[i])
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
	schema, err := db.Schema(ctx, MaxRows)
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

func (t *trial) compareObject(ctx context.Context, solution, answer *reader, want, got query.Object) (*Verdict, error) {
	expected, o, err := solution.read(ctx, want)
	switch {
	case err != nil:
		return nil, err
	case o.err != nil && want.Kind == "view" && o.err.Code == query.Database:
		// MariaDB and SQLite let a solution drop what a view reads.
		return nil, nil
	case o.err != nil:
		return nil, t.solutionFailed("reading what the solution leaves", o.err)
	case o.last.Truncated:
		return nil, t.tooLarge("the data that the solution leaves, of which objects can name a part,")
	}
	actual, o, err := answer.read(ctx, got)
	switch {
	case err != nil:
		return nil, err
	case o.err != nil:
		return failed(o.err), nil
	case o.last.Truncated:
		return answerTooLarge(), nil
	}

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
