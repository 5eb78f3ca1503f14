package sqlite

import (
	"bytes"
	"context"
	"encoding/json"
	"iter"
	"strconv"
	"strings"

	"github.com/sqlgate/sqlgate/dialects/sqlite/internal/memdb"
	"github.com/sqlgate/sqlgate/internal/engine"
	"github.com/sqlgate/sqlgate/internal/query"
	"github.com/sqlgate/sqlgate/internal/syntax/keyword"
	syntax "github.com/sqlgate/sqlgate/internal/syntax/sqlite"
	"github.com/sqlgate/sqlgate/validator"
	rules "github.com/sqlgate/sqlgate/validator/sqlite"
)

func (c *conn) Statements(text string) iter.Seq[engine.Statement] {
	return func(yield func(engine.Statement) bool) {
		if offset, err := c.judgeWhole(text); err != nil {
			yield(engine.Statement{Offset: offset, Run: func(context.Context, engine.Output) error { return err }})
			return
		}
		for s := range syntax.Split(text) {
			run := func(ctx context.Context, out engine.Output) error { return c.explain(s.Text, c.run(ctx, s.Text, out)) }
			if !yield(engine.Statement{Offset: s.Offset, Text: s.Text, Run: run}) {
				return
			}
		}
	}
}

// judgeWhole refuses a text before any of it runs, and says where the cause is.
// Where scripts are allowed, each statement is refused in its place instead.
func (c *conn) judgeWhole(text string) (offset int, err error) {
	policy := c.session.Policy()
	whole, err := rules.Judge(text, policy)
	if err != nil {
		return max(0, strings.IndexByte(text, 0)), &query.Error{Code: query.Syntax, Message: err.Error()}
	}
	if whole.Refusal == nil || !policy.Enforces("sqlite.script") {
		_ = c.session.Enforce(validator.Verdict{Noted: whole.Noted}, []byte(text))
		return 0, nil
	}
	// The cause is the statement that is refused by itself, or else the second.
	count := 0
	for s := range syntax.Split(text) {
		if alone, _ := rules.Judge(s.Text, policy); alone.Refusal != nil {
			offset = s.Offset
			break
		}
		count++
		if count == 2 {
			offset = s.Offset
		}
	}
	return offset, c.session.Admit(whole, []byte(text))
}

func (c *conn) run(ctx context.Context, text string, out engine.Output) error {
	verdict, err := rules.Judge(text, c.session.Policy())
	if err != nil {
		return err
	}
	// SQLite keeps to the storage limit page by page, which is more exact than the gate's measuring.
	verdict.Grows = false
	if denial := c.session.Admit(verdict, []byte(text)); denial != nil {
		return denial
	}
	if c.behind && !c.db.InTransaction() {
		if err := c.catchUp(); err != nil {
			return err
		}
	}
	c.behind = c.db.InTransaction()
	lexer := syntax.NewLexer(text)
	verb, explained := lexer.Verb()
	stmt, err := c.prepare(ctx, text)
	if err != nil {
		return err
	}
	defer stmt.Close()
	result, err := collect(ctx, stmt, out.Budget())
	if err != nil {
		return err
	}
	result.Command = keyword.Command(verb.Text, func() string { return lexer.Next().Text })
	if explained {
		result.Command = "EXPLAIN"
	} else if changesRows(verb) { // Other statements leave SQLite's count as it was.
		result.RowsAffected = c.db.Changes()
	}
	out.Add(result)
	return nil
}

// prepare compiles a statement, and takes the lock if it writes.
func (c *conn) prepare(ctx context.Context, text string) (*memdb.Stmt, error) {
	c.yield(ctx) // A short statement never does so by itself.
	stmt, err := c.db.Prepare(ctx, text)
	if err != nil || !stmt.WritesMain() {
		return stmt, err
	}
	changed, err := c.beginWrite(ctx)
	if err == nil && !changed {
		return stmt, nil
	}
	stmt.Close()
	if err != nil {
		return nil, err
	}
	return c.db.Prepare(ctx, text)
}

func collect(ctx context.Context, stmt *memdb.Stmt, budget *query.Budget) (result query.Statement, err error) {
	for _, column := range stmt.Columns() {
		result.Columns = append(result.Columns, query.Column{Name: column.Name, Type: column.Declared})
	}
	// A query ends at the first row that is dropped; a write must run to its end.
	for !result.Truncated || stmt.Writes() {
		if more, err := stmt.Step(ctx); !more {
			return result, err
		}
		if result.Truncated {
			continue
		}
		row, err := stmt.Row(ctx)
		if err != nil {
			return result, err
		}
		values, size := make([]query.Value, len(row)), len(row)
		for i, cell := range row {
			var class string
			values[i], class = value(cell)
			size += len(values[i].Data)
			// An expression has no declared type, so it gets that of its first value.
			if column := &result.Columns[i]; column.Type == "" {
				column.Type = class
			}
		}
		result.Truncated = !budget.Take(size)
		if !result.Truncated {
			result.Rows = append(result.Rows, values)
		}
	}
	return result, nil
}

// value also returns the name of the cell's storage class, unless it is NULL.
func value(cell memdb.Value) (query.Value, string) {
	switch cell.Type {
	case memdb.Integer:
		return query.Value{Kind: query.Integer, Data: strconv.FormatInt(cell.Integer, 10)}, "INTEGER"
	case memdb.Real:
		return query.Value{Kind: query.Float, Data: formatReal(cell.Real)}, "REAL"
	case memdb.Text:
		return query.Value{Kind: query.Text, Data: cell.Bytes}, "TEXT"
	case memdb.Blob:
		return query.Value{Kind: query.Bytes, Data: cell.Bytes}, "BLOB"
	default:
		return query.Value{}, ""
	}
}

// formatReal gives a whole number a decimal point, as SQLite does.
func formatReal(f float64) string {
	text, err := json.Marshal(f)
	switch {
	case err != nil: // an infinity
		return strings.TrimPrefix(strconv.FormatFloat(f, 'g', -1, 64), "+")
	case !bytes.ContainsAny(text, ".e"):
		return string(text) + ".0"
	}
	return string(text)
}
