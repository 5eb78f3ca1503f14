// Package grade decides whether a learner's answer does what a solution does, by
// running both on copies of one or more datasets, and on variations of them.
//
// docs/grading.md says what is compared. What follows are the finer points, and the limits.
//
// # Results
//
// Four-byte floats are compared to five digits. A timestamp at midnight equals its date, and JSON counts by its value.
// The values of a string_agg, an array_agg or an $addToSet may come in any order unless the solution sorts them.
//
// To find ties, the grader runs a query again with further sort keys. Only the outermost ORDER BY counts as sorting.
// Where the server takes no such query, as with json in a UNION ALL or a computed OFFSET, only the solution's own
// order is accepted.
//
// # Structure
//
// These parts count:
//
//   - Rows, documents and keys: Their values, and a key's time to live. Ids that a server makes count as equal, and so
//     do times that it takes from the clock, and new rows may be numbered in any order.
//   - Columns: Names, order, types with their lengths, NOT NULL, defaults, automatic numbering and generated values.
//     SQLite's types count by affinity. A primary key's columns are NOT NULL.
//   - CHECK constraints: Which rows they refuse. The server evaluates both sides at and beside their constants, so age
//     > 15 is age >= 16.
//   - Keys and indexes, MongoDB's too: Columns, kind, condition, options, and a foreign key's target and actions.
//   - Views: Column names, rows and order. definitions: true adds the columns' types.
//   - MongoDB's validators: Their rules, in any order and without their descriptions.
//   - Triggers: Their table and events.
//   - Routines, sequences and types: Their names and signatures.
//
// # Variations
//
// The same pair always gets the same variations. No variation starts with an empty table, and rows that refer to each
// other form no circle.
//
// A variation is passed over if the solution fails on it, or if a tie decides what the solution gives; on MariaDB that
// is not seen for a column that is neither grouped nor aggregated. Otherwise a difference makes the answer wrong. Its
// counterexample has tables, from which no row can be left out, and the expected and actual results.
//
// # Cost and limits
//
// A reading exercise needs no new copy. The gate keeps copies that can only be read, lends each to one grading at a
// time, and drops it after an idle minute or when a learner needs its place. It also keeps the solution's results, and
// runs the solution again before it fails an answer. An exercise that writes costs two copies, and each check that
// writes one more.
//
// Gradings wait for their turn for up to ten minutes, so a burst is answered and not refused. They do not count
// against statement_rate. A grading that loses its database server starts over. If the server is down, that is a 503
// and no verdict. If the server lets it in and the answer loses its connection again, the answer is taken to be the
// cause.
//
// The statements of a solution, an answer or a check may take three times statement_timeout in all. Only whole results
// are compared: up to 100,000 rows and 16 MiB, and 2,000 objects of data. A solution past that, or one that fails, is
// a 422. An answer past it is wrong, as is one that gives over four times the solution's bytes plus 2 MiB, unless
// duplicates are ignored.
package grade
