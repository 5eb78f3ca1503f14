package course

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sqlgate/sqlgate/internal/auth"
	"github.com/sqlgate/sqlgate/internal/grade"
	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/testkit/harness"
	"github.com/sqlgate/sqlgate/internal/testkit/site"
)

func words(line string) []string { return strings.Fields(line) }

// numbers is an assignment whose one exercise begins on line 5.
func numbers(course, rest string) string {
	return "title: Numbers\ncourse: " + course + "\nengine: sqlite\nexercises:\n  - id: n\n    prompt: Give the number.\n" + rest
}

func TestCommands(t *testing.T) {
	t.Parallel()
	g := site.Serve(t, sqliteOnly)
	for name, test := range map[string]func(user, *site.Gate){
		"findings": findingsHaveFileAndLine, "submissions": submissionsAndRegrading, "extensions": extensionsAndErasing,
		"staff": staffAndDatasets, "copies": copiesFromARoster, "files": gradingFiles,
	} {
		t.Run(name, func(t *testing.T) { test(adminOf(t, g.Dir), g) })
	}
}

func findingsHaveFileAndLine(u user, _ *site.Gate) {
	u.write("a/side.sql", "SELECT 1;\r\n\r\nSELECT nothing;\r\n")
	for rest, want := range map[string]string{
		"    solution: |\n      SELECT 1;\n      SELECT nothing\n": "a/assignment.yaml:9: error: ",
		"    solution_file: side.sql\n":                            "a/side.sql:3: error: ",
		"    solutoin: SELECT 1\n":                                 `a/assignment.yaml:7: error: "solutoin" is not a key`,
		"":                                                         "a/assignment.yaml:5: error: the exercise has no solution",
		"    solution: SELECT 1\n    points: -1\n":                 "a/assignment.yaml:8: error: exercises[0].points: ",
		"    solution: SELECT 1\n    datasets:\n      - library\n      - none\n":                   "a/assignment.yaml:10: error: ",
		"    solution: SELECT 1\n    checks:\n      - name: c\n        query: SELECT 1\n":          "a/assignment.yaml:9: error: exercises[0].checks[0].expect: ",
		"    solution: SELECT 1\n    checks:\n      - {name: c, query: SELECT 1, expect: fails}\n": "a/assignment.yaml:9: error: ",
	} {
		u.write("a/assignment.yaml", numbers("findings", rest))
		u.sees(1, words("assignment check a"), want)
		u.sees(1, words("assignment add a"), want)
	}
	u.gets("[]\n", words("assignment list --course findings --json")...)
	u.write("a/assignment.yaml", numbers("findings", "    solution: SELECT 1 WHERE 0\n"))
	u.sees(0, words("assignment add a"), "a/assignment.yaml:7: warning: ", "published a in findings")
	u.sees(2, words("assignment check nowhere"), "nowhere is not a folder")
}

func submissionsAndRegrading(u user, g *site.Gate) {
	u.write("one/assignment.yaml", numbers("regrading", "    solution: SELECT a FROM t\ndataset: d\n"))
	load := func(rows string) {
		u.write("t.csv", rows)
		u.run(0, words("dataset add d --engine sqlite --course regrading t.csv")...)
	}
	load("a\n1\n")
	u.gets("published one in regrading: 1 exercise\n", "assignment", "add", "one")
	sb := u.enrol("regrading", "learner-1")
	learner, submit := u.with(g, sb.Token), words("assignment submit one n")
	u.sees(2, submit, "SQLGATE_TOKEN")
	learner.sees(2, submit, "empty")
	learner.Input = "SELECT a + 1 FROM t -- \x1b[2J"
	learner.sees(1, submit, "score: 0%", "attempts left: 199")
	learner.sees(0, words("assignment show"), "Give the number.", "best score: 0%")
	u.sees(0, words("assignment submissions one"), "learner-1", "graded", `-- \x1b[2J`)

	u.write("one/assignment.yaml", numbers("regrading", "    solution: SELECT 1 + a FROM t\ndataset: d\n"))
	u.sees(0, words("assignment add one"), "sqlgate assignment regrade one")
	u.gets("learner,n,total\nlearner-1,0,0\n", "grades", "one")
	u.sees(0, words("assignment add one --regrade"), "grading 1 submission again")
	u.gets("learner,n,total\nlearner-1,1,1\n", "grades", "./one/", "--wait")

	load("b\n1\n")
	learner.sees(2, submit, "used no attempt")
	u.sees(0, words("grades one"), "Warning: 1 submission could not be graded")
	u.sees(0, words("assignment submissions one"), "failed", "no such column")

	learner.run(1, "sandbox", "exec", sb.ID, "SELECT\n\tnothing")
	harness.Eventually(u, "the history has the statement", func() bool {
		out, _ := u.run(0, "sandbox", "history", sb.ID)
		return strings.Contains(out, "learner  error    SELECT nothing")
	})
}

func extensionsAndErasing(u user, g *site.Gate) {
	for _, course := range []string{"late-a", "late-b"} {
		u.write(course+"/past/assignment.yaml", numbers(course, "    solution: SELECT 1\ndue: 2001-01-01 12:00 +01:00\n"))
		u.run(0, "assignment", "add", course+"/past")
	}
	const name = ".." // As it stands, it would be a step up in a path.
	learner, submit := u.with(g, u.enrol("late-a", name).Token), words("assignment submit past n -")
	learner.Input = "SELECT 1"
	learner.sees(2, submit, "was due")
	u.sees(2, words("grades past"), "2 courses have", "--course")
	u.sees(2, words("grades future"), `no assignment "future"`)
	u.sees(2, words("assignment extend late-a/past .. 2999-01-01"), "time zone")
	u.run(0, words("assignment extend past .. 2999-01-01T12:00Z --course late-a")...)
	u.Env = append(u.Env, "TZ=UTC")
	u.sees(0, words("assignment extensions late-a/past"), "2999-01-01 12:00 UTC")
	learner.sees(0, submit, "score: 100%")
	u.run(0, words("assignment extend late-a/past .. --remove")...)
	learner.sees(2, submit, "was due")

	for _, flags := range [][]string{nil, {"--learner="}, {"--all=false"}, {"--all", "--learner="}} {
		u.sees(2, append(words("course erase late-a"), flags...), "say whose records")
	}
	u.run(0, words("assignment remove past --course late-b")...)
	u.gets("learner,n,total\n..,1,1\n", "grades", "past")
	u.run(0, "course", "erase", "late-a", "--learner", name)
	u.gets("learner,n,total\n..,0,0\n", "grades", "past")
}

func staffAndDatasets(admin user, g *site.Gate) {
	admin.enrol("staffed", "learner-1")
	admin.enrol("unstaffed", "learner-1")
	instructor := admin.with(g, asJSON[auth.IssuedToken](admin, words("token create instructor-1 --role instructor --course staffed")...).Secret)
	instructor.gets("COURSE   LEARNERS  ASSIGNMENTS\nstaffed  1         0\n", "course", "list")
	instructor.sees(2, words("token create other --role instructor"), "admin token")
	token := asJSON[auth.IssuedToken](instructor, words("token create assistant-1 --role assistant")...)
	instructor.sees(0, words("token list"), token.ID, "assistant-1", "staffed")
	rotated := asJSON[auth.IssuedToken](instructor, "token", "rotate", token.ID)
	admin.with(g, token.Secret).sees(2, words("course list"), "withdrawn")
	admin.with(g, rotated.Secret).sees(2, words("course erase staffed --all"), "instructor")

	admin.write("t.csv", "a\n1\n")
	instructor.run(0, words("dataset add own --engine sqlite t.csv")...)
	admin.sees(0, words("dataset list --course staffed"), "COURSE", "own", "library")
	if out, _ := admin.run(0, words("dataset list --course unstaffed")...); strings.Contains(out, "own") || strings.Contains(out, "COURSE") {
		admin.Errorf("another course sees\n%s", out)
	}
	admin.sees(2, words("dataset remove own"), "--course staffed")
	instructor.sees(2, words("dataset remove library"), "shared")
	instructor.sees(0, words("dataset remove own"), "removed own")

	admin.sees(2, words("sandbox delete --course= --learner learner-1"), "--course is empty")
	admin.run(0, words("sandbox delete --course staffed")...)
	admin.gets("[]\n", words("sandbox list --course staffed --json")...)
	admin.sees(0, words("sandbox list --course unstaffed"), "learner-1", "unstaffed")
}

func copiesFromARoster(u user, _ *site.Gate) {
	u.enrol("elsewhere", "learner-2")
	source, kept := u.enrol("copied", "learner-1"), u.enrol("copied", "learner-2")
	u.write("class.csv", "learner\nlearner-2\nlearner-3\n")
	class := asJSON[[]api.Sandbox](u, "sandbox", "create", "--from", source.ID, "--roster", "class.csv")
	if class[0].ID != kept.ID || class[1].Course != "copied" || class[1].StaffCopy {
		u.Errorf("the class has %+v", class)
	}
	u.sees(0, []string{"sandbox", "create", "--from", source.ID, "--learner", "marker"}, "copied (staff copy)")
	u.sees(0, words("course list"), "copied     3")
}

func gradingFiles(u user, _ *site.Gate) {
	site.Must(u, os.CopyFS(filepath.Join(u.Dir, "sample"), os.DirFS(sampleFolder)))
	u.write("in/s10/FRENCH.SQL", "\ufeffSELECT title\r\nFROM books WHERE language = 'French';\r\n")
	u.write("in/s10/reviews.txt", "CREATE TABLE reviews (id integer PRIMARY KEY, book_id integer NOT NULL, stars integer)")
	u.write("in/s9/unread.sql", "")
	u.write("in/s9/frnech.sql", "SELECT 1")
	u.write("in/=1+1/.DS_Store", "\x00")
	const want = "learner,french,unread,shelves,reviews,total\n'=1+1,0,0,0,0,0\ns9,0,0,0,0,0\ns10,1,0,0,2,3\n"
	if messages := u.gets(want, "grade", "sample", "in"); !strings.HasPrefix(messages, "in/s9/frnech.sql: warning: ") || strings.Count(messages, "\n") != 1 {
		u.Errorf("it says %q", messages)
	}
	marked := asJSON[struct{ Answers []grade.Verdict }](u, "grade", "sample", "in/s10").Answers
	if len(marked) != 2 || !marked[0].Correct || marked[1].Score != 0.5 || marked[1].Checks[1].Passed {
		u.Errorf("the verdicts are %+v", marked)
	}
	u.sees(2, words("grade sample in/=1+1"), "no answers were found")

	// Only a variation of the data shows that this answer is wrong.
	u.write("in/s11/french.sql", "SELECT title FROM books WHERE author_id = 4")
	u.gets("learner,french,unread,shelves,reviews,total\ns11,0,0,0,0,0\n", "grade", "sample", "in/s11")

	u.write("sample/shelves.sql", "SELECT nothing")
	if out, messages := u.run(1, "grade", "sample", "in"); out != "" || !strings.HasPrefix(messages, "sample/shelves.sql:1: error: ") {
		u.Errorf("with a broken solution, it prints %q and %q", out, messages)
	}
}
