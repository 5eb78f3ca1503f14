// Package sqlite serves SQLite sandboxes from inside the gate. There is no
// server and no listener: a request lays the sandbox's changed pages over those
// of its dataset, runs, and saves the changed pages again before it is answered.
//
// docs/engines/sqlite.md has what most users need. What follows are the finer points, and the reasons for them.
//
// # Requests and sessions
//
// A request without a session is like a new connection: an open transaction is rolled back with a notice, and
// temporary tables and most pragmas end with it. The sandbox keeps such a request's PRAGMA foreign_keys, PRAGMA
// recursive_triggers and last_insert_rowid(), unless a session is writing just then. As in stock SQLite, foreign keys
// are off until a learner turns them on.
//
// Sessions behave as connections to a file in WAL mode do. Readers never wait, and a transaction keeps seeing what it
// first read. There is one writer at a time, and the next waits for up to statement_timeout. A transaction that has
// already read does not wait, but gets "database is locked"; BEGIN IMMEDIATE avoids that.
//
// # Bounds
//
// These bound the work inside the gate. Each is followed by the rule that its error names:
//
//   - Memory for a sandbox's changed pages, cache, journal and running statement (max_sqlite_memory).
//   - Changed pages: max_storage, or 3/8 of the memory if that is less, which leaves room to sort or delete them all
//     (max_storage or max_sqlite_memory).
//   - Temporary files, for the sorts and temporary tables of a dataset that is larger than 1/8 of the memory: three
//     times the dataset, plus the memory (max_sqlite_memory).
//   - One row: a quarter of the memory (max_sqlite_memory).
//   - One request, whether a statement or a script (statement_timeout).
//   - One call of instr, replace, LIKE, GLOB, the trims, unhex or json_patch: the product of its arguments' lengths.
//     With over 8 arguments, any function: their number times the longest. The bound is 2^28 (sqlite_function_cost).
//   - Requests that compute at once: two short ones for each CPU, at least 4, and long ones on all CPUs but one, in
//     slices of 20 ms (sqlite_workers).
//   - Memory of all connections that wait, or that keep a transaction or temporary tables, plus an eighth of their
//     temporary files. Past it, the largest are ended (max_sqlite_held).
//
// The budget counts the bytes that SQLite asks for. The allocator rounds small blocks up to a power of two, so allow
// twice max_sqlite_memory for each running request, and its changed pages once more while they are saved. Open
// sandboxes are cached up to 32 MiB in all. On disk, allow for temporary files eight times max_sqlite_held, plus each
// running request's own bound.
//
// # Storage
//
// A page, usually 4 kB, counts while it differs from the dataset's. So new rows, tables and indexes count, and so does
// each page of the dataset in which a row is updated or deleted. A page that holds no data any more does not count, so
// DROP TABLE, and DELETE without a WHERE, give room back at once. Saves, snapshots, undo and copies store only the
// pages that count.
//
// The registry stores a dataset's pages once.
// A gate copies them on first use to a file in its data directory that has no name, and
// reads them through the system's cache. The pages of a dataset that was replaced or removed stay until no sandbox or
// snapshot stands on them. A gate's copy goes about two minutes after that.
//
// # Datasets
//
// Each kind of file loads in its own way:
//
//   - SQL script, or the output of .dump: Statement by statement, confined like a learner's. Pragmas that the policy
//     refuses are dropped, and the summary says so.
//   - SQLite database: As it is, after PRAGMA quick_check. It must be the first file. Checkpoint it first: a -wal file
//     is not read.
//   - CSV, TSV, JSON: A table for each file, or into the table of that name if a script made one. Booleans become 1
//     and 0. Decimals of more than 15 digits stay text.
//
// In a script, .read FILE and .import [--csv] [--skip 1] FILE TABLE work inside the dataset's folder. .import detects
// the delimiter and infers types, where the shell makes every column TEXT. Commands that only affect display, such as
// .mode, are dropped, and .quit ends its file. Any other is an error.
//
// A dataset loads on disk, in bounded memory, and may then take four times max_upload, which is 1 GB by default. One
// statement or transaction of a script can add any number of rows, but what it changes in earlier rows must fit the
// largest max_sqlite_memory of any profile.
//
// # Known limits
//
//   - Every write saves all the sandbox's changed pages, so its time grows with them. A statement that changes
//     nothing, such as an UPDATE that matches no row, saves nothing.
//   - VACUUM rewrites the whole database, dataset included, so it fails unless that fits the memory about three times.
//     The error says so, and nothing is changed. A sandbox never needs it to get storage back.
//   - A statement that changes too many of the dataset's pages ends its whole transaction, as a full disk does.
//   - PRAGMA journal_mode stays memory, and PRAGMA locking_mode stays normal.
//   - A statement is stopped in a loop, at a function call, at a large allocation, or at any allocation while it is
//     compiled. Work that reaches none of these, such as one long FTS5 operation, can run past its time. The request
//     is then answered two seconds after the limit and nothing is saved, but it keeps a CPU busy until SQLite returns.
//   - sqlgate check applies the policy and finds unclosed quotes and triggers. It does not check SQLite's grammar.
//   - Learners share the gate's CPUs, and SQLite's allocator and random number generator have one lock each. A heavy
//     query slows others without changing their results.
//   - .dump restores a virtual table by writing to sqlite_schema, which defensive mode forbids. Load the database file
//     instead.
//   - sqlite_dbpage and Geopoly's tables and overlap functions are removed.
//   - The function guards, and the setting that gives each connection its own page cache, are in variables that
//     modernc.org/sqlite does not export. Run the tests of dialects/sqlite/internal/memdb after upgrading that module.
package sqlite
