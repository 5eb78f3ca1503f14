package mariadb

import (
	"testing"

	"github.com/sqlgate/sqlgate/internal/query"
)

func TestOrder(t *testing.T) {
	sorted := func(start string, offset int) query.Order {
		return query.Order{Sorted: true, Ascending: start + ", 1 ASC, 2 ASC", Descending: start + ", 1 DESC, 2 DESC", Offset: offset}
	}
	for text, want := range map[string]query.Order{
		"SELECT a, RANK() OVER (ORDER BY b) FROM (SELECT * FROM t ORDER BY c) s": {},
		"DELETE FROM t ORDER BY a LIMIT 1":                                       {},
		"SELECT a, 'ORDER BY' FROM t":                                            {},
		"SELECT a, b FROM t ORDER BY f(a) DESC; -- done":                         sorted("SELECT a, b FROM t ORDER BY f(a) DESC", 0),
		"SELECT a, b FROM t ORDER BY a LIMIT 3, 5":                               sorted("SELECT a, b FROM t ORDER BY a", 3),
		"DO 1; SELECT * FROM t ORDER BY a LIMIT 5 OFFSET 2":                      sorted("DO 1\n;\nSELECT * FROM t ORDER BY a", 2),
		"SELECT * FROM t ORDER BY a OFFSET 4 ROWS":                               sorted("SELECT * FROM t ORDER BY a", 4),
		"(SELECT * FROM t ORDER BY f(a));":                                       sorted("SELECT * FROM t ORDER BY f(a)", 0),
		"(SELECT * FROM t ORDER BY a) UNION (SELECT 1, 2)":                       {},
		"SELECT * FROM t ORDER BY a LIMIT ?, 1":                                  {Sorted: true},
	} {
		if got := order(text, 2); got != want {
			t.Errorf("%s: got %+v", text, got)
		}
	}
}

func TestWrites(t *testing.T) {
	for text, want := range map[string]bool{
		"BEGIN; SET @a = 1; (SELECT 'DELETE'); COMMIT": false,
		"SELECT 1; delete from t where 0":              true,
		"BEGIN NOT ATOMIC DELETE FROM t; END":          true,
		"CALL p()":                                     true,
	} {
		if got := writes(text); got != want {
			t.Errorf("%s: got %t", text, got)
		}
	}
}
