/** @import { Step } from "../static/results/plan.js" */
import assert from "node:assert/strict";
import test from "node:test";
import fc from "fast-check";
import { readPlan } from "../static/results/plan.js";
import { check } from "./check.js";

/** @type {(step: Step) => Step[]} */
const stepsOf = (step) => [step, ...step.inputs.flatMap(stepsOf)];

test("a measured plan gives each step its own time, in all of its loops", () => {
  const { root, timed, footer } = readPlan([
    "Nested Loop  (cost=0.15..30.00 rows=5 width=8) (actual time=0.010..10.000 rows=4.00 loops=1)",
    "  Join Filter: (a.id = b.id)",
    "  ->  Seq Scan on a  (cost=0.00..10.00 rows=5 width=4) (actual time=0.005..1.000 rows=4 loops=1)",
    "  ->  Index Scan using b_pkey on b  (cost=0.15..4.00 rows=1 width=4) (actual time=0.001..2.000 rows=1 loops=4)",
    "        SubPlan 1",
    "          ->  Result  (cost=0.00..0.01 rows=1 width=4) (never executed)",
    "Planning:",
    "  Buffers: shared hit=3",
  ]);
  assert.ok(timed);
  assert.deepEqual(
    stepsOf(root).map(({ title, own, details }) => [title, own, ...details]),
    [
      ["Nested Loop", 1, "Join Filter: (a.id = b.id)"],
      ["Seq Scan on a", 1],
      ["Index Scan using b_pkey on b", 8, "SubPlan 1"],
      ["Result (never executed)", 0],
    ],
  );
  assert.deepEqual(footer, ["Planning:", "  Buffers: shared hit=3"]);
});

test("no line of any text is lost, and no share is negative", () => {
  const piece = fc.constantFrom(
    "  ",
    "->  ",
    "Scan",
    "  (cost=0.00..1.50 rows=1 width=4)",
    "  (cost=0..9 rows=1 width=4)",
    " (actual rows=1 loops=2)",
    "  (cost=0..... rows=1 width=4)",
  );
  check(
    fc.array(
      fc.array(piece).map((pieces) => pieces.join("")),
      { minLength: 1 },
    ),
    (lines) => {
      const { root, footer } = readPlan(lines);
      const steps = stepsOf(root);
      assert.equal(steps.length + steps.flatMap((step) => step.details).length + footer.length, lines.length);
      assert.ok(steps.every((step) => step.own >= 0));
    },
  );
});
