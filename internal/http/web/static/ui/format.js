/** @param {number} n */
export const number = (n) => n.toLocaleString(undefined, { maximumFractionDigits: 2 });

/**
 * @param {number} n
 * @param {string} one
 */
export const counted = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;

/** @param {string} text */
export function sentence(text) {
  // A file's name or a setting at the start keeps its letter case.
  const capitalized = /^[a-z']+ /.test(text) ? text.charAt(0).toUpperCase() + text.slice(1) : text;
  return /[.!?]$/.test(text) ? capitalized : `${capitalized}.`;
}

/** @param {number} bytes */
export function size(bytes) {
  const units = ["B", "kB", "MB", "GB", "TB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${(bytes / 1000 ** power).toLocaleString(undefined, { maximumFractionDigits: 1 })} ${units[power]}`;
}

/** @param {number} milliseconds */
export const duration = (milliseconds) => (milliseconds < 1000 ? `${Math.ceil(milliseconds)} ms` : `${number(milliseconds / 1000)} s`);

/** @param {string} time */
export const day = (time) => new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });

/**
 * Gives a time of today without its date.
 * @param {string} time
 */
export function moment(time) {
  const date = new Date(time);
  if (date.toDateString() === new Date().toDateString()) return date.toLocaleTimeString();
  return date.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/**
 * Names the zone, since a deadline may have been set in another.
 * @param {string} time
 */
export const deadline = (time) =>
  new Date(time).toLocaleString(undefined, {
    year: "numeric",
    month: "short",
    day: "numeric",
    hour: "numeric",
    minute: "2-digit",
    timeZoneName: "short",
  });

/**
 * @param {string} text
 * @param {number} length
 */
export const shorten = (text, length) => (text.length > length ? `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…` : text);
