// Shows rows as a table.

import { Bytes, Numeral, parseExact, withBytes } from "../api/json.js";
import { h, scroller } from "../ui/dom.js";
import { gradually } from "../ui/table.js";
import { abridged, textOf, tree } from "./value.js";

/** @typedef {{ name: string, type?: string }} Column */

const numericType = /^(unsigned )?(tiny|small|medium|big)?(int(eger|\d)?|numeric|(new)?decimal|float\d?|double|real)\b(?!\[)/i;
const cellsAtOnce = 1000;
const numberText = /^(-?[\d.]+(e[-+]?\d+)?|NaN|-?Inf(inity)?)$/i;
/** Longer JSON can be nested deeper than the stack allows. */
const longestTree = 4000;

/**
 * SQLite keeps any text in a column that is declared as JSON.
 * @param {string} text
 */
function jsonCell(text) {
  try {
    return h("td", "tree", tree(parseExact(text), 0));
  } catch {
    return abridged(h("td", "text"), text);
  }
}

/**
 * @param {unknown} value
 * @param {Column | undefined} column
 */
function cell(value, column) {
  const type = column?.type ?? "";
  const numeric = numericType.test(type);
  if (value === null) return h("td", numeric ? "number" : "", h("span", "absent", "NULL"));
  if (value === "") return h("td", {}, h("span", "absent", "empty"));
  if (typeof value === "boolean") return h("td", "boolean", String(value));
  // A decimal and a large integer come as strings, so that no digit is lost.
  if (value instanceof Numeral || (numeric && typeof value === "string" && numberText.test(value)))
    return abridged(h("td", "number numeral"), textOf(value));
  if (typeof value === "string" && /^jsonb?$/i.test(type) && value.length <= longestTree) return jsonCell(value);
  return abridged(h("td", value instanceof Bytes ? "wrapped" : "text"), textOf(value));
}

/**
 * @param {string} label
 * @param {readonly Column[]} columns
 * @param {readonly (unknown[] | null)[]} rows
 */
export function rowsTable(label, columns, rows) {
  const typed = columns.some((column) => column.type);
  const headings = columns.map(({ name, type = "" }, i) => {
    const numeric = numericType.test(type) || rows[0]?.[i] instanceof Numeral;
    return h("th", { scope: "col", className: numeric ? "number" : "" }, name || "(no name)", typed && h("small", {}, type || "\u00a0"));
  });
  const body = h("tbody");
  const batch = Math.min(100, Math.ceil(cellsAtOnce / columns.length));
  const more = gradually(
    body,
    rows,
    (row) =>
      h(
        "tr",
        {},
        row?.map((value, i) => cell(withBytes(value), columns[i])),
      ),
    batch,
  );
  return scroller(label, [h("table", "rows", h("thead", {}, h("tr", {}, headings)), body), more]);
}

/**
 * Shows what Redis or MongoDB gave.
 * @param {string} label
 * @param {unknown} value
 */
export function valueTree(label, value) {
  if (!Array.isArray(value) || value.length === 0) return scroller(label, h("div", "tree", tree(value, 2)));
  const list = h("div", "tree");
  return scroller(label, [list, gradually(list, value, (item, i) => tree(item, value.length <= 3 ? 2 : 0, String(i + 1)))]);
}
