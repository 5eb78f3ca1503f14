package interpreter

import (
	"strings"
	"testing"

	"go.starlark.net/syntax"
	"pgregory.net/rapid"
)

func TestNamesAreRefusedOnlyInCode(t *testing.T) {
	for code, rule := range map[string]string{
		"if False:\n  open('a')":     "python.open",
		"def f():\r  return x.type":  "python.type",
		"x = '\\\\' #\nprint(eval)":  "python.eval",
		"x = 1\n().__class__":        "python.dunder",
		"f(\n__a=1)":                 "python.dunder",
		"f(1,\ntype == 1)":           "python.type",
		"f(1)\na, type = 1, 2":       "python.type",
		"x = '''\n'''; import os":    "python.import",
		"class A: pass\nf'{1}'; dir": "python.dir",

		"dict(type=1, open = 2)":              "",
		"x = {'type': \"open\"} # import os":  "",
		"'''\n'import' os'''; r'\\' open'":    "",
		"types = opened = my__name = _help_ ": "",
	} {
		got := Check(code)
		if rule == "" && got != nil || rule != "" && (got == nil || got.Rule != rule || got.Line != 2) {
			t.Errorf("%q: got %+v, want %q", code, got, rule)
		}
	}
}

func TestAnImportSaysWhatThereIs(t *testing.T) {
	for code, hint := range map[string]string{
		"import math": "math is there already", "from json import dumps": "json is there already", "import random": "i * 7919", "import os": importHint,
	} {
		if got := Check(code); got == nil || !strings.Contains(got.Hint, hint) {
			t.Errorf("%s: got %+v, want the hint %q", code, got, hint)
		}
	}
}

func TestRefusedNamesDoNotExistEither(t *testing.T) {
	for name := range refusedNames {
		if _, failed := New(new(printer)).Run("x = "+name, resultLimit); failed == nil {
			t.Errorf("%s exists", name)
		}
	}
}

// agreesWithParser holds Check against Starlark's own reading of the code.
func agreesWithParser(t rapid.TB, code string) {
	refusal := Check(code)
	code = normalized(code)
	file, err := new(syntax.FileOptions).Parse("code", code, 0)
	if err != nil {
		New(new(printer)).explain(err, "code", code)
		return
	}
	// harmless counts names that stand before the = of an argument or a parameter.
	var forbidden, harmless int
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.LoadStmt:
			forbidden++
		case *syntax.BinaryExpr:
			if name, ok := n.X.(*syntax.Ident); ok && n.Op == syntax.EQ && refusedNames[name.Name] != "" {
				harmless++
			}
		case *syntax.Ident:
			if refuse(n.Name, false) != nil {
				forbidden++
			}
		}
		return true
	})
	// Starlark stops reading at a NUL.
	if forbidden > harmless && refusal == nil || forbidden == 0 && refusal != nil && !strings.Contains(code, "\x00") {
		t.Fatalf("%q has %d forbidden names, of which %d are harmless, but got %+v", code, forbidden, harmless, refusal)
	}
}

func TestCheckAgreesWithTheParser(t *testing.T) {
	noise := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"open", "__a", "#", "'", `"`, `\`, "\n", "\r", " ", "é"}), 0, 4), func(parts []string) string { return strings.Join(parts, "") })
	shapes := []string{"x = '@'", `x = r"@"`, "x = '''@'''", "x = 1 #@", "f(a, type='@')", "x = [@]", "x.y@"}
	line := rapid.Custom(func(t *rapid.T) string {
		return strings.Replace(rapid.SampledFrom(shapes).Draw(t, "shape"), "@", noise.Draw(t, "noise"), 1)
	})
	rapid.Check(t, func(t *rapid.T) {
		for _, lines := range rapid.SliceOfN(rapid.SliceOfN(line, 1, 3), 20, 20).Draw(t, "programs") {
			agreesWithParser(t, strings.Join(lines, "\n"))
		}
	})
}

func FuzzCheck(f *testing.F) {
	for _, code := range []string{"open('a')", "f(type=1) # eval", "x = '''a\\''' ''' + r'\\'dir'", "load('a', 'b')", "x = 1if y.__z else 0x1f", "f(lambda a, dir=1: 2)"} {
		f.Add(code)
	}
	f.Fuzz(func(t *testing.T, code string) { agreesWithParser(t, code) })
}
