// Reads the text of PostgreSQL's EXPLAIN.

/**
 * @typedef {object} Step
 * @property {string} title
 * @property {string[]} details
 * @property {Step[]} inputs
 * @property {number} [expectedRows]
 * @property {number} [actualRows] Like expectedRows, it is for one loop.
 * @property {number} [loops]
 * @property {number} total Its time in all loops if that was measured, or else its cost. It includes that of its inputs.
 * @property {number} own The total without its inputs'.
 */

const estimate = / {2}\(cost=[\d.]+?\.\.(\d+(?:\.\d+)?) rows=(\d+) width=\d+\)/;
const measure = / \(actual (?:time=[\d.]+?\.\.(\d+(?:\.\d+)?) )?rows=([\d.]+) loops=(\d+)\)$/;

/**
 * @param {string} line
 * @param {boolean} timed
 * @returns {Step}
 */
function readStep(line, timed) {
  const [, cost = 0, expectedRows] = line.match(estimate) ?? [];
  const [, time = 0, actualRows, loops] = line.match(measure) ?? [];
  const [expected, actual, times] = [expectedRows, actualRows, loops].map((text) => (text === undefined ? undefined : Number(text)));
  const total = timed ? Number(time) * (times ?? 0) : Number(cost);
  const title = line.replace(measure, "").replace(estimate, "");
  return { title, details: [], inputs: [], expectedRows: expected, actualRows: actual, loops: times, total, own: total };
}

/**
 * A step is indented further than the one that it feeds, and so are its details.
 * @param {string[]} lines
 */
export function readPlan([first = "", ...lines]) {
  const timed = first.includes("(actual time=");
  const root = readStep(first, timed);
  const steps = [root];
  const path = [{ indent: 0, step: root }];
  const footer = [];
  for (const line of lines) {
    const text = line.trimStart();
    const indent = line.length - text.length;
    while ((path.at(-1)?.indent ?? -1) >= indent) path.pop();
    const parent = path.at(-1)?.step;
    if (!parent) {
      footer.push(line);
    } else if (text.startsWith("->  ")) {
      const step = readStep(text.slice(4), timed);
      parent.inputs.push(step);
      // A Limit costs less than its input, which it does not run to the end.
      parent.own = Math.max(0, parent.own - step.total);
      path.push({ indent, step });
      steps.push(step);
    } else {
      parent.details.push(text);
    }
  }
  return { root, timed, footer, sum: steps.reduce((sum, step) => sum + step.own, 0) };
}
