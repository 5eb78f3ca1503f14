// Package mariadb serves MariaDB sandboxes. Each is a user and a database of the same name.
//
// docs/engines/mariadb.md has what most users need. What follows are the finer points, and the reasons for them.
//
// # Logins and errors
//
// Logins use mysql_native_password, or caching_sha2_password if the client starts with that. A client that names no
// database lands in its own, and one that names another is told what to type. Compression is not offered, and clients
// that ask for it go on without.
//
// With tls_required, MariaDB's clients from 11.4 check the gate's certificate. They accept a self-signed one, because
// the login binds it to the password.
//
// A refusal is error 1227 (42000). In a packet of several statements, those before the refused one run. As after any
// MariaDB error, an open transaction stays open. Limits are errors 1969 (time), 1153 (size), 1114 (storage) and 1226
// (busy).
//
// These work in a narrower form than on a direct connection:
//
//   - KILL [QUERY] id, and Ctrl-C: Sent by itself, for one of the learner's own connections. The id is the client's or
//     CONNECTION_ID(), which differ.
//   - GET_LOCK and its kin: As a statement of its own on plain values, such as SELECT GET_LOCK('migrate', 10). The
//     gate rewrites the name into one of 4,096 that are private to the sandbox.
//   - PREPARE, EXECUTE IMMEDIATE: Of one quoted string, which is judged like any statement.
//   - sql_mode: Any but ORACLE and MSSQL, set by a plain SET.
//   - Client character set: utf8mb4, utf8mb3, latin1, ascii or binary. Columns can have any.
//   - LOAD DATA: With LOCAL, from the client's disk.
//   - Temporary tables: On InnoDB or MEMORY. ALTER TABLE and the default engine cannot name another; CREATE TABLE can.
//     CREATE TEMPORARY TABLE ... LIKE must come first in its packet, unprepared, in a sandbox with no table on another
//     engine.
//   - SHOW EVENTS [FROM db]: It gives no rows, since a sandbox cannot have events. With LIKE or WHERE the server
//     denies it.
//   - Changing user: To the same user, as pools do to reset a connection.
//
// # Settings
//
// Each way to read a setting needs a profile:
//
//   - SELECT @@name and SHOW SESSION VARIABLES LIKE 'name', for one harmless setting needs default.
//   - SHOW [SESSION] STATUS LIKE 'pattern' needs default.
//   - A query on information_schema.*_PRIVILEGES whose WHERE names the sandbox's own GRANTEE needs default.
//   - SELECT @@socket, which gives NULL needs default.
//   - SHOW [GLOBAL] VARIABLES LIKE 'name', for one harmless setting needs extended.
//   - Any SHOW VARIABLES or SHOW STATUS, with paths, addresses, host names and secrets empty needs app.
//   - @@datadir and its kin as a whole column of a plain SELECT, which gives NULL needs app.
//   - Any query on information_schema.*_PRIVILEGES needs app.
//
// No built-in profile allows SHOW GRANTS, SHOW ENGINE, or the variable and status tables of information_schema. Nor
// can a blanked value be read in an expression, a view, a stored program or PREPARE.
//
// Only the gate hides these values. MariaDB lets every account read its variables, so the account is no second wall
// here. The gate knows them by their names. In a listing it also blanks whatever looks like a path or an IPv4 address,
// or is the host's name. A plugin's secret under an unusual name can still be read with SELECT @@name.
//
// # Side databases
//
// CREATE DATABASE and DROP DATABASE must each be sent alone. They take IF [NOT] EXISTS, a character set and a
// collation, and nothing else. A side database counts toward max_storage and max_side_databases, and a reset or delete
// drops it.
//
// These cases give an error:
//
//   - Creating a database that exists, the sandbox's own included: 1007.
//   - Dropping a side database that does not exist: 1008.
//   - Logging in to it, or USE of it: 1049.
//   - Dropping the sandbox's own database, or a name that is not allowed: 1227, a refusal.
//   - A name that the server opens to every account, or that the admin has no right to: 1006; sqlgate doctor gives the
//     fix.
//
// An admin whose sandboxes make no side databases needs its grant only on the pattern sg%.
//
// # Snapshots and copies
//
// A snapshot, an undo or a copy has the sandbox's tables, indexes, AUTO_INCREMENT counters, sequences at their
// positions, views, routines, triggers in their order, the history of system-versioned tables, and the database's
// collation. Taking one ends the sandbox's connections. A temporary account, which can reach only the source and the
// copy, copies the tables.
//
// A snapshot names each of these things when it leaves it out:
//
//   - A side database: Always.
//   - A view: It names a table, column or function that does not exist, a side database, or a view that is left out.
//   - A trigger: It takes a column from OLD or NEW that its table has lost.
//   - A foreign key: It refers to a side database, or to an index that was dropped. The rows are kept.
//   - A column's default: Its sequence was dropped, or is in a side database. The rows are kept.
//   - A MERGE table: One of its tables was dropped, or is in a side database.
//   - A table's history: It is kept by transaction ids, the server is older than 10.11, or secure_timestamp is set.
//
// If the server rejects a view, routine or trigger for any other reason, the copy goes on without it, and only the
// gate's log says so. One example is a view WITH CHECK OPTION over another that was later changed so that it cannot be
// updated. A download keeps such a view, and loads once it is taken out.
//
// # Frozen sandboxes
//
// The gate lets through queries, SHOW, EXPLAIN, SET, transactions, table locks and prepared reads. It refuses
// everything else, which includes CALL, NEXTVAL and temporary tables. The account has only SELECT, SHOW VIEW, LOCK
// TABLES and EXECUTE, in side databases too. A stored function can be called, and fails if it writes.
//
// The right to see a trigger is also the right to drop it. So SHOW TRIGGERS and mariadb-dump find no triggers in a
// frozen sandbox, while its snapshots, copies and downloads have them.
//
// # Downloads
//
// A download is a UTF-8 SQL script with no definer and no database name in its definitions. The gate writes it itself,
// and needs no mariadb-dump.
//
// Load it into an empty database, or give it to sqlgate dataset add. A sandbox needs the extended profile to load
// routines and triggers, and no row can be larger than its max_statement. Binary values are in hex, and so count
// double.
//
// A download holds what a snapshot would, except for routines and triggers that name a side database, and the views
// that call those. Comments at the top name what is left out. Connections stay open. The rows of InnoDB tables are all
// from one moment, while other engines' are read table by table. A sequence that an open transaction is using resumes
// after its cached values.
//
// # Datasets
//
// SQL scripts, CSV, JSON and spreadsheets load under the template's own account. Every copy keeps keys, indexes,
// sequences, views, triggers and routines, with the sandbox's account as their definer. They run under the default
// profile too.
//
// A load treats these parts of a script specially:
//
//   - CREATE DATABASE, USE, db. before a name: They mean the sandbox's database. Its character set and collation are
//     kept.
//   - DELIMITER, exit, executable comments: Read as the mariadb client and the server read them.
//   - source, LOAD DATA [LOCAL] INFILE: They read files in the dataset's folder, and no others. LOAD DATA always runs
//     as LOCAL, so a bad row is a warning; the summary gives each file's first.
//   - SET NAMES: Followed, unless the file is valid UTF-8 or its encoding is given. In the output of mysqldump, any
//     statement that is valid UTF-8 is read as that.
//   - Definers, grants, users, roles, events, FLUSH, global settings: Dropped, and counted in the summary.
//   - MySQL 8's collations: Each becomes the nearest that also does not pad, with a note. utf8mb4_0900_ai_ci becomes
//     utf8mb4_uca1400_nopad_ai_ci, and likewise for as_ci, as_cs and the languages that MariaDB has rules for.
//     utf8mb4_0900_bin becomes utf8mb4_nopad_bin. Before MariaDB 10.10, ai_ci becomes utf8mb4_unicode_520_nopad_ci and
//     the others utf8mb4_nopad_bin.
//   - sql_mode ORACLE or MSSQL, XA, DATA DIRECTORY, reversed comments (/*!!), engines such as CSV or CONNECT, client
//     commands such as system: The load fails, naming the line.
//
// Binary columns load from the output of mariadb-dump and mysqldump, unless --encoding is given. Any other script is
// text, so write them in hex. A script's databases all become the one. Each file starts in the server's default
// sql_mode. A CSV or JSON file fills the table of its name, in any case, if an earlier script made one.
//
// # Known limits
//
//   - Temporary tables do not count toward storage. The server does not say whose they are. InnoDB's share a capped
//     file: one learner can fill it, and then everyone's temporary tables fail until that learner disconnects.
//     MEMORY's count toward the connection's memory. Other engines have no bound, so the rule mariadb.temporary_engine
//     keeps temporary tables off them. Its look-up for LIKE can be raced on purpose from a second connection; a quota
//     on tmpdir holds regardless.
//   - A write inside a function or a DELETE trigger is not seen by the validator. Short statements that write in this
//     way go on past max_storage.
//   - InnoDB keeps the space of deleted rows. A full sandbox gets room back from DROP, TRUNCATE or OPTIMIZE TABLE.
//   - On a server on another machine, a MyISAM or Aria write is measured only after its statement ends, and each
//     measurement reads the list of all the server's InnoDB tables. On a local one, the gate measures the sandbox's
//     own files.
//   - The time limit is for a whole packet of statements. A block whose handler swallows the cancel loses its
//     connection. DO is stopped but, as on the server, reports success.
//   - Status and information_schema show some figures for the whole server, but no neighbour's names, statements or
//     data.
//   - MariaDB 13's reversed comments (/*!!130000 ... */) are refused, because older servers read them as code.
//   - A grant on a shadow database has one wildcard. Escapes count toward a name's 64 characters, so the first _ of
//     Prisma's name stays unescaped. It matches no other sandbox's database, but only the validator stops a learner
//     from creating the near-identical names that it does match.
//   - After a SET of sql_mode or the character set the gate asks the server for the outcome, which resets ROW_COUNT()
//     and FOUND_ROWS().
//   - A dataset's routines are trusted. One that runs its argument as SQL lets a learner past the validator, though
//     not past the account.
//   - In a routine's body every word is judged as if it began a statement, so a column called xa or shutdown may need
//     backquotes.
//   - An emoji in the default of a NOT NULL CHAR or VARCHAR column becomes ? in a copy or a download if the table is
//     empty. The server has no way to show it then.
//   - The private server has no time zone tables, like a stock one. Use offsets such as +01:00.
//   - In grading, two tied rows that differ only in case or accents must come in the solution's order.
//   - sqlgate check applies the policy and finds unclosed quotes. It does not check MariaDB's grammar.
//   - With several gates, KILL of an id that no gate has reports success.
package mariadb
