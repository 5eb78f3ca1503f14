// Shows what a run gave.

/** @import { Content } from "../ui/dom.js" */
/** @import { Engine } from "../engines.js" */
import { withBytes } from "../api/json.js";
import { h, quiet } from "../ui/dom.js";
import { Feedback } from "../ui/feedback.js";
import { options } from "../ui/form.js";
import { counted } from "../ui/format.js";
import { copy, download } from "../ui/transfer.js";
import { toCSV, toJSON } from "./export.js";
import { planTree } from "./plan-tree.js";
import { rowsTable, valueTree } from "./rows.js";

/** Keeps a pasted dump of thousands of statements from freezing the page. */
const maxShown = 50;

/** @type {Record<Api<"Error">["code"], string>} */
const headings = {
  blocked: "Not allowed here",
  syntax: "Syntax error",
  database: "The database reported an error",
  timeout: "Stopped: it ran too long",
  limit: "A limit was reached",
  cancelled: "Stopped",
};

/** @param {Api<"Statement">} statement */
function exportControls(statement) {
  const feedback = new Feedback();
  const formats = options(
    [
      ["csv", "CSV"],
      ["json", "JSON"],
    ],
    statement.value === undefined ? "csv" : "json",
  );
  const format = h("select", { className: "small", ariaLabel: "Format" }, formats);
  const text = () => (format.value === "csv" ? toCSV(statement) : toJSON(statement));
  // Without a byte-order mark, Excel does not read CSV as UTF-8.
  const file = () => new File([format.value === "csv" ? "\ufeff" : "", text()], `result.${format.value}`);
  const small = { className: "small" };
  const buttons = [
    feedback.button("Copy", "", async () => copy(text()), small),
    feedback.button("Download", "", async () => download(file()), small),
  ];
  return h("div", "bar end", feedback.dom, format, buttons);
}

/** @param {Api<"Statement">} statement */
function planLines({ command, columns, rows }) {
  if (command !== "EXPLAIN" || columns[0]?.name !== "QUERY PLAN" || columns[0].type !== "text") return undefined;
  const lines = rows.map((row) => String(row?.[0]));
  return lines[0]?.startsWith("- Plan:") ? undefined : lines;
}

/** @param {Api<"Statement">} statement */
function statementResult(statement) {
  const { command, columns, rows, rows_affected, truncated, value } = statement;
  if (value === undefined && columns.length === 0) {
    const changesRows = rows_affected > 0 || /^(INSERT|UPDATE|DELETE|REPLACE|MERGE)\b/.test(command);
    return h("p", "card done", h("code", {}, command), changesRows ? ` ${counted(rows_affected, "row")} affected.` : " Done.");
  }
  const plan = planLines(statement);
  let content = plan && planTree(plan);
  let caption = "Query plan";
  if (value !== undefined) {
    content = valueTree("Result", value);
    caption = Array.isArray(value) ? `${command}: ${counted(value.length, "item")}` : command;
  } else if (!content) {
    content = rowsTable("Result", columns, rows);
    caption = `${counted(rows.length, "row")}, ${counted(columns.length, "column")}`;
  }
  const none = Array.isArray(value) ? value.length === 0 : value === undefined && rows.length === 0;
  const shown = none ? "Even the first row of this result is too large to show." : "Only the start of this result is shown.";
  const cut = truncated && h("p", "note warn", `${shown} Ask for less, or use your own client.`);
  return h("div", "result stack tight", h("div", "bar caption", h("span", "quiet", caption), exportControls(statement)), cut, content);
}

/**
 * @param {Api<"Error">} error
 * @param {Content} [place] Where in the editor it is.
 */
export function errorBox({ code, message, hint, rule, server_code }, place) {
  const source = [rule && `Rule: ${rule}`, server_code && `Code: ${server_code}`].filter(Boolean).join(" · ");
  const footer = h("div", "bar", place, source && h("span", "quiet", source));
  const text = [h("h2", {}, headings[code]), h("p", "message", message), hint && h("p", "hint", hint)];
  if (rule === "sqlite.script") text.push(h("p", "hint", "With nothing selected, Run sends only the statement under the cursor."));
  return h("div", { className: `failure ${code}`, role: "alert" }, text, (place || source) && footer);
}

/**
 * @param {Api<"Result">} result
 * @param {Engine} engine
 */
export const results = ({ results, notices }, { bytes }) => [
  notices.slice(0, maxShown).map((notice) => h("p", "note", notice)),
  notices.length > maxShown && quiet(`${counted(notices.length - maxShown, "more notice")} not shown.`),
  results.length > maxShown && quiet(`${counted(results.length - maxShown, "earlier result")} not shown.`),
  results.slice(-maxShown).map((statement) => statementResult(bytes ? { ...statement, value: withBytes(statement.value) } : statement)),
];
