// Package history keeps the latest statements of each sandbox that is in a course, and counts every
// learner's refusals. Both wait in bounded memory, and are saved to the registry in the background.
//
// # What one entry is
//
// That depends on where the statement came from:
//
//   - HTTP: Each statement of the text, as it was typed, up to the first that fails.
//   - A PostgreSQL or MariaDB client: Each query, with the first error if it holds several statements, and each
//     execution of a prepared statement. Preparing is recorded only if it fails. What PostgreSQL skips after an error
//     in a pipeline is not recorded.
//   - A Redis client: Each command. One that MULTI queues is ok, and EXEC has the first error among them.
//   - A MongoDB client: Each command as the driver sent it, such as {find: "books", filter: {year: 1999}}. Pings and
//     further batches are recorded only if they fail.
//
// A statement is recorded when it ends. Logins, the handshakes of Redis and MongoDB clients, and the gate's own
// statements for schemas, downloads and grading are never recorded.
//
// # What is left out
//
// An entry holds at most 4 KiB of the statement and 1 KiB of its error. These things are never recorded:
//
//   - Passwords. A text ends where one may start: after PASSWORD, IDENTIFIED, pwd, AUTH, ACL SETUSER or a URL's user,
//     and at the gate's own passwords and tokens. Once a statement names a column such as password, it ends at the
//     next quoted value. The server's error for a text that is not whole ends at its first quotation mark. A password
//     that nothing announces, as in INSERT INTO users VALUES ('learner-01', 'secret'), is recorded like any other
//     value.
//   - Bound values, and the rows of COPY and LOAD DATA. A server's error can quote a bound value, so after a statement
//     that had any, the entry keeps only the error's code and kind. Redis arguments and MongoDB documents are part of
//     the statement.
//   - Results.
//
// # Limits
//
// Each sandbox keeps its latest max_history entries, which a profile can set. With 0, nothing more is recorded, and
// what is there stays. Connections that were opened while history was off are not recorded when it is turned on.
//
// A history survives a reset and goes when its sandbox is deleted. A copy starts with none. Erasing the records of a
// learner or a course erases their histories and refusal counts.
//
// No statement waits for its history. Each gate saves what it has once a second and when it stops, so a crash loses at
// most the last two seconds, and another gate's entries can be that late. While the registry is down, entries wait in
// memory. The sandboxes share 32 MiB of entries equally, and each drops only its own oldest.
//
// The refusals of staff, of their copies, of grading and of clients' handshakes are not counted.
package history
