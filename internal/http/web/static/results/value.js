// Shows one value so that its type can be seen.

import { Bytes, Numeral, stringify } from "../api/json.js";
import { button, fill, h } from "../ui/dom.js";
import { counted, shorten } from "../ui/format.js";
import { gradually } from "../ui/table.js";
import { shellForm } from "./shell.js";

const longest = 500;

/**
 * Puts the start of a long text into an element, with a button for the rest.
 * @param {HTMLElement} element
 * @param {string} text
 */
export function abridged(element, text) {
  element.append(shorten(text, longest));
  if (text.length > longest)
    element.append(button(`Show all ${counted(text.length, "character")}`, () => fill(element, text), { className: "link" }));
  return element;
}

/**
 * Returns how a value is written and what kind it is, unless it has parts to unfold.
 * @param {unknown} value
 * @returns {[text: string, kind: string] | undefined}
 */
function leaf(value) {
  if (value === null) return ["null", "null"];
  if (value instanceof Numeral) return [value.text, "numeral"];
  if (value instanceof Bytes) return [value.hex, "wrapped"];
  if (Array.isArray(value)) return value.length === 0 ? ["[]", ""] : undefined;
  if (!(value instanceof Map)) return [JSON.stringify(value), typeof value];
  const written = shellForm(value);
  if (written) return [written, "wrapped"];
  return value.size === 0 ? ["{}", ""] : undefined;
}

/**
 * @param {unknown} value
 * @returns {[name: string, value: unknown][]}
 */
const partsOf = (value) =>
  Array.isArray(value) ? value.map((item, i) => [String(i), item]) : value instanceof Map ? Array.from(value) : [];

/** @param {unknown} value */
function preview(value) {
  const isList = Array.isArray(value);
  const parts = partsOf(value).slice(0, 12);
  const texts = parts.map(
    ([name, part]) => `${isList ? "" : `${name}: `}${shorten(leaf(part)?.[0] ?? (Array.isArray(part) ? "[…]" : "{…}"), 40)}`,
  );
  return isList ? `[${texts.join(", ")}]` : `{ ${texts.join(", ")} }`;
}

/**
 * Draws a value as a tree. A branch is drawn only once it is opened.
 * @param {unknown} value
 * @param {number} depth How many levels start open.
 * @param {string} [name]
 * @returns {HTMLElement}
 */
export function tree(value, depth, name) {
  const label = name !== undefined && h("span", "field-name", `${name}: `);
  const [text, kind] = leaf(value) ?? [];
  if (text !== undefined) return h("div", "leaf", label, abridged(h("span", kind), text));
  const parts = partsOf(value);
  const count = h("span", "count", counted(parts.length, Array.isArray(value) ? "item" : "field"));
  const branch = h(
    "details",
    { className: "branch", open: depth > 0 },
    h("summary", {}, label, count, h("span", "preview", preview(value))),
  );
  const unfold = () => {
    if (!branch.open || branch.childElementCount > 1) return;
    const list = h("div");
    branch.append(
      h(
        "div",
        "parts",
        list,
        gradually(list, parts, ([partName, part]) => tree(part, depth - 1, partName)),
      ),
    );
  };
  branch.ontoggle = unfold;
  unfold();
  return branch;
}

/**
 * Returns a value as plain text, for a file.
 * @param {unknown} value
 */
export const textOf = (value) => (typeof value === "string" ? value : value instanceof Bytes ? value.hex : stringify(value));
