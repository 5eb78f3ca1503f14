// JSON.parse turns 5.0 into 5, and moves a field called 2023 to the front. A database's values must keep both.

/** A number, as it was written. */
export class Numeral {
  /** @param {string} text */
  constructor(text) {
    this.text = text;
  }
}

/** Bytes, which the API writes as {"base64": "..."}. */
export class Bytes {
  /** @param {string} base64 */
  constructor(base64) {
    this.base64 = base64;
  }

  get hex() {
    return `0x${Array.from(atob(this.base64), (byte) => byte.charCodeAt(0).toString(16).padStart(2, "0")).join("")}`;
  }
}

/**
 * Finds the bytes in a cell or a Redis reply. A document has none, whatever its fields are called.
 * @param {unknown} value
 * @returns {unknown}
 */
export function withBytes(value) {
  if (Array.isArray(value)) return value.map(withBytes);
  if (!(value instanceof Map)) return value;
  const base64 = value.size === 1 && value.get("base64");
  if (typeof base64 === "string" && base64.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(base64)) return new Bytes(base64);
  return new Map(Array.from(value, ([name, part]) => [name, withBytes(part)]));
}

/** @typedef {null | boolean | string | Numeral | unknown[] | Map<string, unknown>} Exact */

const stringOrNumber = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/**
 * Parses JSON after making every number a string, and marking each string and name with what it was.
 * @param {string} text
 * @returns {unknown}
 */
const parseMarked = (text) =>
  JSON.parse(text.replace(stringOrNumber, (token) => (token[0] === '"' ? `"s${token.slice(1)}` : `"n${token}"`)));

/**
 * @param {unknown} marked
 * @param {boolean} exact
 * @returns {unknown}
 */
function unmark(marked, exact) {
  if (typeof marked === "string") {
    const text = marked.slice(1);
    if (marked[0] === "s") return text;
    return exact ? new Numeral(text) : Number(text);
  }
  if (Array.isArray(marked)) return marked.map((item) => unmark(item, exact));
  if (marked === null || typeof marked !== "object") return marked;
  const members = Object.entries(marked).map(([markedName, value]) => {
    const name = markedName.slice(1);
    const holdsData = name === "value" || (name === "rows" && Array.isArray(value));
    return /** @type {const} */ ([name, unmark(value, exact || holdsData)]);
  });
  return exact ? new Map(members) : Object.fromEntries(members);
}

/**
 * Reads JSON with its numbers as Numerals and its objects as Maps.
 * @param {string} text
 */
export const parseExact = (text) => /** @type {Exact} */ (unmark(parseMarked(text), true));

/**
 * Reads an answer of the API's. What its `rows` and `value` members hold is exact.
 * @param {string} text
 */
export const parseAnswer = (text) => unmark(parseMarked(text), false);

/**
 * Writes an exact value, on one line.
 * @param {unknown} value
 * @returns {string}
 */
export function stringify(value) {
  if (value instanceof Numeral) return value.text;
  if (value instanceof Bytes) return `{"base64": "${value.base64}"}`;
  if (Array.isArray(value)) return `[${value.map(stringify).join(", ")}]`;
  if (value instanceof Map) return `{${Array.from(value, ([name, item]) => `${JSON.stringify(name)}: ${stringify(item)}`).join(", ")}}`;
  return JSON.stringify(value);
}
