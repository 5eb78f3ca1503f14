package page

import (
	"testing"

	"github.com/sqlgate/sqlgate/internal/http/api"
)

const lending = `SELECT b.title, a.name AS author, b.price, count(l.id) AS loans
FROM books b
LEFT JOIN authors a ON a.id = b.author_id
LEFT JOIN loans l ON l.book_id = b.id
WHERE b.id NOT IN (10, 14)
GROUP BY b.id, a.name
ORDER BY loans DESC, b.title
LIMIT 7;`

func TestResultsKeepTypesApart(t *testing.T) {
	t.Parallel()
	chromium := newBrowser(t)
	p := chromium.open(newSandbox(t, api.SandboxRequest{Engine: "postgres", Dataset: "library"}).PlaygroundURL)
	p.run(`SELECT NULL::text AS a, '' AS b, 'NULL' AS c, 9007199254740993 AS d, 1.10 AS e, '1.10' AS f, '\x00ff'::bytea AS g, '=1+1' AS h, '{"k": [1]}'::jsonb AS i, true AS j`)
	p.lists("td .absent", "NULL|empty")
	p.lists("td.numeral", "9007199254740993|1.10")
	p.lists("td.text", "NULL|1.10|=1+1")
	p.lists("td.wrapped", "0x00ff")
	p.sees("td summary", "{ k: […] }")
	p.screen("types")
	p.press("Download")
	if got, want := p.downloaded("result.csv"), "\ufeffa,b,c,d,e,f,g,h,i,j\r\n"+`,"",NULL,9007199254740993,1.10,1.10,0x00ff,'=1+1,"{""k"": [1]}",true`+"\r\n"; got != want {
		t.Errorf("downloaded %q, want %q", got, want)
	}
	p.run("SELECT 1 AS n, NULL AS m")
	p.choose("Format", "JSON")
	p.press("Copy")
	p.sees(".feedback", "Copied.")
	if got := p.clipboard(); got != "[\n  {\"n\": 1, \"m\": null}\n]\n" {
		t.Errorf("copied %q", got)
	}
	p.run("UPDATE books SET price = 1 WHERE false; CREATE TABLE \"<b>made\" ()")
	p.lists(".done", "UPDATE 0 rows affected.|CREATE TABLE Done.")
	p.sees(".schema", "<b>made")

	// Only what is in sight is drawn, and the rest as it comes into sight.
	p.run("SELECT generate_series(1, 1001)")
	p.sees(".output", "1,000 rows", "Only the start")
	p.waitFor("document.querySelectorAll('.output td').length === 100")
	p.waitFor("(document.querySelector('.output .scroll').scrollTop = 1e6, document.querySelector('.output .more')?.scrollIntoView(), document.querySelectorAll('.output td').length === 1000)")

	p = chromium.open(newSandbox(t, api.SandboxRequest{Engine: "sqlite"}).PlaygroundURL)
	p.run("SELECT 5.0, 5, '5'")
	p.lists("td.numeral", "5.0|5")
	p.lists("td.text", "5")
	p.run("CREATE TABLE loose (j json, n int)")
	p.run("INSERT INTO loose VALUES ('not JSON', '12 apples')")
	p.run("SELECT * FROM loose")
	p.lists("td.text", "not JSON|12 apples")

	p = chromium.open(newSandbox(t, api.SandboxRequest{Engine: "redis"}).PlaygroundURL)
	p.run(`RPUSH l "\xff\x00" a` + "\nLRANGE l 0 -1")
	p.lists(".output .leaf", `2|1: 0xff00|2: "a"`)

	p = chromium.open(newSandbox(t, api.SandboxRequest{Engine: "mongodb"}).PlaygroundURL)
	p.run(`db.years.insertOne({_id: ObjectId("0123456789abcdef01234567"), "2023": Double(5), tags: ["", null], at: {day: ISODate("2024-03-01")}})`)
	p.run("db.years.find()")
	p.lists(".output .leaf", `_id: ObjectId("0123456789abcdef01234567")|2023: 5.0|0: ""|1: null|day: ISODate("2024-03-01T00:00:00Z")`)
	p.screen("document")
	p.run(`db.odd.insertOne({base64: "abcd", born: ISODate("1950-01-01"), b: BinData(0, "AP8="), r: /a/i, t: Timestamp(1, 2)})`)
	p.run("db.odd.findOne({}, {_id: 0, base64: 1})\ndb.odd.findOne({}, {_id: 0, base64: 0})")
	p.lists(".output .leaf", `base64: "abcd"|born: ISODate("1950-01-01T00:00:00Z")|b: BinData(0, "AP8=")|r: /a/i|t: Timestamp(1, 2)`)
}

func TestPictures(t *testing.T) {
	t.Parallel()
	sb := newSandbox(t, api.SandboxRequest{Learner: "learner-01", Engine: "postgres", Dataset: "library", Course: "db101"})
	p := newBrowser(t).open(sb.PlaygroundURL)
	p.run("BEGIN")
	p.run(lending)
	p.sees(".output", "7 rows, 4 columns")
	p.screen("playground")
	p.press("Explain")
	p.sees(".plan li li li", "Seq Scan on books")
	p.sees(".step.costly", "Costly")
	p.sees(".plan", "estimated cost")
	p.screen("plan")
	p.press("Roll back")
	p.run("EXPLAIN ANALYZE " + lending)
	p.sees(".plan", "7 found", "measured time", "Execution Time")

	p.run(`CREATE TABLE "<b>reviews" (id int PRIMARY KEY, loan_id int REFERENCES loans, author_id int REFERENCES authors, reply_to int REFERENCES "<b>reviews");
		CREATE VIEW cheap AS SELECT title FROM books WHERE price < 10`)
	p.press("Diagram")
	p.sees("main", "6 tables and 5 foreign keys")
	p.waitFor("document.querySelectorAll('.diagram .link').length === 5")
	p.screen("diagram")
	p.press("The foreign keys as a list")
	p.sees("li", "books (author_id) refers to authors (id)")
}
