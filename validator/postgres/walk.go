package postgres

import (
	"slices"
	"strings"
	"unicode"

	"github.com/sqlgate/sqlgate/validator"
)

// A hit is a rule that a text meets, and what in the text met it.
type hit struct{ rule, subject string }

// A partHit is a hit on the part of its rule that profiles lift at some level. At Fixed it is on the whole rule.
type partHit struct {
	hit
	level validator.Level
}

// A reading is all that a verdict needs from a text. It holds for every profile.
type reading struct {
	hits  []partHit // at most one per rule and level, in the text's order
	grows bool
	// writes names what can change something, or is "" if the text only reads.
	writes string
	// statements counts those at the top of the text, and database is the last CREATE or DROP DATABASE among them.
	statements int
	database   *DatabaseChange
	// settingParameters and executes are as in a Statement.
	settingParameters uint64
	executes          []string
	// defers is set if the text has more than plain queries and changes of rows.
	defers bool
	// particular is set if other numbers in the text could read differently, which keeps it out of the cache.
	particular bool
}

func (r *reading) has(rule string, level validator.Level) bool {
	return slices.ContainsFunc(r.hits, func(h partHit) bool { return h.rule == rule && h.level == level })
}

func (r *reading) hit(rule, subject string) { r.hitPart(rule, subject, validator.Fixed) }

func (r *reading) hitPart(rule, subject string, level validator.Level) {
	if rule != "" && !r.has(rule, level) {
		r.hits = append(r.hits, partHit{hit{rule, subject}, level})
	}
}

// A walker makes one pass over a syntax tree. It acts on keys wherever they
// occur, not on paths, so no clause of any statement can hide a name from it. To
// stay linear, it does not look ahead across a value that can hold its own kind.
type walker struct {
	*reading
	at       cursor
	tools    toolShapes
	rewrites int    // calls of ts_rewrite
	schema   string // of the relation whose name comes next

	// In definitions such as CREATE OPERATOR, any name or string may be a function's.
	namesFunctions bool
	// COPY t TO only reads its relation.
	copiesOut bool
	// x.f calls f(x) if x is a function in FROM. Otherwise it is a column.
	hasRangeFunction bool
	attributes       reading
}

func (r *reading) walk(sql string, tree node) {
	w := walker{reading: r, at: cursor{tree, make([]string, 0, 16)}, tools: toolShapes{sql: sql, tree: tree}}
	for key, value, ok := w.at.next(); ok; key, value, ok = w.at.next() {
		w.member(key, value)
	}
	if w.hasRangeFunction {
		r.grows = r.grows || w.attributes.grows
		r.write(w.attributes.writes)
		for _, h := range w.attributes.hits {
			r.hitPart(h.rule, h.subject, h.level)
		}
	}
}

func (w *walker) member(key string, value node) {
	switch key {
	case "stmt":
		w.namesFunctions, w.copiesOut = false, false
		w.statements++
	case "funcname":
		w.call(value)
	case "objname":
		w.function(value.lastName())
	case "sval":
		if w.namesFunctions {
			w.definitionText(value.text())
		}
	case "fields":
		if value.first().next() != "" {
			w.attributes.function(value.lastName())
		}
	case "String":
		if w.at.above(1) == "indirection" && w.at.above(2) == "A_Indirection" { // (x).f calls f(x)
			w.function(value.field("sval").text())
		}
	case "defname":
		w.option(value)
	case "RangeFunction":
		w.hasRangeFunction = true
	case "schemaname":
		if value.sibling("relname") != "" {
			w.schema = value.text()
		}
	case "relname":
		w.relation(w.schema, value)
		w.schema = ""
	case "relation", "table":
		if !w.copiesOut {
			w.target(value)
		}
	case "intoClause":
		w.grows = true
		w.write("SELECT INTO")
	case "lockingClause":
		w.write("a lock on rows")
	case "AlterTableCmd":
		w.grows = w.grows || !strings.HasPrefix(value.field("subtype").text(), "AT_Drop")
	case "extname", "fdwname":
		w.hit(functionRule(value.text()), value.text())
	case "renameType", "objectType", "objtype":
		shared := sharedObjects[value.text()]
		w.hit(shared.rule, shared.subject)
	default:
		if strings.HasSuffix(key, "Stmt") && key != "selectStmt" {
			w.statement(key, value)
		}
	}
}

// function notes a use of a function whose arguments cannot be seen.
func (r *reading) function(name string) {
	if rule := functionRule(name); rule != "" {
		r.hitPart(rule, name+"()", partLevel(name))
	}
	r.grows = r.grows || functionGrows(name)
	if functionWrites(name) {
		r.write(name + "()")
	}
}

// hasBackslash reports whether a string of the tree holds one. With
// standard_conforming_strings off, such a string can spell any name.
func hasBackslash(text string) bool { return strings.Contains(text, `\\`) }

func (w *walker) definitionText(text string) {
	if text == elided {
		w.hit("sql_from_string", "a long string that may name a function")
	}
	if hasBackslash(text) {
		w.hit("ambiguous_string", "a backslash in a string that may name a function")
	}
	w.function(text)
}

func (w *walker) call(funcname node) {
	name := funcname.lastName()
	if name == "current_setting" && w.readsSetting(funcname) {
		return
	}
	if rule := functionRule(name); rule != "" && (w.has(rule, partLevel(name)) || w.harmlessCall(name, funcname)) {
		return
	}
	w.function(name)
}

// maxRewrites bounds the calls whose arguments are counted, which takes a look ahead.
const maxRewrites = 8

func (w *walker) harmlessCall(name string, funcname node) bool {
	first := funcname.sibling("args").first()
	switch name {
	case "ts_rewrite": // only the form with two arguments runs a query
		w.rewrites++
		return w.rewrites <= maxRewrites && first.next().next() != ""
	case "set_config":
		if setting, ok := first.constant(); ok && setting != elided && !hasBackslash(setting) {
			value, _ := first.next().constant()
			w.setting(setting, value)
			if strings.EqualFold(setting, "transaction_read_only") { // A NULL resets it, which older servers allow in mid-statement.
				w.write("set_config()")
			}
			return true
		}
	}
	return w.sentByTool(funcname)
}

func (w *walker) relation(schema string, relname node) {
	name := relname.text()
	if rule := relationRule(schema, name); rule != "" && !w.has(rule, partLevel(name)) && !w.sentByTool(relname) {
		w.hitPart(rule, name, partLevel(name))
	}
}

func (w *walker) sentByTool(name node) bool {
	w.particular = true
	return w.tools.cover(name)
}

// target checks a relation that a statement changes or locks.
func (w *walker) target(rangeVar node) {
	schema, name := rangeVar.field("schemaname").text(), rangeVar.field("relname").text()
	if isCatalog(schema, name) {
		w.hit(relationRule(schema, name), name)
		w.hit("catalog_write", name)
	}
}

func (w *walker) statement(nodeType string, stmt node) {
	w.grows = w.grows || !storesNothing(nodeType)
	if !onlyReads(nodeType, stmt) {
		w.write("a statement that can change data")
	}
	switch nodeType {
	case "SelectStmt", "InsertStmt", "UpdateStmt", "DeleteStmt", "MergeStmt":
		return
	case "TransactionStmt":
		if strings.Contains(stmt.field("kind").text(), "PREPARE") {
			w.hit("prepared_transaction", "two-phase commit")
		}
		return
	}
	w.particular, w.defers = true, true
	w.hit(statementRule(nodeType))
	w.utility(nodeType, stmt)
}

// utility applies the rules that depend on a statement's fields.
func (w *walker) utility(nodeType string, stmt node) {
	switch nodeType {
	case "CopyStmt":
		w.copy(stmt)
	case "CreatedbStmt":
		w.createDatabase(stmt)
	case "DropdbStmt":
		w.dropDatabase(stmt)
	case "CreateExtensionStmt":
		w.createExtension(stmt)
	case "ExecuteStmt":
		name := stmt.field("name").text()
		if strings.ContainsFunc(name, func(r rune) bool { return r == '\\' || r > unicode.MaxASCII }) {
			name = ""
		}
		w.executes = append(w.executes, name)
	case "CreateFunctionStmt":
		if stmt[1:].text() == "is_procedure" { // the first field, if it is set
			w.hit("create_procedure", "CREATE PROCEDURE")
		} else {
			w.hit("create_function", "CREATE FUNCTION")
		}
	case "GrantStmt", "GrantRoleStmt":
		w.grant(stmt)
	case "AlterDefaultPrivilegesStmt":
		w.grant(stmt.field("action"))
	case "CreateCastStmt":
		if stmt.field("context").text() == "COERCION_IMPLICIT" { // it would let t.f call f(text) on any table t
			w.hit("implicit_cast", "CREATE CAST ... AS IMPLICIT")
		}
	case "VariableSetStmt":
		w.set(stmt)
	case "VariableShowStmt":
		if name := strings.ToLower(stmt.field("name").text()); name == "all" {
			w.hitPart("current_setting", "SHOW ALL", validator.Tooling)
		} else if isInternalSetting(name) {
			w.hit("current_setting", "SHOW "+name)
		}
	case "LockStmt", "TruncateStmt":
		for r := stmt.field("relations").first(); r != ""; r = r.next() {
			w.target(r.as("RangeVar"))
		}
	case "DefineStmt", "CreateRangeStmt", "AlterOperatorStmt", "AlterTypeStmt", "CreateConversionStmt":
		w.namesFunctions = true
	}
}

func (w *walker) copy(stmt node) {
	in, program, file := stmt.field("is_from") != "", stmt.field("is_program") != "", stmt.field("filename") != ""
	w.grows = w.grows || in
	w.copiesOut = !in && stmt.field("query") == ""
	switch {
	case program && in:
		w.hit("copy_from_program", "COPY ... FROM PROGRAM")
	case program:
		w.hit("copy_to_program", "COPY ... TO PROGRAM")
	case file && in:
		w.hit("copy_from_file", "COPY from a server file")
	case file:
		w.hit("copy_to_file", "COPY to a server file")
	}
}

func (w *walker) grant(stmt node) {
	if stmt.field("is_grant") != "" {
		w.hit("grant", "GRANT")
	} else {
		w.hit("revoke", "REVOKE")
	}
}

func (w *walker) option(defname node) {
	if owner := w.at.above(3); defname.text() == "language" && (owner == "CreateFunctionStmt" || owner == "DoStmt") {
		if name := defname.sibling("arg").name(); name != "sql" && name != "plpgsql" {
			w.hit("native_code", "LANGUAGE "+name)
		}
	}
}

func (w *walker) set(stmt node) {
	if stmt.field("kind").text() != "VAR_SET_VALUE" {
		return // RESET and DEFAULT go back to what the session started with
	}
	var value string
	if arg := stmt.field("args").first(); arg.next() == "" {
		value, _ = arg.constant()
	}
	w.setting(stmt.field("name").text(), value)
}

func (w *walker) setting(name, value string) {
	w.particular = true
	w.hit(settingRule(name, value), "SET "+name)
}
