import assert from "node:assert/strict";
import test from "node:test";
import fc from "fast-check";
import { Numeral, parseAnswer, parseExact, stringify } from "../static/api/json.js";
import { check } from "./check.js";

test("a database's values keep their spelling and their order", () => {
  const text = '{"_id": 1, "2023": 5.0, "big": 9007199254740993, "__proto__": ["a\\"1", -1e+21, null, true]}';
  assert.equal(stringify(parseExact(text)), text);
});

test("only rows and values of an answer are exact", () => {
  assert.deepEqual(parseAnswer('{"rows": [[5.0]], "counts": [{"rows": 5.0}], "value": {"a": "1"}}'), {
    rows: [[new Numeral("5.0")]],
    counts: [{ rows: 5 }],
    value: new Map([["a", "1"]]),
  });
});

test("any JSON means the same after it is read and written", () =>
  check(fc.json({ stringUnit: "binary" }), (text) => assert.deepEqual(JSON.parse(stringify(parseExact(text))), JSON.parse(text))));
