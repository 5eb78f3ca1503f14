// Package redis serves Redis. A sandbox is an ACL user and one logical database.
// Channels belong to no database, so the gate puts the user's name before each.
//
// docs/engines/redis.md has what most users need. What follows are the finer points, and the reasons for them.
//
// # Clients
//
// RESP2, RESP3 and inline commands all work.
//
// Besides the whitelist, HELLO, QUIT, SELECT 0 and CLIENT SETNAME, GETNAME and SETINFO pass, and AUTH until the login
// succeeds. Predis sends SELECT 0 for the DSN's /0, and it leaves the connection in the sandbox's own data. Any other
// number is refused; redis-cli with -n 1 prints the refusal and goes on in the one database. The app profile adds
// nothing to extended here. A refusal is an ERR reply in its place in a pipeline, and inside MULTI it makes EXEC fail.
//
// The gate answers INFO itself, with the version and the sandbox's own keyspace line. Channels are private to a
// sandbox: the gate adds a prefix on the way in and takes it off on the way out.
//
// Over HTTP, a query is redis-cli lines, and each value is the RESP3 reply as JSON: a hash is an object, a score is a
// number, and bytes that are not UTF-8 are {"base64": "..."}. SUBSCRIBE needs a real connection. A request runs at
// most 10,000 commands.
//
// # The server
//
// The command doctor checks these settings, which are shown with their values on the private server:
//
//   - databases is 10000. Each sandbox, snapshot, dataset and spare takes one, and the gate two. Without config|get it
//     assumes 16.
//   - maxmemory is 2gb, with the policy noeviction. An eviction would take one learner's keys for another's.
//   - maxmemory-clients is 512mb. Bounds unread replies and queued transactions.
//   - client-output-buffer-limit normal is 300mb. Bounds one reply.
//   - proto-max-bulk-len is 16mb. Bounds one string. Keep it above max_statement.
//   - appendonly is yes. Keeps recent writes through a crash.
//   - appendfsync is no. With everysec, the server answers writes that are only in its memory while a sync is slow.
//   - the default user is off. It must at least have a password.
//
// Database 0 stays empty, because an ACL cannot keep a user out of it. In database 1, the hash sqlgate:owners records
// who owns each of the others; the gate passes over a database that has another owner, or keys and no owner. It copies
// a dataset only from a database that is still on record as that dataset's: if the server loses its data, add the
// dataset again. No ACL file is needed: a user that the server has lost is made again at its next login.
//
// # Datasets
//
// A dataset is one or more .redis files of redis-cli lines, or of the RESP that redis-cli --pipe takes. Lines that
// begin with # or // are comments. The first error stops the load and names its file and line.
//
// A load treats these parts of a script specially:
//
//   - The commands of the extended profile: They run, under the dataset's own account.
//   - FLUSHALL, FLUSHDB: They empty the dataset only.
//   - SELECT, AUTH, HELLO, CLIENT, CONFIG, INFO, SAVE, BGSAVE, BGREWRITEAOF, PUBLISH, QUIT: Dropped, and counted in
//     the summary. Selecting a second database is an error.
//   - Module commands, such as JSON.SET: An error.
//   - An expiry: It runs from the load, in the dataset and in every copy. The summary counts such keys.
//
// # Snapshots, freezing and downloads
//
// A snapshot leaves nothing out. It has every key with its expiry, and each stream with its groups, pending entries
// and last id. It takes as much of the server's memory as the sandbox does. A snapshot, an undo or a copy that would
// take the server past 80% of maxmemory is not made, so allow for max_snapshots and the undo when you size the server.
//
// A frozen sandbox takes the commands that only read, with transactions and channels. Its account may read keys but
// not write them.
//
//   - SORT, GEORADIUS and GEORADIUSBYMEMBER work without STORE, and BITFIELD works with only GET.
//   - GETEX, HGETEX, XREADGROUP and every pop count as writes.
//   - PFCOUNT works, and may refresh the count that a HyperLogLog caches in its header.
//
// A download is a file of redis-cli lines. It replaces the keys that it holds and leaves any others.
// It holds these things:
//
//   - Values: Exact, with \xHH for bytes that are not text. A line holds 16 KiB of data, or one longer member or
//     stream entry.
//   - Expiries: The time that was left, rounded up to a second. It runs again from the load.
//   - Consumer groups, a stream's deleted ids, and expiries of hash fields: Commands of the extended profile.
//     Everything else loads under default.
//   - A pending entry that has been deleted from its stream: It does not come back.
//
// For the download, every account may run SCAN, TYPE, PTTL, GETRANGE, LRANGE, SSCAN, ZRANGE, HSCAN, HPTTL, XRANGE,
// XINFO and XPENDING on its own keys. Where a profile lacks one of those, only the validator refuses it.
//
// # Known limits
//
// A running command cannot be stopped, so statement_timeout ends only blocking reads.
// The gate therefore bounds what it sends:
//
//   - Offsets of SETRANGE, SETBIT and BITFIELD: 8 MiB.
//   - A negative count of SRANDMEMBER and its kin: 10,000.
//   - A KEYS or MATCH pattern: 256 bytes, 8 stars, 64 bytes after the first star.
//   - Keys of one union, intersection, difference, merge or XREAD: 1,024; all different if more than 4.
//   - SORT: A key of 8 MB; 32 GETs; with STORE, only one GET #; with ALPHA, no BY of a hash field.
//   - Arguments of one command: 262,144.
//   - Channels: 1,024 per connection, with names of 1,024 bytes.
//   - Watched keys: 1,024 per connection.
//   - A pipeline: Commands that search, sort or combine keys go four at a time; LPOS, LREM and LINSERT go 16 at a
//     time.
//   - A transaction: 100,000 commands, of which 100 search, sort or combine; max_storage plus the dataset's size of
//     estimated growth.
//   - What a transaction searches: About max_storage plus the dataset's size. Each command that searches, sorts or
//     combines, past the fourth, counts as the whole sandbox; LPOS, LREM and LINSERT count as their list.
//
// What is left grows with the data that one sandbox holds. On a full one, KEYS, SMEMBERS or SUNION can take seconds.
//
// A learner can stall the server for longer on purpose: by a transaction that fills a key and then sorts it, or reads
// a large one many times, or by a reply that repeats a large value. A neighbour who waits past statement_timeout loses
// the connection. Put classes that must not affect each other on separate upstreams.
//
//   - Storage is the sum of MEMORY USAGE over the keys, with an estimate per write between measurements. A sandbox can
//     pass its limit by about one command or transaction per connection. In a transaction, each command that copies
//     counts as a copy of the whole sandbox. A sandbox with too many keys to measure in five seconds keeps its
//     estimates, and so can count as full early.
//   - The sandboxes' limits add up to more than maxmemory. Once the server is 70% full, a sandbox may grow only while
//     it holds, on top of its dataset, less than half of the room that is left below 90%. So those who hold most are
//     stopped first, under the rule server_memory. A sandbox that holds almost nothing may grow until the server is
//     95% full.
//   - A list past max_result has been announced by the time that it is cut. The element at the limit is the error, and
//     the rest are null.
//   - No profile has COPY and MOVE, which an ACL cannot keep out of other databases; PUBSUB, which lists everyone's
//     channels; or PSUBSCRIBE, which an ACL grants only pattern by pattern.
//   - Inside MULTI, HELLO, SUBSCRIBE and UNSUBSCRIBE are refused, and INFO describes the moment it was queued.
//   - A subscriber that sends nothing is ended by idle_timeout, even while it gets messages. A PING keeps it.
//   - A client that writes a whole pipeline before it reads can time out if the pipeline outgrows the socket buffers
//     and also holds commands for which the gate waits for earlier replies: paced ones, SORT, INFO, SUBSCRIBE, or over
//     1,000 refusals.
package redis
