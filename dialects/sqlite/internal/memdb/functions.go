package memdb

import (
	"fmt"
	_ "unsafe" // for go:linkname

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

// Nothing stops SQLite inside one call of a function, and some take time
// proportional to the product of their arguments' lengths. So each call is
// priced before it starts. The public way to replace a function would lose the
// original, and with it LIKE's use of indexes, so the guards go into SQLite's own table.
// That table and hooks.go's pageCaches are not exported, so run this package's tests after upgrading
// modernc.org/sqlite.
//
//go:linkname builtins modernc.org/sqlite/lib._sqlite3BuiltinFunctions
var builtins sqlite3.TFuncDefHash

// maxSteps is the most that one call may cost, in byte comparisons.
const maxSteps = 1 << 28

type scalarFunc = func(tls *libc.TLS, call uintptr, argc int32, argv uintptr)

// guardBuiltins wraps every built-in scalar function and returns the wrappers.
func guardBuiltins() (guards []scalarFunc) {
	for _, bucket := range builtins.Fa {
		for named := bucket; named != 0; named = at[sqlite3.TFuncDef](named).Fu.FpHash {
			for overload := named; overload != 0; overload = at[sqlite3.TFuncDef](overload).FpNext {
				if def := at[sqlite3.TFuncDef](overload); def.FxSFunc != 0 && def.FxFinalize == 0 {
					g := guard(libc.GoString(def.FzName), callable[scalarFunc](def.FxSFunc))
					def.FxSFunc, guards = callback(g), append(guards, g)
				}
			}
		}
	}
	return guards
}

func guard(name string, original scalarFunc) scalarFunc {
	cost := costOf(name)
	return func(tls *libc.TLS, call uintptr, argc int32, argv uintptr) {
		switch db := owner(tls); {
		case db != nil && db.checkpoint():
			sqlite3.Xsqlite3_result_error_code(tls, call, sqlite3.SQLITE_INTERRUPT)
		case db != nil && cost(arguments{tls, argc, argv}) > maxSteps:
			db.cause = &Error{Kind: TooSlow, Message: fmt.Sprintf("the arguments of %s() are too long for one call", name)}
			sqlite3.Xsqlite3_result_error_code(tls, call, sqlite3.SQLITE_ERROR)
		default:
			original(tls, call, argc, argv)
		}
	}
}

func costOf(name string) func(arguments) int64 {
	switch name {
	case "instr", "replace", "like", "glob", "trim", "ltrim", "rtrim", "unhex":
		return func(a arguments) int64 { return a.length(0) * a.length(1) }
	case "json_patch", "jsonb_patch":
		// Each key of the patch is looked for among the target's and those added before it.
		return func(a arguments) int64 { return (a.length(0) + a.length(1)) * a.length(1) }
	}
	// The rest read their longest argument at most once for each of the others.
	return func(a arguments) (steps int64) {
		const few = 8
		for i := int32(0); a.count > few && i < a.count; i++ {
			steps = max(steps, a.length(i)*int64(a.count))
		}
		return steps
	}
}

type arguments struct {
	tls    *libc.TLS
	count  int32
	values uintptr
}

// length is in bytes. It leaves numbers alone, as measuring one would turn it into text.
func (a arguments) length(i int32) int64 {
	const longestNumber = 32
	if i >= a.count {
		return 0
	}
	value := *at[uintptr](a.values + uintptr(i)*pointerSize)
	if kind := sqlite3.Xsqlite3_value_type(a.tls, value); kind != sqlite3.SQLITE_TEXT && kind != sqlite3.SQLITE_BLOB {
		return longestNumber
	}
	return int64(sqlite3.Xsqlite3_value_bytes(a.tls, value))
}
