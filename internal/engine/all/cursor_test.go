package all_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sqlgate/sqlgate/internal/engine/all"
	"github.com/sqlgate/sqlgate/internal/query"
)

func TestTheStatementUnderTheCursor(t *testing.T) {
	const trigger = "CREATE TRIGGER t AFTER INSERT ON a FOR EACH ROW BEGIN DELETE FROM b; DELETE FROM c; END"
	// The cursor is at ‸.
	sql := [][2]string{
		{"SELECT 1;\nSELECT ‸2;\nSELECT 3", "SELECT 2"},
		{"SELECT 1;‸ SELECT 2", "SELECT 1"},
		{"SELECT 1; ‸SELECT 2", "SELECT 2"},
		{"SELECT 1; -- one‸\nSELECT 2", "SELECT 1"},
		{"SELECT 1;\n‸\nSELECT 2", "SELECT 1"},
		{"SELECT 1\n;‸\nSELECT 2", "SELECT 1"},
		{"SELECT 1;\r\n-- two‸\r\nSELECT 2;\r\nSELECT 3", "SELECT 2"},
		{"SELECT 1;\n‸  SELECT 2;\nSELECT 3", "SELECT 2"},
		{"‸\n\nSELECT 1; SELECT 2", "SELECT 1"},
		{"SELECT 1;\n-- last‸", "SELECT 1"},
		{"SELECT '😀;\n‸;'; SELECT 2", "SELECT '😀;\n;'"},
		{"SELECT 1; SELECT 'open‸", "SELECT 'open"},
		{"-- nothing‸", ""},
	}
	cases := map[string][][2]string{
		"postgres": append(sql[:len(sql):len(sql)],
			[2]string{"DO $$ BEGIN NULL; ‸END $$; SELECT 2", "DO $$ BEGIN NULL; END $$"},
			[2]string{"COPY t FROM stdin;\n1‸\n\\.\nSELECT 2", "COPY t FROM stdin;\n1\n\\."},
			[2]string{"\\dt‸ books\nSELECT 2", "\\dt books"}),
		"mariadb": append(sql[:len(sql):len(sql)],
			[2]string{"SELECT 1;\n" + trigger + "‸;\nSELECT 2", trigger},
			[2]string{"DELIMITER //\n" + trigger + " //‸\nDELIMITER ;\nSELECT 2", trigger}),
		"sqlite": append(sql[:len(sql):len(sql)], [2]string{"SELECT 1;\n" + trigger + "‸;\nSELECT 2", trigger}),
		"redis": {
			{"GET a\nSET b ‸\"x;y\"\nGET c", `SET b "x;y"`},
			{"GET a\n# about c‸\nGET c", "GET c"},
			{"GET a\nSET b \"open‸\nGET c", `SET b "open`},
		},
		"mongodb": {
			{"db.a.find()\ndb.b\n  .find({‸})\n  .limit(1)\ndb.c.find()", "db.b\n  .find({})\n  .limit(1)"},
			{"db.a.find();‸\ndb.b.find()", "db.a.find()"},
		},
	}
	for _, e := range all.Engines() {
		for _, c := range cases[e.Name()] {
			before, after, _ := strings.Cut(c[0], "‸")
			text := before + after
			part := e.StatementAt(text, query.PositionAfter(before).Offset(text))
			if got := strings.TrimRight(part.Text, ";\n"); got != c[1] || !strings.HasPrefix(text[part.Offset:], got) {
				t.Errorf("%s: %q gives %q at %d, want %q", e.Name(), c[0], part.Text, part.Offset, c[1])
			}
		}
	}
}

func findsAStatement(t interface{ Fatalf(string, ...any) }, text string, at query.Position) {
	for _, e := range all.Engines() {
		part := e.StatementAt(text, at.Offset(text))
		if part.Offset > len(text) || part.Number > part.Count || (part.Number == 0) != (part.Count == 0) {
			t.Fatalf("%s: %q at %v gives %+v", e.Name(), text, at, part)
		}
	}
}

func TestAnyPlaceInAnyTextHasAStatement(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"SELECT 1", ";", "\n", "\r\n", "'", "--", "é", "\\d", "COPY t FROM stdin;\n", "DELIMITER ", "*1\r\n", "(", " "})
	rapid.Check(t, func(t *rapid.T) {
		before, after := strings.Join(rapid.SliceOf(pieces).Draw(t, "before"), ""), strings.Join(rapid.SliceOf(pieces).Draw(t, "after"), "")
		at := query.PositionAfter(before)
		if offset := at.Offset(before + after); offset != len(before) {
			t.Fatalf("%v is at %d, want %d", at, offset, len(before))
		}
		findsAStatement(t, before+after, at)
	})
}

func FuzzStatementAt(f *testing.F) {
	f.Add("SELECT 1;\n\\d\nCOPY t FROM stdin;\n1\n\\.\n", 2, 1)
	f.Fuzz(func(t *testing.T, text string, line, column int) {
		findsAStatement(t, text, query.Position{Line: line, Column: column})
	})
}
