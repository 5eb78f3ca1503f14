// What the page knows of each engine.

/**
 * @typedef {object} Engine
 * @property {string} title
 * @property {string} example What a new tab offers when the database is empty.
 * @property {string} extension That of its scripts.
 * @property {string} [client] Its own command-line client.
 * @property {boolean} [tables]
 * @property {boolean} [plans] Whether its EXPLAIN is drawn as a tree.
 * @property {boolean} [errorsAbort] Whether any error fails the transaction that it is in.
 * @property {boolean} [bytes] Whether its replies can hold bytes in the API's wrapper, which in a document is an ordinary field.
 * @property {(text: string) => Endings | undefined} endings Says how to end a transaction that a text has begun.
 */

/** @typedef {{ commit: string, rollback: string }} Endings */

const sql = {
  example: "SELECT 'hello' AS greeting;",
  extension: "sql",
  tables: true,
  endings: () => ({ commit: "COMMIT", rollback: "ROLLBACK" }),
};

/** @type {Record<string, Engine>} */
const engines = {
  postgres: { ...sql, title: "PostgreSQL", client: "psql", plans: true, errorsAbort: true },
  mariadb: { ...sql, title: "MariaDB", client: "mariadb" },
  sqlite: { ...sql, title: "SQLite" },
  redis: {
    title: "Redis",
    client: "redis-cli",
    example: 'SET greeting "hello"',
    extension: "redis",
    bytes: true,
    endings: () => ({ commit: "EXEC", rollback: "DISCARD" }),
  },
  mongodb: {
    title: "MongoDB",
    client: "mongosh",
    example: 'db.notes.insertOne({ text: "hello" })',
    extension: "js",
    // A transaction belongs to a variable that the learner has named.
    endings(text) {
      const session = Array.from(text.matchAll(/(?<![\w$])([\w$]+)\s*\.\s*startTransaction\b/g)).at(-1)?.[1];
      return session ? { commit: `${session}.commitTransaction()`, rollback: `${session}.abortTransaction()` } : undefined;
    },
  },
};

/**
 * @param {string} name
 * @returns {Engine}
 */
export const engineOf = (name) => engines[name] ?? { ...sql, title: name };

/**
 * Gives PostgreSQL's longest names of types as people write them, for where there is little room.
 * @param {string} type
 */
export const shortType = (type) =>
  type
    .replace("character varying", "varchar")
    .replace(" without time zone", "")
    .replace(/^(time|timestamp)(\(\d\))? with time zone/, "$1tz$2");
