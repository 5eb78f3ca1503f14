// Runs node-postgres against the sandbox whose DSN is the first argument.
const { Pool } = require("pg");

(async () => {
  const pool = new Pool({ connectionString: process.argv[2], max: 1 });
  const client = await pool.connect();
  await client.query("CREATE TABLE items (id int, name text)");
  await client.query({ name: "add", text: "INSERT INTO items VALUES ($1, $2)", values: [1, "é"] });
  await client.query("SELECT pg_sleep($1)", [1]).catch((refusal) => console.log(refusal.code, refusal.message));
  console.log("node", JSON.stringify((await client.query("SELECT * FROM items")).rows));
  client.release();
  await pool.end();
})();
