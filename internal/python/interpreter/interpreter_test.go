package interpreter

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sqlgate/sqlgate/internal/launch"
	"github.com/sqlgate/sqlgate/internal/query"
)

const resultLimit = 1000

// A printer is a Host with no database. integration/python tests query() on real ones.
type printer struct{ strings.Builder }

func (p *printer) Print(text string) { p.WriteString(text) }

func (*printer) Query(string) (query.Statement, error) {
	return query.Statement{}, errors.ErrUnsupported
}

func agreesWithPython(t *testing.T, program string) {
	t.Helper()
	python, err := launch.Find("python-clients", "run `make tools`")
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), python, "-X", "utf8", "-")
	cmd.Stdin = strings.NewReader("import json, math\n" + program)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	var p printer
	if _, failed := New(&p).Run(program, resultLimit); failed != nil {
		t.Fatalf("%+v", failed)
	}
	got, want := strings.Split(p.String(), "\n"), strings.Split(string(output), "\n")
	if len(got) != len(want) {
		t.Fatalf("printed %d lines, and Python %d", len(got), len(want))
	}
	for i := range want {
		if got[i] != want[i] {
			t.Errorf("printed\n%s\nand Python\n%s", got[i], want[i])
		}
	}
}

func TestBuiltInsAgreeWithPython(t *testing.T) {
	program, err := os.ReadFile("testdata/agrees.py")
	if err != nil {
		t.Fatal(err)
	}
	agreesWithPython(t, string(program))
}

func TestNumbersAreRoundedAndFormattedAsInPython(t *testing.T) {
	const layout = `(\*?[<>^=])?[-+ ]?0?([1-9]|1[0-4])?`
	floats := rapid.OneOf(rapid.Float64Range(-1e20, 1e20), rapid.Map(rapid.IntRange(-99999, 99999), func(n int) float64 { return float64(n) / 200 }))
	line := rapid.Custom(func(t *rapid.T) string {
		x, n, digits := floatText(floats.Draw(t, "x")), rapid.Int64().Draw(t, "n"), rapid.IntRange(-5, 8).Draw(t, "digits")
		ofFloat := rapid.StringMatching(layout+`,?(\.[0-9])?[eEfFgG%]?`).Draw(t, "float spec")
		ofInt := rapid.StringMatching(layout+`([,_]?d?|[xXob]|\.2f)`).Draw(t, "int spec")
		return fmt.Sprintf("print(%s, %d, %d, %q, %q, round(%[1]s), round(%[1]s, %[3]d), round(%[2]d, %[3]d), format(%[1]s, %[4]q), format(%[2]d, %[5]q))\n", x, n, digits, ofFloat, ofInt)
	})
	var program strings.Builder
	for seed := range 2000 {
		program.WriteString(line.Example(seed))
	}
	agreesWithPython(t, program.String())
}

// lacking has, for each row of lacks, code that meets it on its last line but for any indented body.
var lacking = map[string][]string{
	"f-strings":           {`x = f"{1}"`, `print(F'a')`, `print(1, rf"a")`, `x = 1 if b == f"{1}" else 2`},
	"%.2f, %5d or {:.2f}": {`"%.2f" % 1.0`, `"%5d" % 1`, `"%-5s" % 1`, `"{:.2f}".format(1.0)`},
	"* or ** to unpack in a literal or an assignment": {`x = {**a}`, `x = [*a]`, `a, *b = [1]`},
	"the ** operator":                    {`x = 2 ** 3`, `print(2**3)`, `x **= 2`, `[i ** 2 for i in a]`, `x = 1 if b ** 2 else 2`},
	"is or is not":                       {`x = a is None`, "if a is not None: pass", `[x for x in a if x is None]`, `x = b if b is not None else 0`},
	"set literals or set comprehensions": {`x = {1, 2}`, `x = {1}`, `x = {i for i in a}`},
	"generator expressions":              {`sum(x for x in a)`, `g = (x for x in a)`},
	"chained comparisons":                {`x = 1 < 2 <= 3`},
	"try or except":                      {"try:\n  pass"},
	"class":                              {"class A:\n  pass"},
	"with":                               {"with a as b:\n  pass"},
	"raise":                              {`raise ValueError("a")`},
	"assert":                             {`assert a`, `assert(True)`, `assert not a`, `assert 1 == 1, "a"`, `assert "a" in b`},
	"del":                                {`del a[0]`},
	"global or nonlocal":                 {`def f(): global a`, `def f(): nonlocal a`},
	"yield, iter or next":                {`def f(): yield 1`, `next([])`},
	"async or await":                     {`async def f(): pass`},
	"decorators":                         {"@f"},
	"match":                              {"match a:\n  case 1: pass"},
	"the := operator":                    {`if (n := 1): pass`, `x = 1 if n := 1 else 2`},
	"type annotations":                   {`def f(a: int): pass`, `def f(a) -> int: pass`, `a: int = 1`},
	"a = b = 0":                          {`a = b = 0`},
	"else after a loop":                  {"else: pass"},
	"adjacent strings":                   {`x = ("a" "b")`},
	"1_000":                              {`x = 1_000`, `range(1_000_000)`},
	`unknown escapes such as \d`:         {`x = "\d"`},
	"assignment to a slice":              {`a[:1] = []`},
	"loops over a string":                {`for c in "ab": pass`, `list("ab")`, `sorted("ab")`, `zip("ab")`, `enumerate("ab")`},
	"changes to a list or dict in a loop over it": {`d = {1: 1}; [d.update({k: 2}) for k in d]`, `a = [1]; [a.append(x) for x in a]`},
	"arithmetic on True and False":                {`1 + True`},
	"list.sort or list.reverse":                   {`[].sort()`, `[].reverse()`},
	"copy or list.count":                          {`{}.copy()`, `[].count(1)`},
	"row[0] or row.name":                          {`[{"n": 1}][0][0]`, `[r[1] for r in [{}]]`, `[row.title for row in [{}]]`, `x = [{}][0].n`},
	"str.lower or dict.fromkeys":                  {`sorted(a, key=str.lower)`, `dict.fromkeys(a)`},
	"zfill, ljust, rjust or center":               {`"1".zfill(3)`},
	"parameters for query()":                      {`query("SELECT ?", [1])`},
	"random":                                      {`random.randint(1, 6)`},
	"datetime, time or re":                        {`datetime.now()`},
	"collections, itertools, functools, statistics, numpy or pandas": {`Counter([])`},
}

func TestWhatIsLackingSaysWhatToWriteInstead(t *testing.T) {
	for _, l := range lacks {
		if len(lacking[l.what]) == 0 || !strings.Contains(Guide(), l.what+": "+l.instead) {
			t.Errorf("%s has no example, or is not in the guide", l.what)
		}
		for _, code := range lacking[l.what] {
			_, failed := New(new(printer)).Run("a = []\r\nfor b in a: pass\r\n"+code+"\nb = 1", resultLimit)
			if failed == nil || failed.Line != 3 || failed.Hint != l.hint() {
				t.Errorf("%s: got %+v, want line 3 and the hint for %s", code, failed, l.what)
			}
		}
	}
}

// Each case is a series of runs in one Interpreter, and what the last one gives.
func TestRuns(t *testing.T) {
	for _, c := range []struct {
		runs []string
		want string
	}{
		{[]string{`result = {"b": [1, 2.0, None, (True,), set(["é"]), range(2)], 1: {}}`}, `{"b":[1,2.0,null,[true],["é"],[0,1]],"1":{}}`},
		{[]string{`result = [pow(2, 53) - 1, pow(2, 53), math.nan, -math.inf, b"\xff", "é"[0]]`}, `[9007199254740991,"9007199254740992","NaN","-Infinity",{"base64":"/w=="},"` + "\ufffd" + `"]`},
		{[]string{"\ufeffresult = None"}, "null"},
		{[]string{"x = 1"}, ""},
		{[]string{"result = 1", "x = result"}, ""},
		{[]string{"result = 1\nfail()", "x = 1"}, ""},
		{[]string{"result = len", "x = 1"}, ""},
		{[]string{"result = 1", "result = 1"}, "1"},
		{[]string{"result = 1", "result += 1"}, "2"},
		{[]string{"result = []", "result.append(1)"}, "[1]"},
		{[]string{"n = 1\ndef f(): return g() + n", "def g(): return 10\nn = 2\nresult = f()"}, "12"},
		{[]string{"sum = 1\nkept = 2\nfail()", "result = sum + kept"}, "3"},
		{[]string{"result = [len]"}, "runtime 0 The code ran, but result cannot be given as JSON: JSON has no value of type builtin_function_or_method."},
		{[]string{"result = {(1,): 1}"}, "runtime 0 The code ran, but result cannot be given as JSON: JSON has no key of type tuple."},
		{[]string{"result = []\nresult.append(result)"}, "runtime 0 The code ran, but result cannot be given as JSON: it holds itself, or is nested more than 100 deep."},
		{[]string{"result = range(pow(10, 15))"}, "limit 0 The code ran, but result is longer than 1000 bytes as JSON."},
		{[]string{"x = 1\nif x\n  pass"}, "syntax 2 syntax error: got newline, want ':'"},
		{[]string{"x = 1 if y"}, "syntax 1 syntax error: conditional expression without else clause"},
		{[]string{"counts = {}\ncounts[3] += 1"}, "runtime 2 key 3 not in dict"},
		{[]string{"\nbreak"}, "syntax 2 syntax error: break not in a loop"},
		{[]string{"def f(n):\n  return 1 // n\nf(0)"}, "runtime 2 floored division by zero"},
		{[]string{"def f(n):\n  return 1 // n", "\n\nsorted([0], key=f)"}, "runtime 3 floored division by zero (in f(), on line 2 of an earlier call)"},
		{[]string{"def f(n):\n  pass\n\nf()"}, "runtime 4 function f() missing 1 argument (n)"},
		{[]string{"\nx += 1"}, "runtime 2 name 'x' is not defined"},
		{[]string{"\nprint(y)"}, "runtime 2 name 'y' is not defined"},
		{[]string{"pow(0, -1)"}, "runtime 1 pow: the result is not a real number that a float can hold"},
		{[]string{"format('a', '.2f')"}, `runtime 1 format: ".2f" is not a format for a value of type string`},
		{[]string{"def f(): return f()\nf()"}, "limit 1 " + tooDeep},
		{[]string{"x = 'ab' * 2000000000"}, "limit 1 " + tooLarge},
		{[]string{"x = list(range(pow(2, 60)))"}, "limit 0 " + tooLarge},
	} {
		in, got := New(new(printer)), ""
		for _, code := range c.runs {
			result, failed := in.Run(code, resultLimit)
			got = string(result)
			if failed != nil {
				got = fmt.Sprint(failed.Code, " ", failed.Line, " ", failed.Message)
			}
		}
		if got != c.want {
			t.Errorf("%q:\ngot  %s\nwant %s", c.runs, got, c.want)
		}
	}
}

func TestColumnsKeepDistinctKeys(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var columns []query.Column
		for _, name := range rapid.SliceOf(rapid.StringMatching(`a(_[23]){0,2}`)).Draw(t, "names") {
			columns = append(columns, query.Column{Name: name})
		}
		named, used := map[string]bool{}, map[string]bool{}
		for i, key := range keysOf(columns) {
			name := columns[i].Name
			if used[str(key)] || !named[name] && str(key) != name {
				t.Fatalf("column %d of %v has the key %s", i, columns, key)
			}
			named[name], used[str(key)] = true, true
		}
	})
}
