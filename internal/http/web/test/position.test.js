import assert from "node:assert/strict";
import test from "node:test";
import fc from "fast-check";
import { placeOf, positionOf } from "../static/query/position.js";
import { check } from "./check.js";

test("a column counts characters", () => assert.deepEqual(positionOf("a\n😀b", 4), { line: 2, column: 2 }));

test("a place survives its trip to the API", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "\n", "😀", "é") });
  check(fc.tuple(text, text), ([before, after]) =>
    assert.equal(placeOf(before + after, positionOf(before + after, before.length)), before.length),
  );
});
