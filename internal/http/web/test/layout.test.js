import assert from "node:assert/strict";
import test from "node:test";
import fc from "fast-check";
import { layOut } from "../static/sandbox/layout.js";
import { check } from "./check.js";

test("whatever refers to what, no two tables overlap and all are in the picture", () => {
  const size = fc.integer({ min: 10, max: 200 });
  const schemas = fc.tuple(fc.array(fc.tuple(size, size), { minLength: 1 }), fc.array(fc.tuple(fc.nat(), fc.nat())));
  check(schemas, ([sizes, pairs]) => {
    const boxes = sizes.map(([width, height]) => ({ width, height, x: 0, y: 0 }));
    const at = (/** @type {number} */ i) => boxes[i % boxes.length] ?? assert.fail();
    const { width, height } = layOut(
      boxes,
      pairs.map(([from, to]) => ({ from: at(from), to: at(to) })),
    );
    for (const a of boxes) {
      assert.ok(a.x >= 0 && a.y >= 0 && a.x + a.width <= width && a.y + a.height <= height);
      assert.ok(boxes.every((b) => a === b || a.x + a.width < b.x || b.x + b.width < a.x || a.y + a.height < b.y || b.y + b.height < a.y));
    }
  });
});
