const assert = require("node:assert");
const mongoose = require("mongoose");

async function lesson() {
  await mongoose.connect(process.argv[2]);
  const User = mongoose.model("User", new mongoose.Schema({ email: { type: String, unique: true }, visits: Number }));
  await User.init();
  await User.create({ email: "a@example.com" });
  await assert.rejects(User.create({ email: "a@example.com" }), { code: 11000 });
  const user = await User.findOneAndUpdate({ email: "a@example.com" }, { $inc: { visits: 1 } }, { new: true });
  assert.equal(user.visits, 1);
  assert.deepEqual(await User.syncIndexes(), []);
  await mongoose.disconnect();
}

lesson().then(() => console.log("done"));
