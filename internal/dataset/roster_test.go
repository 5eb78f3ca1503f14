package dataset_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sqlgate/sqlgate/internal/dataset"
)

func TestRoster(t *testing.T) {
	for content, want := range map[string]string{
		"learner\ns1\ns2\n": "[learner] [{s1 2 [s1]} {s2 3 [s2]}]",
		"s1\r\n\r\n s2 ":    "[learner] [{s1 1 [s1]} {s2 3 [s2]}]",

		"\ufeffName;E-Mail Address;Group\r\n\"Ü, A\";a@example.org;1\r\n": "[Name E-Mail Address Group] [{a@example.org 2 [Ü, A a@example.org 1]}]",
		"Databases 101,,\n\nStudent ID,Group,\n007,A,\n008\n":             "[Student ID Group] [{007 4 [007 A]} {008 5 [008 ]}]",
	} {
		class := must(dataset.Roster(strings.NewReader(content)))
		equal(t, fmt.Sprint(class.Header, class.Learners), want)
	}
	for content, want := range map[string]string{
		"":                          "lists no learners",
		"learner\n":                 "lists no learners",
		"first,last\na,b":           "call one learner, username or email",
		"learner\na\nb\na":          `line 4: "a" is also on line 2`,
		"learner,group\n,1":         `line 2: the "learner" cell is empty`,
		"id,group\n1,a\n2,b,c\n3,d": "line 3: the row has 3 cells",
		"learner\nZ\xfc":            "line 2: the text is not UTF-8",
	} {
		_, err := dataset.Roster(strings.NewReader(content))
		wantError(t, err, want)
	}
}

func TestWriteCSVKeepsCellsText(t *testing.T) {
	var out strings.Builder
	must(0, dataset.WriteCSV(&out, [][]string{{"=1+1", "@SUM(A1)", "+1", "-1+1", "\t=1", "-5", "a=b", "x\"y", ""}}))
	equal(t, out.String(), "'=1+1,'@SUM(A1),'+1,'-1+1,'\t=1,-5,a=b,\"x\"\"y\",\n")
}

func TestRosterReadsWhatWriteCSVWrites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		learners := rapid.SliceOfNDistinct(rapid.StringMatching(`[a-cé][a-c ,;"\t|]{0,5}[a-c]`), 1, 8, rapid.ID).Draw(t, "learners")
		rows := [][]string{{"group", "learner"}}
		for _, name := range learners {
			rows = append(rows, []string{"A", name})
		}
		var out strings.Builder
		must(0, dataset.WriteCSV(&out, rows))
		class := must(dataset.Roster(strings.NewReader(out.String())))
		for i, name := range learners {
			if got := class.Learners[i].Name; got != name {
				t.Fatalf("%q: got %q", out.String(), got)
			}
		}
	})
}

func FuzzRoster(f *testing.F) {
	f.Add("Title\nname;email;\n\"a\";b;c\n")
	f.Fuzz(func(t *testing.T, content string) {
		class, err := dataset.Roster(strings.NewReader(content))
		if err != nil {
			return
		}
		for _, learner := range class.Learners {
			if learner.Name == "" || len(learner.Cells) != len(class.Header) {
				t.Errorf("%+v under %q", learner, class.Header)
			}
		}
	})
}
