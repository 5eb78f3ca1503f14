// Package mongodb serves MongoDB: its wire protocol, its sandboxes and its private server.
//
// docs/engines/mongodb.md has what most users need. What follows are the finer points, and the reasons for them.
//
// # Logins and commands
//
// Logins use SCRAM-SHA-256, with any authSource. A client that names no database is on test, which the gate maps to
// the sandbox's own.
//
// Two things pass as a client's own traffic and are refused as shell text: hello or isMaster on admin, and a count
// with no filter, which mongoexport sends first. runCommand(), getMongo(), require() and process never reach the wire:
// a learner's own mongosh runs them, and the gate judges the commands that result.
//
// Under app, listDatabases shows only the sandbox's own. Statistics keep their counts and sizes, and lose the server's
// host name, its disks and its storage engine's details. The gate alone takes those out, since no role can hide them.
//
// # Transactions
//
// Under app, the Go, Node.js and Python drivers and mongosh run transactions with the printed DSN. Under other
// profiles the first command of one is refused, and the error names app. A refusal leaves an open transaction as it
// was, and a reset or a delete aborts it. The server ties each session to its user, so no sandbox can reach another's
// transaction.
//
// The gate describes itself as a standalone, which keeps drivers from looking for other members. The C# driver will
// not start a transaction on a standalone, and nor will Rust's, which Prisma uses. For those, add
// ?loadBalanced=true&retryWrites=false to the DSN. That form is tested with the Go and Node.js drivers only. With it,
// a transaction ends with its connection and idle_transaction_timeout applies.
//
// # Shell text
//
// These forms are understood:
//
//   - Statements: Calls on db, db.NAME, db["NAME"] or db.getCollection(), ended by ; or a line break; show
//     collections.
//   - Sessions, under app: s = db.getMongo().startSession(); s.startTransaction(), commitTransaction(),
//     abortTransaction() and endSession(); s.getDatabase() with the database's name or db.getName().
//   - Chained calls: sort, limit, skip, projection, hint, collation, min, max, batchSize, maxTimeMS, comment,
//     allowDiskUse, count, size, itcount, next, explain, toArray, pretty, forEach(printjson).
//   - Values: JavaScript literals, ObjectId, ISODate, new Date, Date(), Date.now(), NumberInt, NumberLong,
//     NumberDecimal (or Int32, Long, Decimal128), Double, UUID, BinData, Timestamp, RegExp, BSONRegExp, Code,
//     BSONSymbol, MinKey, MaxKey, and new Map([["key", value]]) as a document.
//
// A value can be arithmetic on numbers, with +, -, *, /, % and parentheses, as in new Date(Date.now() -
// 24*60*60*1000). Other expressions, loops, functions and bulkWrite() need mongosh. A time with no zone is UTC, and as
// in mongosh, February 30 is a day in March. An integer past 2⁵³ stays exact, where mongosh would round it. A result's
// value is what mongosh returns, as relaxed extended JSON, with $numberLong kept around integers past 2⁵³. A single
// document or reply that outgrows max_http_result is cut or null, and marked truncated; its write has still happened.
// When a document fails validation, the error's hint gives the server's details as JSON.
//
// The schema route gives a collection's columns from its first 20 documents: up to 100 top-level fields, each with its
// $type names, as in double or int. A field is nullable if one of those documents lacks it or has null there. Only the
// first 100 collections are sampled, and no views.
//
// var, let, const or a plain assignment gives a name to a literal. The name can then stand for an argument, for a
// value in another literal, or for a collection in db[name]. {year} is short for {year: year}. A name alone shows its
// value, and an assignment's result is null. The policy judges a value in each call that uses it.
//
// A variable lasts to the end of its request, file or HTTP session. It is used whole: a.b, a.push(), ...a and a
// variable that holds a query's result need mongosh.
//
// Over HTTP, all variables together may hold 1 MiB of BSON, and one statement may take as much from them. A request
// may take 64 MiB. In sqlgate check and in datasets, these limits are 16 MiB and 1 GiB.
//
// # The server
//
// For a Unix socket, the URL is mongodb://gate:PASSWORD@/?socket=PATH. No role can turn JavaScript off, so the second
// wall needs --noscripting. A mongos router or an imitation such as FerretDB stops the start of the gate. Atlas has no
// createUser, and DocumentDB is not a mongod.
//
// An admin without root needs these roles:
//
//   - userAdminAnyDatabase, for each sandbox's user, and its role with only the profile's actions.
//   - readWriteAnyDatabase, dbAdminAnyDatabase, for measuring and dropping databases.
//   - clusterMonitor, hostManager, for finding and stopping a command, closing cursors, reading the cache's use, and
//     aborting transactions.
//   - clusterManager, for only for setting up the replica set called sqlgate.
//
// On a small machine mongod runs only a few commands at once, so a handful of heavy ones keep everybody waiting.
// deploy/servers/mongod.conf gives it 128.
//
// The gate initiates any server whose set is called sqlgate, and keeps the data and users that it had as a standalone.
// It makes {w: 1, j: true} that set's default write concern, so that an answered write survives a crash. It changes no
// setting of a set with another name.
//
// # Limits
//
// The gate keeps these besides the limits of every engine:
//
//   - One message; one document: 17 MiB, as advertised in hello; 16 MiB. max_statement applies to shell text.
//   - Nesting: 200 levels.
//   - Shell text: 10,000 statements in a request; 100,000 documents in one insertMany().
//   - Shell statements over 64 KiB: 4 MiB of them run at once, on each gate. Others wait for up to statement_timeout.
//   - Collections, views and indexes in a sandbox: 500; past that, writes that grow are refused. It is counted with
//     storage, so a burst can overshoot.
//   - Open cursors per sandbox, on each gate: 50; the least recently used is then closed.
//   - One transaction: 60 s, which is the server's own limit, and 16 MiB of writes, set in mongod.conf.
//   - Uncommitted writes, on each gate: 16 MiB for a sandbox and 32 MiB for a server, counted as the commands' bytes
//     and 256 bytes for each document written.
//   - Changed data in the server's cache: 30% of the cache, which is 153 MiB with mongod.conf. Past it, transactions
//     are aborted.
//   - Sessions with a transaction in the last 90 s, per sandbox on each gate: 100. A driver reuses its sessions, so
//     this bounds transactions that run at once.
//   - Sessions in shell text: 16 on a connection.
//   - A reply to explain: 1 MiB. The server's host and port are taken out of it.
//
// Storage is dataSize + indexSize. The time limit is for each command, whatever its maxTimeMS, and also holds for
// writes with w: 0.
//
// Uncommitted writes cannot leave the server's cache, and when they fill it every write waits. Past a limit on them,
// the gate aborts the largest transaction of the sandbox that holds most. Its running or next command gets an error
// that names the limit, and drivers do not retry it. Two hundred open transactions of 100 kB each fit.
//
// The count misses index keys and large documents changed by short commands, so the gate also reads the cache's use
// ten times a second while a transaction has written. Past 30%, it aborts the transactions of the sandbox that has
// written most, by bytes and by time. That needs the eviction triggers in mongod.conf, which let writes go on up to
// 60%. doctor reports a server without them.
//
// # Datasets, snapshots and downloads
//
// A script is held to the extended policy. use, db = db.getSiblingDB(), dropDatabase() and statements about users are
// dropped, and the summary says so. Each sandbox is a copy with the options, indexes and views, whatever its profile.
//
// A snapshot leaves nothing out, though the server turns a top-level Timestamp(0, 0) into the current time. It has
// each collection with its options, validator and indexes, and each view. That includes capped, clustered and time
// series collections, and documents that their validator would refuse today. Taking one stops the sandbox's running
// commands and aborts its transactions. The copy's own user makes it, with the right to read the source for that time,
// so the admin never evaluates what a learner defined.
//
// A frozen sandbox refuses every write command, $out, $merge, and explain of any of those. Its role can only read. A
// transaction that was open is aborted, and new ones can read. TTL indexes still delete documents, in a frozen sandbox
//
// A download is a file of shell text.
//
// It keeps BSON types and the order of fields. An insert holds 60 kB of text, or one longer document. Plain
// collections load under default; indexes, views and options need extended. For the download, every role has find,
// listCollections and listIndexes on its own database. Where a profile lacks one of those, only the validator refuses
// it.
//
// These things change on the way:
//
//   - A document with a key such as "2024", which JavaScript would move to the front: A Map, which may be sent by
//     runCommand(). So is a document whose _id is null.
//   - A collection with documents that its validator would refuse: The validator comes last, by collMod. A dataset may
//     use that; in a sandbox it needs an operator's profile.
//   - The deprecated types undefined and DBPointer: null and a DBRef.
//   - A repeated key, or a string that is not UTF-8: The last value loads, and each bad byte becomes U+FFFD.
//   - A date more than 270,000 years away: Exact in a dataset, but beyond JavaScript's dates in mongosh.
//   - A document whose text passes 16 MiB: Too long for a dataset's statement.
//
// # Known limits
//
//   - No change streams or retryable writes. The gate takes noCursorTimeout and $clusterTime out of each command, and
//     lsid unless it is part of a transaction, as a server has one table of sessions for all. Ending a session
//     therefore leaves its cursors open until they time out.
//   - A transaction outlives its connection, as on a direct one, until the server ends it. That does not hold for HTTP
//     sessions or with loadBalanced=true.
//   - The server does not say what a transaction holds. The cache's figure includes committed writes that are not on
//     disk yet, so heavy loading by others can get a transaction aborted. A sandbox that has written less than about 1
//     MiB, and for less than 60 ms, is spared until the cache has been past its limit for 5 s.
//   - The write of one document cannot be stopped halfway, in a transaction or outside one. Documents with hundreds of
//     megabytes of index keys can therefore fill the cache before the gate can act. Writes then wait, and mongod can
//     abort.
//   - A replica set's replies carry its clock, which counts the whole server's writes in the current second.
//   - A refused or stopped write with w: 0 is silent, as the protocol has no reply for it. The audit log has it.
//   - No compression, exhaust cursors or streaming hello. Drivers fall back by themselves. OP_QUERY is taken only for
//     hello, as on the server.
//   - A reset waits for two copies, the undo and the dataset, so the warm pool speeds up only creation. MongoDB cannot
//     rename a database, and renameCollection between two takes as long as a copy.
//   - A command's working memory and temporary files are bounded by the server's own limits (100 MB for a stage) and
//     by the time limit and max_heavy_memory, not by max_storage.
//   - max_result adds up a cursor's batches only while they follow each other on one connection.
//   - Index files do not shrink when documents are deleted. If indexes alone pass max_storage, drop them or reset.
//   - Learners can read the server's version and build, with buildInfo.
package mongodb
