// Shows what became of a submission.

/** @import { Content, Tone } from "../ui/dom.js" */
import { badge, h, quiet } from "../ui/dom.js";
import { counted, number } from "../ui/format.js";
import { rowsTable, valueTree } from "./rows.js";

/**
 * @param {Api<"Submission">} submission
 * @returns {[label: string, tone: Tone]}
 */
export function outcome({ status, correct, score = 0 }) {
  if (status === "pending") return ["Waiting for its verdict", "info"];
  if (status === "failed") return ["Not graded", "warn"];
  if (correct) return ["Correct", "good"];
  return score > 0 ? [`Partly right: ${Math.round(score * 100)}%`, "warn"] : ["Not right yet", "bad"];
}

/**
 * @param {string} title
 * @param {Content} content
 * @param {Content} [note]
 */
const titled = (title, content, note) => h("div", "stack tight", h("h3", {}, title), content, note && quiet(note));

/**
 * @param {string} title
 * @param {Api<"Sample"> | undefined} sample
 */
function difference(title, sample) {
  if (!sample) return undefined;
  const { columns, rows, count } = sample;
  const cells = rows.map((row) => (Array.isArray(row) ? row : [row]));
  const content = columns
    ? rowsTable(
        title,
        columns.map((name) => ({ name })),
        cells,
      )
    : valueTree(title, rows);
  return titled(title, content, count > rows.length && `The first ${rows.length} of ${number(count)}.`);
}

/**
 * @param {string} title
 * @param {Api<"Table"> | undefined} table
 */
function rows(title, table) {
  if (!table) return undefined;
  const content = rowsTable(
    title,
    table.columns.map((name) => ({ name })),
    table.rows,
  );
  return titled(title, content, table.rows.length === 0 ? "No rows." : table.truncated && "There are more rows.");
}

/** @param {Api<"Counterexample">} example */
const counterexample = ({ tables, expected, actual }) => [
  h("p", {}, "Here is a small database on which the answer goes wrong. Other tables are empty."),
  h(
    "div",
    "side-by-side",
    tables.map((table) => rows(table.name ?? "", table)),
  ),
  h("div", "side-by-side", rows("It should give", expected), rows("The answer gives", actual)),
];

/** @param {Api<"CheckResult">} check */
const checkLine = ({ name, passed, points }) =>
  h("li", "bar", passed ? badge("Passed", "good") : badge("Failed", "bad"), name, h("span", "quiet", counted(points, "point")));

/** @param {Api<"Submission">} submission */
export function verdict(submission) {
  const { status, message, error, fault, checks, missing, extra } = submission;
  const [label, tone] = outcome(submission);
  const sentences = {
    graded: message,
    pending: "The answer is stored, and its verdict will appear here.",
    failed: "The exercise is at fault, so this has used no attempt. The course's staff can grade it again.",
  };
  return h(
    "div",
    "verdict stack",
    h(
      "div",
      `note ${tone}`,
      h("h2", {}, label),
      h("p", {}, sentences[status]),
      error?.hint && h("p", {}, error.hint),
      fault && h("code", {}, fault),
    ),
    checks && h("ul", "stack tight", checks.map(checkLine)),
    submission.counterexample
      ? counterexample(submission.counterexample)
      : (missing ?? extra) &&
          h("div", "side-by-side", difference("Missing from the answer", missing), difference("Should not be there", extra)),
  );
}
