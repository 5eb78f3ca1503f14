package dataset_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sqlgate/sqlgate/internal/dataset"
)

// documents lists each as collection:line:JSON.
func documents(source *dataset.Source) (string, error) {
	collections, err := source.Collections(source.Files()[0])
	var all []string
	for _, c := range collections {
		for doc, err := range c.Documents() {
			if err != nil {
				return "", err
			}
			all = append(all, fmt.Sprintf("%s:%d:%s", c.Name, doc.Line, doc.JSON))
		}
	}
	return strings.Join(all, " "), err
}

func TestJSONShapes(t *testing.T) {
	for content, want := range map[string]string{
		"\ufeff{\"a\":1}\r\n\r\n{\"a\":\"}\\\"\"}\r\n": `Data:1:{"a":1} Data:3:{"a":"}\""}`,
		"[\n{\"a\":1},\n{\"a\":2}\n]":                  `Data:2:{"a":1} Data:3:{"a":2}`,
		"{\"A\":[{\"a\":1}],\n\"B\":[\n{\"b\":2}]}":    `A:1:{"a":1} B:3:{"b":2}`,
		"{\"A\":[{\"a\":1}]}\n{\"A\":[]}":              `Data:1:{"A":[{"a":1}]} Data:2:{"A":[]}`,
		`{"tags":[1]}`:                                 `Data:1:{"tags":[1]}`,
		"[]":                                           "",
	} {
		equal(t, must(documents(open(t, files{"Data.json": content}, dataset.Options{}))), want)
	}
}

func TestJSONErrors(t *testing.T) {
	large := strings.Repeat(`{"a":"`+strings.Repeat("x", 1<<20)+"\"},\n", 17)
	for content, want := range map[string]string{
		" \n":                                  "t.json: the file is empty",
		"{}\n{\n\"a\": tru\n}":                 "t.json:3: this is not JSON",
		"{}\n{\"a\":1\n{\"a\":2}":              "t.json:3: this is not JSON",
		"{a: 1}":                               "t.json:1: this is not JSON",
		`[{"a":1},{"a":NaN,"b":2}]`:            `at "NaN,\"b\":2}"`,
		`{"A":[` + large + `{a}]}`:             "t.json:18: this is not JSON",
		"[{},\n1]":                             `t.json:2: expected a document in { }, found "1]"`,
		"[{}\n{}]":                             "t.json:2: expected a comma or ]",
		"[{}":                                  "found the end of the file",
		"{}\n{\"a\":\"\xfc\"}":                 "t.json:2: the text is not UTF-8",
		`{"a":` + strings.Repeat("[", 1<<20):   "nested more than 100 deep",
		`{"a":"` + strings.Repeat("x", 17<<20): "longer than 16 MiB",
	} {
		_, err := documents(open(t, files{"t.json": content}, dataset.Options{}))
		wantError(t, err, want)
	}
}

func TestJSONAsTable(t *testing.T) {
	const content = `{"_id":{"$oid":"50b59cd75bed76f46522c34e"},"n":{"$numberLong":"9007199254740993"},"zip":"123","at":{"$date":"2009-04-01T00:00:00.000-0700"},"tags":["a", "b"]}
{"n":2,"at":{"$date":{"$numberLong":"1500"}},"tags":"c","zip":null,"mixed":1.50}
{"mixed":"2024-01-01T10:00"}`
	equal(t, must(load(open(t, files{"t.json": content}, dataset.Options{})))[0].String(),
		"_id:string n:integer zip:string at:timestamp tags:nested mixed:string"+
			` / 50b59cd75bed76f46522c34e|9007199254740993|123|2009-04-01 07:00:00|["a","b"]|∅`+
			` / ∅|2|∅|1970-01-01 00:00:01.5|"c"|1.50 / ∅|∅|∅|∅|∅|2024-01-01T10:00`)

	_, err := load(open(t, files{"t.json": `{"a":1,"a":2}`}, dataset.Options{}))
	wantError(t, err, `t.json:1: the document has the field "a" twice`)
}

func TestJSONNumbersThatStayTextAreNoted(t *testing.T) {
	for content, want := range map[string]string{
		`{"a":1.5,"b":"x"}` + "\n" + `{"a":"n/a"}`:               `t.json: column a is text, as "n/a" in the document on line 2 is not a number`,
		`[{"a":0.00012345678901234567},{"a":123456789012345.6}]`: "t.json: column a stays text, as its numbers have more digits than a decimal column holds",
	} {
		tables, notes, err := loadText(t.TempDir(), "t.json", content, dataset.Options{})
		equal(t, must(tables, err)[0].Columns[0].Type, dataset.String)
		equal(t, strings.Join(notes, "\n"), want)
	}
}

func TestCSVAsDocuments(t *testing.T) {
	source := open(t, files{"t.csv": "zip,n,x,ok,day\n007,1,2,TRUE,2024-01-31\n\"\"\"\",,2.5,,"}, dataset.Options{})
	equal(t, must(documents(source)), `t:2:{"zip":"007","n":1,"x":2.0,"ok":true,"day":{"$date":"2024-01-31T00:00:00Z"}}`+
		` t:3:{"zip":"\"","n":null,"x":2.5,"ok":null,"day":null}`)
}

func TestJSONReadsWhatTheStandardLibraryWrites(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[a-c{}\[\]",:\\\né]{0,6}`)
		want := rapid.SliceOfN(rapid.MapOf(text, rapid.SliceOfN(text, 1, 3)), 1, 6).Draw(t, "documents")
		var content []byte
		switch rapid.IntRange(0, 2).Draw(t, "shape") {
		case 0:
			content = must(json.MarshalIndent(want, "", "\t"))
		case 1:
			content = must(json.Marshal(map[string][]map[string][]string{"all": want}))
		default:
			for _, doc := range want {
				content = append(append(content, must(json.Marshal(doc))...), '\n')
			}
		}
		source := must(dataset.Open(files{"t.json": string(content)}.write(dir), nil, dataset.Options{}, dataset.Events{}))
		defer source.Close()
		var got []map[string][]string
		for doc, err := range must(source.Collections(source.Files()[0]))[0].Documents() {
			got = append(got, nil)
			must(0, json.Unmarshal(must(doc, err).JSON, &got[len(got)-1]))
		}
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("%s: got %q", content, got)
		}
	})
}

func FuzzJSON(f *testing.F) {
	f.Add(`{"a":{"$date":{"$numberLong":"1"}},"b":[1]}` + "\n" + `{"a":"2024-01-01","b":{"$numberDouble":"NaN"}}`)
	f.Add(`{"x":[{"a":1.5e3},{"a":"\""}],"y":[]}`)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, content string) {
		if tables, _, err := loadText(dir, "t.json", content, dataset.Options{}); err == nil {
			checkTables(t, tables)
		}
	})
}
