const assert = require("node:assert");
const { once } = require("node:events");
const Redis = require("ioredis");

async function main() {
  const r = new Redis(process.argv[2], { connectionName: "lab" });
  await r.set("k", "é");
  assert.equal(await r.get("k"), "é");
  assert.deepEqual(await r.multi().incr("n").hset("h", "f", "v").exec(), [[null, 1], [null, 1]]);

  const news = r.duplicate();
  await news.subscribe("news");
  const message = once(news, "message");
  await r.publish("news", "hello");
  assert.deepEqual(await message, ["news", "hello"]);

  await r.flushall().catch((error) => console.log(error.message));
  console.log("keys:", await r.dbsize());
  await Promise.all([r.quit(), news.quit()]);
}

main();
