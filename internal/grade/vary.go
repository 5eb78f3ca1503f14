package grade

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/sqlgate/sqlgate/internal/grade/variation"
	"github.com/sqlgate/sqlgate/internal/query"
)

const (
	// shakes is how often a solution is run with its inner ties broken at random, to see whether they matter.
	shakes = 20
	// Asking whether an answer is right by luck takes two more queries. Luck that holds on
	// every variation shows on any that has a tie, so one in luckEvery is asked.
	luckEvery = 4
	// solutionTime is far more than a query needs on so few rows, unless it never ends. maxEndless such runs end a search.
	solutionTime, maxEndless = 2 * time.Second, 2
	// maxRenewals bounds the new testbeds for an answer that cannot be run twice on one.
	maxRenewals = 12
	// longAnswer is longQuery for all the runs of an answer together.
	longAnswer = 2 * time.Second
)

var errEndless = errors.New("the solution does not end on a variation")

// A varier compares a solution and an answer on variations of a trial's dataset.
type varier struct {
	*trial
	schema query.Schema
	*suite
	// objects are the tables and views that are compared after a solution that writes.
	objects          []query.Object
	solution, answer *testbed
	renewals         int
	// steady is set if no tie inside the solution decides what it gives.
	steady bool
	// spent is the time that the answer has taken, and slow the part of it in long runs, which a busy machine does not explain.
	spent, slow time.Duration
}

func (t *trial) vary(ctx context.Context) (*Verdict, error) {
	if t.engine.SQL == nil || t.Sandbox != "" || t.comparesData() && !t.changesOnlyRows() {
		return nil, nil
	}
	v := &varier{trial: t}
	defer func() {
		v.solution.close(ctx)
		v.answer.close(ctx)
	}()
	verdict, err := v.run(ctx)
	if why, ok := errors.AsType[unvariableError](err); ok {
		t.warnf("The data cannot be varied: %v.", why)
		return nil, nil
	}
	return verdict, err
}

// changesOnlyRows reports whether the solution's effect depends on the data, and all else that it does is make tables and views.
func (t *trial) changesOnlyRows() bool {
	before, after := t.solved.before, byObjectName(t.solved.after.Objects)
	redefined := slices.ContainsFunc(before.Objects, func(o query.Object) bool { return o.Kind == "table" && !reflect.DeepEqual(o, after[o.Name]) })
	return !redefined && slices.Equal(before.Declarations, t.solved.after.Declarations) && t.engine.SQL.Read(t.Solution).UsesRows()
}

func (v *varier) run(ctx context.Context) (*Verdict, error) {
	if err := v.prepare(ctx); err != nil {
		return nil, err
	}
	// Where ties decide a part of the solution, they can set apart rows that an answer rightly leaves tied.
	v.steady = v.engine.SQL.Read(v.Solution).Shaken("0") == ""
	for i, c := range v.cases {
		if v.renewals > maxRenewals {
			break
		}
		found, err := v.tryAnswer(ctx, c.data, c.want, i%luckEvery == luckEvery-1)
		if found != nil && err == nil {
			found, err = v.convict(ctx, c.data, found)
		}
		if err != nil {
			return nil, err
		}
		if found != nil {
			return v.report(found), nil
		}
	}
	return nil, nil
}

// A finding is a variation on which two texts differ.
type finding struct {
	data variation.Data
	*Verdict
	expected, actual query.Statement
}

// convict returns the smallest finding that follows from a suspicion, or nil if none does.
func (v *varier) convict(ctx context.Context, d variation.Data, suspicion *finding) (*finding, error) {
	if suspicion.Error != nil && suspicion.Error.Code == query.Timeout {
		return suspicion, nil
	}
	found, err := v.contest(ctx, d)
	if found == nil || err != nil {
		return nil, err
	}
	// What an earlier run left, such as an index, may be all that makes the answer fail.
	if found, err = v.confirm(ctx, found); found == nil || err != nil {
		return nil, err
	}
	smallest := found
	_, err = v.plan.Shrink(d, func(smaller variation.Data) (bool, error) {
		if v.spent > v.timeLimit() {
			return false, nil
		}
		again, err := v.contest(ctx, smaller)
		if again == nil || stopped(again.Error) {
			return false, err
		}
		smallest = again
		return true, err
	})
	if err != nil || smallest == found {
		return found, err
	}
	if smallest, err = v.confirm(ctx, smallest); smallest != nil {
		found = smallest
	}
	return found, err
}

// confirm repeats a contest on testbeds that nothing has run on, unless nothing can have changed these.
func (v *varier) confirm(ctx context.Context, found *finding) (*finding, error) {
	if !v.solution.spoiled && !v.answer.spoiled && !v.answer.to.Database.Scratch {
		return found, nil
	}
	v.solution.close(ctx)
	v.answer.close(ctx)
	v.solution, v.answer = nil, nil
	v.renewals++
	return v.contest(ctx, found.data)
}

// contest runs both texts afresh. It finds nothing if the solution fails, or could have given something else.
func (v *varier) contest(ctx context.Context, d variation.Data) (*finding, error) {
	if err := v.readySolution(ctx); err != nil {
		return nil, err
	}
	if loaded, err := v.solution.load(ctx, d); !loaded {
		return nil, err
	}
	want, err := v.expect(ctx, d)
	if errors.Is(err, errEndless) {
		return nil, nil
	}
	if want == nil {
		return nil, err
	}
	found, err := v.tryAnswer(ctx, d, want, true)
	if found == nil || err != nil {
		return nil, err
	}
	if ambiguous, err := v.isAmbiguous(ctx, d, want); ambiguous || err != nil {
		return nil, err
	}
	return found, nil
}

// isAmbiguous reports whether the solution gives something else when it meets the rows in another order.
// On MariaDB it misses a column that is neither grouped nor aggregated.
func (v *varier) isAmbiguous(ctx context.Context, d variation.Data, want []expectation) (bool, error) {
	d, sql, loaded := d.Reversed(), v.engine.SQL, false
	differs := func(text string) (found *finding, err error) {
		if !loaded || v.writes() {
			if loaded, err = v.solution.load(ctx, d); !loaded {
				return &finding{Verdict: &Verdict{}}, err
			}
		}
		return v.compareOn(ctx, v.solution, d, text, want, v.objects, false)
	}
	if found, err := differs(v.Solution); found != nil || err != nil {
		return true, err
	}
	if sql.Backwards != "" { // A table that is stored by its key keeps no order of insertion.
		_, before := v.solution.do(ctx, sql.Backwards)
		found, during := differs(v.Solution)
		_, after := v.solution.do(ctx, sql.Forwards)
		if err := errors.Join(before, during, after); found != nil || err != nil {
			return true, err
		}
	}
	shaken := sql.Read(v.Solution).Shaken(sql.Random)
	for i := 0; i < shakes && shaken != ""; i++ {
		if found, err := differs(shaken); found != nil || err != nil {
			return found == nil || found.Reason != Failed, err // Not every query takes a random sort key.
		}
	}
	return false, nil
}

func (v *varier) readySolution(ctx context.Context) (err error) {
	if v.solution == nil {
		v.solution, err = v.newTestbed(ctx, v.solved.schemaAfter())
		if err == nil {
			v.solution.limit = min(solutionTime, v.solution.limit)
		}
	}
	return err
}

func (w *workplace) schemaAfter() query.Schema {
	if w == nil {
		return query.Schema{}
	}
	return w.after
}

func (v *varier) tryAnswer(ctx context.Context, d variation.Data, want []expectation, askLuck bool) (_ *finding, err error) {
	after := v.answered.schemaAfter()
	if v.answer == nil {
		if v.answer, err = v.newTestbed(ctx, after); err != nil {
			return nil, err
		}
	}
	loaded, err := v.answer.load(ctx, d)
	if !loaded { // The solution's testbed took these rows, so the answer has done something to its own.
		v.answer.spoiled = true
		return &finding{data: d, Verdict: wrong(WrongData, "The answer leaves the tables so that they take no rows.")}, err
	}
	objects, made := slices.Clone(v.objects), byObjectName(after.Objects)
	for i, o := range objects {
		objects[i] = made[o.Name]
	}
	start := time.Now()
	found, err := v.compareOn(ctx, v.answer, d, v.Answer, want, objects, askLuck && v.steady)
	took := time.Since(start)
	v.spent += took
	if took > longQuery {
		v.slow += took
	}
	if v.spent > longAnswer {
		v.turn.Pause()
	}
	if found == nil && v.slow > v.timeLimit() {
		found = &finding{data: d, Verdict: failed(v.timedOut())}
	}
	return found, err
}
