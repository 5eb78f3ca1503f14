// Package dataset reads the files that an instructor brings. It needs no server, it
// streams what it reads, and it opens no file outside the dataset's folder.
//
// Every load takes the same four steps.
//
//  1. Open. The files travel and are stored as one tar archive (pack.go, unpack.go).
//     Archives and compressed files among them give way to what they hold (containers.go),
//     under the same path rules (folder.go) and one size limit (budget.go).
//  2. Recognize. Each file gets a Format (format.go) and a place in the order (list.go).
//     What is passed over must not look like data (leftover.go).
//  3. Read. Each format has a reader: Source.Script for scripts, Source.Tables and
//     Source.Collections for CSV, JSON and spreadsheets, Source.Restore for the archives of
//     pg_dump (pgdump.go), and Source.Dumped for the files of mongodump (mongodump.go).
//  4. Load. A dialect sends what the readers give to its server, and Source.Finish
//     checks that nothing was lost.
//
// A stored dataset is read by the version of these steps that first read it; see Readers.
package dataset
