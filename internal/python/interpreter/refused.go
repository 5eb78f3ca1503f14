package interpreter

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Refusal is for a name that code may not hold.
type Refusal struct {
	Rule, Message, Hint string
	Line                int
	// Excerpt is the code from that line on.
	Excerpt string
}

const (
	importHint = "There are no modules to import. math, json and query() are there already."
	runHint    = "Write the code itself. json.loads(text) reads data."
	lookHint   = "Use a dict, and row[\"name\"] or row.keys()."
	renameHint = " If it is your own variable, give it another name."

	dunderRule = "python.dunder"
	dunderHint = "Use plain functions, lists and dicts. The code runs from its top, and needs no test of __name__."
)

// refusedNames each have the rule python.NAME. None of them exists in an Interpreter, so refusing them only explains.
var refusedNames = map[string]string{
	"breakpoint": "Use print().",
	"compile":    runHint,
	"dir":        lookHint + renameHint,
	"eval":       runHint,
	"exec":       runHint,
	"getattr":    lookHint,
	"help":       "The tool's description says what there is." + renameHint,
	"import":     importHint,
	"input":      "Put the value in the code." + renameHint,
	"load":       importHint + " json.loads(text) reads JSON." + renameHint,
	"open":       "There are no files. query(text) reads the database." + renameHint,
	"type":       "Use isinstance(x, int)." + renameHint,
	"vars":       lookHint + renameHint,
}

// Refusals returns an example of each rule's, for the policy reference.
func Refusals() []*Refusal {
	var refusals []*Refusal
	for _, name := range append(slices.Sorted(maps.Keys(refusedNames)), "__builtins__") {
		refusals = append(refusals, refuse(name, false))
	}
	return refusals
}

// Check returns the refusal of the first forbidden name outside the code's strings and comments, or nil.
// It takes linear time, and does not need the code to parse.
func Check(code string) *Refusal {
	code = normalized(code)
	var brackets []byte
	// A name is judged once the token after it is known. module is what follows the latest "from".
	var before, name token
	var module string
	for next := range tokens(code + "\n;") {
		keywordArgument := next.text == "=" && (before.text == "(" || before.text == ",") && len(brackets) > 0 && brackets[len(brackets)-1] == '('
		if r := refuse(name.text, keywordArgument); r != nil {
			if name.text == "import" {
				r.Hint = hintForImport(fmt.Sprintf("%.60s", cmp.Or(module, next.text)))
			}
			r.Line, r.Excerpt = name.line, fromLine(code, name.line)
			return r
		}
		switch name.text {
		case "from":
			module = next.text
		case "(", "[", "{":
			brackets = append(brackets, name.text[0])
		case ")", "]", "}":
			brackets = brackets[:max(0, len(brackets)-1)]
		}
		before, name = name, next
	}
	return nil
}

func refuse(name string, keywordArgument bool) *Refusal {
	if strings.HasPrefix(name, "__") {
		return &Refusal{Rule: dunderRule, Message: fmt.Sprintf("%.60s is not allowed, nor is any name that starts with two underscores.", name), Hint: dunderHint}
	}
	hint, refused := refusedNames[name]
	// import and load are reserved words, and so cannot name an argument.
	if !refused || keywordArgument && name != "import" && name != "load" {
		return nil
	}
	return &Refusal{Rule: "python." + name, Message: name + " is not allowed.", Hint: hint}
}

func hintForImport(module string) string {
	if slices.Contains([]string{"math", "json"}, module) {
		return fmt.Sprintf("%s is there already. Leave this line out, and write %[1]s.NAME.", module)
	}
	if lack := findLack(undefined(module), ""); lack != nil {
		return importHint + " " + lack.hint()
	}
	return importHint
}

// fromLine returns the code from the start of a line, which counts from 1.
func fromLine(code string, line int) string {
	for range line - 1 {
		_, code, _ = strings.Cut(code, "\n")
	}
	return code
}
