package interpreter

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A lack is a piece of Python that Starlark does not have.
type lack struct {
	what, instead string
	// message matches the error that it causes, and line, if set, the line of code that has the error.
	message, line string
}

const (
	// inCondition is all that the parser says of whatever it does not expect between an expression's if and else.
	inCondition = `^conditional expression without else`
	syntaxError = `^(got |unexpected |invalid |keyword argument |not an identifier)|` + inCondition
)

// lacks explains errors, by the first row that matches, and fills the tool's description.
var lacks = []lack{
	{"f-strings", `"%s has %d" % (name, n) or "{} has {}".format(name, n)`, `^got string literal|` + inCondition, `\b([fF][rR]?|[rR][fF])["']`},
	{"%.2f, %5d or {:.2f}", `format(x, ".2f"), format(n, "05d") or round(x, 2)`, `^unknown conversion %[-+ #.*0-9]|format spec features`, ""},
	{"* or ** to unpack in a literal or an assignment", `a + b for lists, a | b for dicts, or items[0], items[1:]`, `^got '\*\*?', want primary`, ""},
	{"the ** operator", `pow(x, y)`, `^got '\*\*'|` + inCondition, `\*\*`},
	{"is or is not", `x == None or x != None`, `^got is,|` + inCondition, `\bis\b`},
	{"set literals or set comprehensions", `set([1, 2]) or set([x for x in items])`, `^got (','|'}'|for), want ':'`, `\{|^\s*[^:]*$`},
	{"generator expressions", `a list in brackets, as in sum([x * x for x in items])`, `^got for, want '[,)]'`, ""},
	{"chained comparisons", `a < b and b < c`, `does not associate with`, ""},
	{"try or except", `a test first, such as if key in row; any error ends the run`, `^got (try|except|finally),`, ""},
	{"class", `a dict and functions`, `^got class,`, ""},
	{"with", `the statements alone, and query("BEGIN") and query("COMMIT") for a transaction`, `^got with,`, ""},
	{"raise", `fail("message")`, `^got raise,`, ""},
	{"assert", `if not condition: fail("message")`, syntaxError + `|^name 'assert'`, `(^|[:;])\s*assert\b`},
	{"del", `items.pop(index) or row.pop(key)`, `^got del,`, ""},
	{"global or nonlocal", `a dict that the function changes, as in state["n"] += 1`, `^got (global|nonlocal),|^local variable .* before assignment`, ""},
	{"yield, iter or next", `a list, and items[0]`, `^got yield,|^name '(iter|next)'`, ""},
	{"async or await", `plain calls`, `^got (async|await),`, ""},
	{"decorators", `f = decorator(f)`, `^unexpected input character .@`, ""},
	{"match", `if and elif`, syntaxError, `^\s*match\b.*:\s*$`},
	{"the := operator", `an assignment on a line of its own`, syntaxError, `:=`},
	{"type annotations", `def f(x): and x = 1`, `^got (':'|'?-'?),`, `^\s*(def\b.*(\w\s*:\s*\w.*\)|->)|\w+\s*:\s*\w)|^\s*\w+\s*:.*,\s*$`},
	{"a = b = 0", `a, b = 0, 0`, `^got '=', want newline`, ""},
	{"else after a loop", `a variable that the loop sets`, `^got else, want primary`, ""},
	{"adjacent strings", `"a" + "b", or one string in triple quotes`, `^got string literal`, `["']\s*["']|^\s*["']`},
	{"1_000", `1000`, `^got identifier`, `\b\d+_\d`},
	{"unknown escapes such as \\d", `"\\d" or r"\d"`, `^invalid escape sequence`, ""},
	{"assignment to a slice", `items = items[:i] + new + items[j:]`, `^can't assign to sliceexpr`, ""},
	{"loops over a string", `for c in text.codepoints(), and len(list(text.codepoints())), since len and indexes count bytes`, `string value is not iterable|got string, want (iterable|sequence)|is not iterable: string`, ""},
	{"changes to a list or dict in a loop over it", `a loop over a copy, as in for key in list(totals)`, `during iteration$`, ""},
	{"arithmetic on True and False", `int(condition)`, `^unknown binary op: (bool .*|.* bool)$`, ""},
	{"list.sort or list.reverse", `items = sorted(items, key=f) or items = reversed(items)`, `^list has no \.(sort|reverse) `, ""},
	{"copy or list.count", `list(items), dict(row) or len([x for x in items if x == y])`, `^(list|dict|set|tuple) has no \.(copy|count) |^name 'copy'`, ""},
	{"row[0] or row.name", `row["name"], since each row is a dict`, `^key -?\d+ not in dict|^dict has no \.`, `(\]|\br|\brow)(\[-?\d|\.\w+\b([^(]|$))`},
	{"str.lower or dict.fromkeys", `lambda s: s.lower() or {k: 0 for k in keys}`, `^builtin_function_or_method has no \.`, ""},
	{"zfill, ljust, rjust or center", `format(n, "05d") or format(text, "<10")`, `^string has no \.(zfill|ljust|rjust|center) `, ""},
	{"parameters for query()", `the values into the text with %, with each ' in them doubled`, `^query: (got \d+ arguments, want 1|unexpected keyword)`, ""},
	{"random", `a formula such as i * 7919 % 100, or the database's own random function`, `^name '(random|randint|uuid)'`, ""},
	{"datetime, time or re", `string methods, or the database's own functions`, `^name '(datetime|timedelta|time|re)'`, ""},
	{"collections, itertools, functools, statistics, numpy or pandas", `loops over lists and dicts, as in counts[k] = counts.get(k, 0) + 1`, `^name '(collections|Counter|defaultdict|itertools|functools|reduce|statistics|numpy|np|pandas|pd)'`, ""},
}

func findLack(message, line string) *lack {
	for i, l := range lacks {
		if regexp.MustCompile(l.message).MatchString(message) && regexp.MustCompile(l.line).MatchString(line) {
			return &lacks[i]
		}
	}
	return nil
}

func (l lack) hint() string { return fmt.Sprintf("In place of %s, write %s.", l.what, l.instead) }

// Guide tells a model what code may not hold, and what to write for the Python that Starlark lacks.
func Guide() string {
	var guide strings.Builder
	fmt.Fprintf(&guide, "These names are not allowed, nor is any that starts with two underscores: %s.\n", strings.Join(slices.Sorted(maps.Keys(refusedNames)), ", "))
	guide.WriteString("%s and {} write a float of a million or more with an exponent, unless you pass it through str() or format() first.\n")
	guide.WriteString("What Starlark lacks, and what to write instead:")
	for _, l := range lacks {
		fmt.Fprintf(&guide, "\n- %s: %s", l.what, l.instead)
	}
	return guide.String()
}
