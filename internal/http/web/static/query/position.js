// The API counts lines and Unicode characters from 1. Editors count UTF-16 units from 0.

/**
 * @param {string} text
 * @param {number} place
 * @returns {Api<"Position">}
 */
export function positionOf(text, place) {
  const lines = text.slice(0, place).split("\n");
  return { line: lines.length, column: Array.from(lines.at(-1) ?? "").length + 1 };
}

/**
 * @param {string} text
 * @param {Api<"Position">} position
 */
export function placeOf(text, { line, column }) {
  const lines = text.split("\n", line);
  const last = Array.from(lines.pop() ?? "").slice(0, column - 1);
  return [...lines, last.join("")].join("\n").length;
}
