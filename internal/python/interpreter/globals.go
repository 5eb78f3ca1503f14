package interpreter

import (
	"errors"
	"fmt"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// globalsName is the name under which rewritten code finds its globals. No code can spell it.
const globalsName = "(globals)"

// globals are the variables of all runs of one Interpreter, and its built-ins.
//
// Starlark gives each program globals of its own, so a function from an earlier run would never see a later
// assignment. But it looks a predeclared name up in a map at each use, as Python does a global. So every name
// here is predeclared, and top-level assignments are rewritten to set a field of this value.
type globals struct {
	values starlark.StringDict
	// resultSet says whether this run has assigned to result.
	resultSet bool
}

func (*globals) String() string        { return globalsName }
func (*globals) Type() string          { return globalsName }
func (*globals) Freeze()               {}
func (*globals) Truth() starlark.Bool  { return true }
func (*globals) Hash() (uint32, error) { return 0, errors.ErrUnsupported }
func (*globals) AttrNames() []string   { return nil }

// Attr serves the read in x += 1.
func (g *globals) Attr(name string) (starlark.Value, error) {
	if value := g.values[name]; value != nil {
		return value, nil
	}
	return nil, errors.New(undefined(name))
}

func (g *globals) SetField(name string, value starlark.Value) error {
	g.values[name] = value
	g.resultSet = g.resultSet || name == resultName
	return nil
}

func undefined(name string) string { return fmt.Sprintf("name '%s' is not defined", name) }

// bindInGlobals rewrites top-level statements so that whatever they bind is a field of the globals.
func bindInGlobals(statements []syntax.Stmt) []syntax.Stmt {
	var rewritten []syntax.Stmt
	for _, statement := range statements {
		rewritten = append(rewritten, statement)
		switch s := statement.(type) {
		case *syntax.AssignStmt:
			s.LHS = globalTarget(s.LHS)
		case *syntax.ForStmt:
			s.Vars, s.Body = globalTarget(s.Vars), bindInGlobals(s.Body)
		case *syntax.WhileStmt:
			s.Body = bindInGlobals(s.Body)
		case *syntax.IfStmt:
			s.True, s.False = bindInGlobals(s.True), bindInGlobals(s.False)
		case *syntax.DefStmt:
			// A def can bind only a plain name. This one hides no other, and reads well in errors.
			target, name := globalTarget(s.Name), s.Name.Name+"()"
			s.Name = &syntax.Ident{NamePos: s.Def, Name: name}
			rewritten = append(rewritten, &syntax.AssignStmt{OpPos: s.Def, Op: syntax.EQ, LHS: target, RHS: &syntax.Ident{NamePos: s.Def, Name: name}})
		}
	}
	return rewritten
}

func globalTarget(target syntax.Expr) syntax.Expr {
	var parts []syntax.Expr
	switch t := target.(type) {
	case *syntax.Ident:
		return &syntax.DotExpr{X: &syntax.Ident{NamePos: t.NamePos, Name: globalsName}, Dot: t.NamePos, NamePos: t.NamePos, Name: t}
	case *syntax.ParenExpr:
		t.X = globalTarget(t.X)
	case *syntax.TupleExpr:
		parts = t.List
	case *syntax.ListExpr:
		parts = t.List
	}
	for i, part := range parts {
		parts[i] = globalTarget(part)
	}
	return target
}
