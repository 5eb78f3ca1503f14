package sqlite

import (
	"strings"
	"testing"

	"github.com/sqlgate/sqlgate/internal/query"
)

func TestOrder(t *testing.T) {
	sorted := func(rewritten string, offset int) query.Order {
		return query.Order{
			Sorted: true, Offset: offset,
			Ascending:  rewritten + ", 1 COLLATE BINARY ASC, 2 COLLATE BINARY ASC",
			Descending: rewritten + ", 1 COLLATE BINARY DESC, 2 COLLATE BINARY DESC",
		}
	}
	for text, want := range map[string]query.Order{
		"":                                    {},
		"SELECT a, 'order by' FROM t LIMIT 3": {},
		"SELECT a, rank() OVER (ORDER BY a) FROM (SELECT * FROM t ORDER BY b)":    {},
		"SELECT a, b FROM t ORDER BY a; INSERT INTO u SELECT * FROM t ORDER BY a": {},
		"SELECT a, b FROM t ORDER BY a DESC -- last":                              sorted("SELECT a, b FROM t ORDER BY a DESC", 0),
		"SELECT a, b FROM t order by (SELECT 1 LIMIT 1) limit 2 offset 3;":        sorted("SELECT a, b FROM t order by (SELECT 1 LIMIT 1)", 3),
		"DELETE FROM t; WITH w AS (SELECT 1) SELECT 1, 2 ORDER BY 2 LIMIT 4, 5":   sorted("DELETE FROM t;WITH w AS (SELECT 1) SELECT 1, 2 ORDER BY 2", 4),
		"SELECT a, b FROM t ORDER BY a LIMIT 1 OFFSET (SELECT 2)":                 {Sorted: true},
	} {
		if got := order(text, 2); got != want {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}

func TestWrites(t *testing.T) {
	for text, want := range map[string]bool{
		"BEGIN; SELECT replace('delete', 'd', ''); COMMIT":     false,
		"PRAGMA table_info(t); EXPLAIN DELETE FROM t":          false,
		"SELECT 1; WITH w AS (SELECT 1) DELETE FROM t WHERE 0": true,
		"drop view v": true,
	} {
		if got := writes(text); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func FuzzOrder(f *testing.F) {
	f.Add("SELECT 1; SELECT (a) FROM t ORDER BY a LIMIT 1 OFFSET 2")
	f.Fuzz(func(t *testing.T, text string) {
		if o := order(text, 1); o.Sorted && !strings.Contains(strings.ToLower(text), "order") || o.Offset < 0 {
			t.Errorf("got %+v", o)
		}
	})
}
