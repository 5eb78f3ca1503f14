const mysql = require("mysql2/promise");

(async () => {
  const db = await mysql.createConnection({ uri: process.argv[2], multipleStatements: true });
  await db.query("CREATE TABLE notes (body TEXT); INSERT INTO notes VALUES (?)", ["it's a GRANT"]);
  await db.execute("INSERT INTO notes VALUES (?)", ["é"]);
  await db.execute("SELECT LOAD_FILE(?)", ["x"]).catch((error) => console.log(error.message));
  await db.changeUser({});
  await db.query("INSERT INTO notes VALUES ('third')");
  const [rows] = await db.execute("SELECT body FROM notes");
  console.log(rows.map((row) => row.body).join("|"));
  await db.end();
})();
