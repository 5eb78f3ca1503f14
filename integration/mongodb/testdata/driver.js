const assert = require("node:assert");
const { MongoClient } = require("mongodb");

async function lesson(name, options) {
  const client = await MongoClient.connect(process.argv[2], { maxPoolSize: 4, ...options });
  const books = client.db().collection(name);
  await books.insertMany(Array.from({ length: 300 }, (_, i) => ({ _id: i })));
  await assert.rejects(client.db().dropDatabase(), /^MongoServerError: Whoa there!/);
  await assert.rejects(books.insertOne({ _id: 1 }), { code: 11000 });
  await client.withSession(async (session) => {
    assert.equal((await books.find({}, { session }).toArray()).length, 300);
  });
  const found = await Promise.all(Array.from({ length: 20 }, (_, i) => books.findOne({ _id: i })));
  found.forEach((book, i) => assert.equal(book._id, i));
  await client.close();
}

lesson("legacy", { compressors: ["zlib"] })
  .then(() => lesson("versioned", { serverApi: { version: "1", strict: true } }))
  .then(() => console.log("done"));
