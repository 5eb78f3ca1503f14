// Package sqlite judges SQLite statements by their tokens.
package sqlite

import "github.com/sqlgate/sqlgate/validator"

const (
	ruleAttach        = "sqlite.attach"
	ruleScript        = "sqlite.script"
	ruleLoadExtension = "sqlite.load_extension"
	rulePragma        = "sqlite.pragma"
	ruleDotCommand    = "sqlite.dot_command"
)

// Table returns SQLite's rules.
func Table() validator.Table {
	return validator.Table{Engine: "sqlite", Rules: []validator.Rule{
		{
			ID: ruleAttach, Category: validator.FileRead,
			Covers: "ATTACH DATABASE, ATTACH, VACUUM INTO",
			Hint:   "Your sandbox is one database in memory, with no files. Create your tables in it.",
		},
		{
			ID: ruleScript, Category: validator.Unsupported, Level: validator.Taught,
			Covers:  "more than one statement in a request",
			Message: "You can only execute one statement at a time.",
			Hint:    "Send each statement in a request of its own.",
		},
		{
			ID: ruleLoadExtension, Category: validator.Extension,
			Covers: "load_extension()",
			Hint:   "JSON, FTS5, R*Tree and the math functions are built in.",
		},
		{
			ID: rulePragma, Category: validator.ServerConfig,
			Covers: "PRAGMA hard_heap_limit, soft_heap_limit, temp_store_directory, case_sensitive_like and unknown pragmas; " +
				"setting default_cache_size, max_page_count, mmap_size, page_size, schema_version, temp_store, threads, trusted_schema or writable_schema",
			Hint: "That pragma is unknown, or it reaches past your database or its limits. Those such as table_info and foreign_keys work.",
		},
		{
			ID: ruleDotCommand, Category: validator.Unsupported,
			Covers: ".tables, .schema and the other commands of the sqlite3 shell, when sent as a query",
			Hint:   "Dot commands belong to the sqlite3 shell. To see your tables, run SELECT name, sql FROM sqlite_master.",
		},
	}}
}
