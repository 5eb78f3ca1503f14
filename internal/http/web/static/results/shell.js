// Writes the wrappers of extended JSON as the Mongo shell does.

import { Numeral } from "../api/json.js";

const constructors = new Map([
  ["$oid", "ObjectId"],
  ["$date", "ISODate"],
  ["$numberLong", "NumberLong"],
  ["$numberDecimal", "NumberDecimal"],
  ["$numberDouble", "Double"],
]);

/**
 * Returns nothing for a document that is not a wrapper.
 * @param {Map<string, unknown>} document
 */
export function shellForm(document) {
  const [name = "", inner] = (document.size === 1 && document.entries().next().value) || [];
  if (typeof inner === "string") return constructors.has(name) ? `${constructors.get(name)}("${inner}")` : undefined;
  if (!(inner instanceof Map)) return undefined;
  const part = (/** @type {string} */ key) => {
    const value = inner.get(key);
    return value instanceof Numeral ? value.text : String(value);
  };
  switch (name) {
    case "$date": {
      // A date before 1970 or after 9999 comes in milliseconds.
      const date = new Date(Number(part("$numberLong")));
      return Number.isNaN(date.getTime()) ? undefined : `ISODate("${date.toISOString().replace(".000Z", "Z")}")`;
    }
    case "$binary":
      return inner.has("subType") ? `BinData(${Number.parseInt(part("subType"), 16)}, "${part("base64")}")` : undefined;
    case "$regularExpression":
      return inner.has("pattern") ? `/${part("pattern")}/${part("options")}` : undefined;
    case "$timestamp":
      return inner.has("t") ? `Timestamp(${part("t")}, ${part("i")})` : undefined;
    default:
      return undefined;
  }
}
