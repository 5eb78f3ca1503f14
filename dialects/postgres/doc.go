// Package postgres serves PostgreSQL: its wire protocol, its sandboxes and its datasets.
//
// docs/engines/postgres.md has what most users need. What follows are the finer points, and the reasons for them.
//
// # Logins and settings
//
// A sandbox is a role and a database with the same name. The gate's admin owns the database, and the role owns
// everything in it. A client that names no database, or postgres or template1, lands in its own. Login is
// SCRAM-SHA-256, without channel binding, over protocol 3.0 or 3.2. TLS starts on request or directly.
//
//   - Tools' own queries. \d, \dp, completion, pg_dump, pgAdmin, Prisma and Drizzle Kit read catalogs of roles and
//     settings. Under every profile the gate lets through the exact fragments that they send. It also lets a query of
//     up to 4 kB read pg_roles or pg_user for the learner's own row (rolname = current_user) or for an object's owner
//     (r.oid = c.relowner). Any other use needs app.
//   - Settings. SET, SHOW, set_config() and start-up parameters work for a session's own settings. Memory settings go
//     up to 64MB, and parallel workers up to 2. client_encoding is UTF8 or a single-byte encoding.
//   - current_setting() reads jit, max_identifier_length, max_index_keys and default_table_access_method under every
//     profile. extended can give it any name, as a constant or a bound value, except those of the server's paths,
//     addresses, logs and safety switches. A computed name, pg_settings and SHOW ALL need app.
//   - Advisory locks. A statement such as SELECT pg_advisory_lock(1) can take one, and a session can hold 16.
//
// A new sandbox sorts text in dictionary order.
// That is ICU's locale en. A server without ICU gives every sandbox its own order, and doctor says so.
//
// # Side databases
//
// CREATE DATABASE and DROP DATABASE are sent alone and outside a transaction. They take only these options:
//
//   - TEMPLATE: Another of the sandbox's databases, with nobody connected to it. template0 and template1 give an empty
//     one.
//   - ENCODING: UTF8.
//   - LOCALE, LC_COLLATE, ICU_LOCALE: An English one for dictionary order, or C or POSIX for the server's. Without
//     one, the order is that of the template, or else of the sandbox's own database.
//   - LC_CTYPE, LOCALE_PROVIDER, STRATEGY: Anything; they are ignored.
//   - IF EXISTS, WITH (FORCE): As in PostgreSQL.
//
// # Snapshots and copies
//
// A snapshot or a copy is a CREATE DATABASE ... TEMPLATE. It has everything but temporary tables and side databases.
// Row policies and default privileges that name the role of the source name that of the copy, and a schema with the
// name of the role is renamed. A name inside a string or the body of a routine stays as it is.
//
// An undo is the old database under another name, so it takes the same time at any size.
//
// # Frozen sandboxes
//
// Each wall keeps a frozen sandbox as it is:
//
//   - The validator: Allows queries, SET, SHOW, transactions, cursors, prepared statements, EXPLAIN, COPY TO, LISTEN,
//     NOTIFY and ACCESS SHARE locks. It refuses every other statement, also inside those, and SELECT INTO, FOR UPDATE,
//     nextval(), setval() and changes to large objects.
//   - The account: Can only read, in its side databases too, and cannot make temporary tables. Its objects belong to
//     the role NAME_frozen, which cannot log in.
//
// A learner's own routines can still be called, and fail if they write. Until the thaw, these things look different:
//
//   - SECURITY DEFINER routines run as their caller, and row security is off unless it is forced, as it was for the
//     owner.
//   - Write privileges that a routine gave to PUBLIC are withdrawn. The gate notes all these changes as grants to
//     pg_database_owner, which \dp shows. A thaw, a copy and a download undo them, but the learner's own pg_dump shows
//     them.
//   - information_schema hides constraints and view definitions from anyone who can only read. \d shows them.
//   - Transactions start read-only, so a client with target_session_attrs=read-write does not connect.
//
// A routine that was made before the freeze can still change the account's default privileges, which affect no
// existing object. Under a plain admin it can also add large objects, though not change those that exist.
//
// # Downloads
//
// A download is the plain SQL of pg_dump, in UTF-8, without owners, privileges, publications or side databases. Row
// policies name CURRENT_USER. Load it with psql 'DSN' -f FILE under a profile that allows what it holds, or with
// sqlgate dataset add.
//
//   - The gate needs a pg_dump as new as the server, and doctor says if there is none. It uses SQLGATE_PG_DUMP_BIN if
//     that is set. Otherwise it looks beside postgres, on the PATH and in /usr/lib/postgresql/*/bin.
//   - pg_dump logs in as the sandbox's account with the admin URL's TLS parameters, except sslpassword.
//   - If the sandbox sorts in the server's order, the file's first line says to add it with --sort server.
//   - Of a table with FORCE ROW LEVEL SECURITY, the file has the rows that the policies let the learner read, and says
//     so.
//   - If a routine has revoked the account's own right to read a table, the download fails until it is granted again.
//
// # Catalogs under app
//
// The account sees this much:
//
//   - pg_stat_activity, pg_stat_ssl, pg_stat_gssapi: Its own sessions, with no address or certificate name. The
//     encryption shown is that between the gate and the server.
//   - pg_stat_replication; pg_tablespace_location(): No rows; an empty string.
//   - pg_roles, pg_user, pg_database, pg_locks: Every row. Neighbours appear as opaque names and process numbers, with
//     no password or statement.
//   - pg_settings, SHOW ALL: What PostgreSQL shows to any role. On the private server and in Compose, that holds no
//     path or address.
//
// uuid_generate_v1() may put the MAC address of the server's machine into its result.
//
// # The admin
//
// A superuser as the admin needs no preparation. It makes the hardened templates sqlgate_template and
// sqlgate_template_dictionary. Their clones deny routines, pg_sleep, SQL run from strings and the list of sessions,
// and they bound advisory locks. Profiles give rights back through the groups sqlgate_routines, sqlgate_sleep and
// sqlgate_sessions.
//
// A database that stems from an outdated template gets the views of sessions when a superuser admin gives it the app
// profile. Under a plain admin it gets them by a reset, once its dataset has been added again.
//
// Without the templates, sandboxes are cloned from template0, and only the validator refuses what they would deny.
//
// The command doctor checks these things:
//
//   - REVOKE ALL ON DATABASE postgres, template1 FROM PUBLIC, and likewise any other database. Every role can connect
//     to them by default.
//   - The admin can grant the three groups. From PostgreSQL 16 that needs WITH ADMIN OPTION.
//   - No superuser owns a plain admin's databases. The admin could not copy, reset or drop them.
//   - temp_file_limit. It bounds sorts that spill to disk. A superuser admin sets 256MB on each role.
//   - max_prepared_transactions = 0. A prepared transaction outlives its session.
//   - max_connections. Each learner's connection takes one, and each gate's admin about 20.
//   - jit = off. A statement cannot be cancelled while it is being compiled.
//
// A learner who finds the server full is told that it is busy, with SQLSTATE 53300. The private server takes 2,200
// connections and keeps 20 of them for the admin. Keep 20 for each gate on your own: with
// superuser_reserved_connections, or for a plain admin on PostgreSQL 16 or later with reserved_connections and the
// role pg_use_reserved_connections.
//
// # Managed services and Windows
//
// None of these has been run. The tests imitate them on a local server. Each has its own admin:
//
//   - Amazon RDS: The master user, in rds_superuser.
//   - Google Cloud SQL: postgres, in cloudsqlsuperuser.
//   - Azure Database for PostgreSQL: The server admin, in azure_pg_admin.
//   - Neon: The project's role, in neon_superuser. It takes no hashed password, so the gate sends each account's in
//     plain text: use TLS. Neon advises fewer than 500 roles on a branch, and each sandbox is one.
//   - Supabase: postgres. Use the direct connection.
//   - PostgreSQL on Windows: A superuser, or a plain admin. It rejects client_connection_check_interval, so the gate
//     leaves that out. If a gate dies, the statements that it started run to their end.
//
// The managed services give no superuser, which has these effects:
//
//   - There is no hardened template, which doctor reports as unsafe with no fix. Sandboxes are still closed to each
//     other. Under default, the validator alone refuses routines and advisory locks.
//   - Under extended and app, a routine can take advisory locks without bound, sleep, and list all sessions.
//   - Under app, pg_stat_activity shows neighbours' roles, process numbers and application names, but not their
//     statements. The gate's address and the paths of tablespaces can be read too.
//   - Settings are changed among the service's parameters, where it offers them, and doctor says so in place of ALTER
//     SYSTEM.
//   - You cannot bound a statement's memory, and may be unable to close the service's own databases. The gate takes no
//     learner there.
//
// # Datasets
//
// SQL scripts, every form of pg_dump, CSV, JSON and spreadsheets load into a template, under the template's own role.
// Routines, triggers, other schemas, COPY blocks and trusted extensions are kept, and they work under every profile.
//
// A load treats these parts of a script specially:
//
//   - CREATE, DROP and ALTER DATABASE, \c: the load drops it; everything goes into the template.
//   - OWNER TO, AUTHORIZATION, GRANT, REVOKE, statements on roles: the load drops it, and counts it in the summary.
//   - SET of an unknown or superuser-only setting: the load skips it, with a note.
//   - SET client_encoding, \encoding, COPY ... ENCODING: the load follows it, unless the file is valid UTF-8 or its
//     encoding is given.
//   - DISABLE TRIGGER ALL: the load disables the table's own triggers, and checks its foreign keys at the end of the
//     load.
//   - \i, \ir, \copy ... FROM a file: the load reads the file, which must be inside the dataset's folder.
//   - \restrict, \echo, \timing, \pset, \set ON_ERROR_STOP: the load ignores it.
//   - any other meta-command, or a statement that fails: the load stops, naming the file and line, and the release of
//     PostgreSQL if it seems to need a later one.
//
// A COPY block's rows must start on the line after the statement and end with a line \., which may have spaces after
// it. A block that does not is an error in a load, over HTTP and in sqlgate check.
//
// A CSV or JSON file fills the table of its name. If an earlier script made that table, its name and its columns match
// in any case. Otherwise it is created, and headings keep their case, so Name has to be written "Name". A script's
// search_path does not carry over to learners.
//
// # Known limits
//
//   - psql variables. HTTP requests and dataset loads do not substitute :name, so it is a syntax error there. sqlgate
//     check does, but it does not judge what a meta-command such as \du or \copy would send.
//   - Size. A statement can nest about 1,000 operators or 500 brackets (max_nesting), and hold 100,000 tokens or 1 MiB
//     apart from long strings and lists of constants (max_tokens). Bound values can total 64 MiB.
//   - Backslashes. standard_conforming_strings can be turned off, as old dumps do, so a text must be safe under both
//     values. \' never stands for a quote in a plain string: write two quotes. A text with \' is refused if it is also
//     made of valid tokens when that is read as an escape, so ESCAPE '\' passes. A backslash is also refused in the
//     name that set_config() sets, and in the options of CREATE AGGREGATE, OPERATOR and the like, which can name
//     functions.
//   - Routine bodies are not judged. Under extended, only the role's rights hold inside one. A routine can read
//     pg_roles and raise work_mem. If it changes the role's password, the gate sets it back; if it chooses a refused
//     encoding, the gate ends the session.
//   - Visible to all: the opaque names of other roles and databases, their rows in pg_stat_database, pg_locks and
//     pg_db_role_setting, and most settings through SHOW. A regclass cast gives any catalog's OID, but no rows.
//   - Time. The limit covers a whole Query message, with all its statements, and a whole COPY. A routine that catches
//     the cancellation, or a COPY that waits for data, has its session ended.
//   - Results. A statement that finishes just as its result passes max_result keeps its effects, although the client
//     gets the error.
//   - Storage is the database's size less that of an empty one, measured up to four times a second, so a fast write
//     overshoots. DELETE frees nothing until VACUUM FULL; TRUNCATE and DROP free it at once.
//   - Indirect writes. A SELECT or DELETE that stores data through a routine, trigger or rule is not refused when the
//     sandbox is full, because its text does not show the write. Past twice the limit, one that is running during a
//     measurement is stopped. Past that plus 256 MB, nothing runs until a reset.
//   - The lock table is shared and has no quota. Every few seconds the gate ends the sessions of any sandbox with more
//     than 10,000 locks. Until then, a sandbox that has filled the table can make others' statements and logins fail.
//   - The NOTIFY queue is shared and can grow to 8 GB behind a listener that does not read it. Only the idle limits
//     end that, by closing the listener.
//   - Memory is bounded for each connection, and by max_heavy_memory for all long statements together. What idle
//     connections keep is not counted, so size the server, or lower max_connections, accordingly.
//   - Retired roles. A learner can name another's role in a row policy or a grant, and the server then cannot drop
//     that role. The gate takes away its login, renames it sqlgate_retired_…, and drops it once nothing refers to it.
package postgres
