// Keeps the text of query tabs in the browser, so that it survives closing the page.

import { forget, keys, recall, remember } from "../ui/storage.js";

/**
 * @typedef {object} Draft
 * @property {string} title
 * @property {string} text
 * @property {number} opened When its tab was opened, which gives the tabs their order.
 * @property {boolean} [unsaved] Whether it has changed since it was last saved or submitted.
 * @property {{ path: string, version: string }} [file] The script that it was opened from or saved as.
 * @property {{ assignment: string, id: string }} [exercise] What it answers.
 */

const prefix = "draft ";

/** A place for one draft. Several pages can have read it, and none writes over what another has written since. */
export class Slot {
  #owner;
  #key;
  /** @type {string | undefined} */
  #known;

  /**
   * @param {string} owner Whose drafts these are, and in which sandbox.
   * @param {string} [key]
   */
  constructor(owner, key) {
    this.#owner = owner;
    this.#key = key;
    this.#known = key && recall("localStorage", key);
  }

  /** @returns {Draft} */
  read() {
    return JSON.parse(this.#known ?? "");
  }

  #ownKey() {
    return this.#key && recall("localStorage", this.#key) === this.#known ? this.#key : undefined;
  }

  /**
   * Reports whether there was room.
   * @param {Draft} draft
   */
  write(draft) {
    const key = this.#ownKey() ?? `${prefix}${this.#owner} ${crypto.getRandomValues(new Uint32Array(2)).join("")}`;
    const text = JSON.stringify(draft);
    if (!remember("localStorage", key, text)) return false;
    this.#key = key;
    this.#known = text;
    return true;
  }

  clear() {
    const key = this.#ownKey();
    if (key) forget("localStorage", key);
  }
}

/** @param {string} owner */
export const slotsOf = (owner) =>
  keys("localStorage", `${prefix}${owner} `)
    .map((key) => new Slot(owner, key))
    .sort((a, b) => a.read().opened - b.read().opened);

export const hasUnsavedDrafts = () => keys("localStorage", prefix).some((key) => new Slot("", key).read().unsaved);

export function discardDrafts() {
  for (const key of keys("localStorage", prefix)) forget("localStorage", key);
}
