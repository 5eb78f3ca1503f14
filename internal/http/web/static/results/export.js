// Writes a result as a file's text.

import { stringify, withBytes } from "../api/json.js";
import { textOf } from "./value.js";

/** @typedef {Pick<Api<"Statement">, "columns" | "rows" | "value">} Data */

/**
 * @param {Data} data
 * @returns {{ names: string[], rows: unknown[][] }}
 */
function tableOf({ columns, rows, value }) {
  if (value === undefined) return { names: columns.map((column) => column.name), rows: rows.map((row) => row?.map(withBytes) ?? []) };
  const items = Array.isArray(value) ? value : [value];
  if (!items.every((item) => item instanceof Map)) return { names: ["value"], rows: items.map((item) => [item]) };
  const names = [...new Set(items.flatMap((item) => [...item.keys()]))];
  return { names, rows: items.map((item) => names.map((name) => item.get(name) ?? null)) };
}

/**
 * NULL is nothing, and the empty string is a pair of quotes. What a spreadsheet would run as a formula gets an apostrophe.
 * @param {unknown} value
 */
function csvCell(value) {
  if (value === null) return "";
  const text = textOf(value);
  const formula = /^\s*[=+\-@＝＋－＠]/.test(text) && !/^-\d*\.?\d+(e[-+]?\d+)?$/i.test(text);
  const safe = formula ? `'${text}` : text;
  return /^$|[",\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

/** @param {Data} data */
export function toCSV(data) {
  const { names, rows } = tableOf(data);
  return [names, ...rows].map((row) => `${row.map(csvCell).join(",")}\r\n`).join("");
}

/**
 * Rows become objects. Columns that share a name, as after a join, get a number.
 * @param {Data} data
 */
export function toJSON({ columns, rows, value }) {
  const taken = new Set();
  const names = columns.map(({ name }) => {
    let unique = name;
    for (let n = 2; taken.has(unique); n++) unique = `${name}_${n}`;
    taken.add(unique);
    return unique;
  });
  const whole = value === undefined ? rows.map((row) => new Map(names.map((name, i) => [name, row?.[i]]))) : value;
  return Array.isArray(whole) && whole.length > 0 ? `[\n  ${whole.map(stringify).join(",\n  ")}\n]\n` : `${stringify(whole)}\n`;
}
