import { h } from "./dom.js";

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {string} [hint]
 */
export const field = (label, control, hint) => h("label", "field", h("span", {}, label), control, hint && h("small", "quiet", hint));

/**
 * @param {string} label
 * @param {HTMLInputElement} box
 */
export const checkbox = (label, box) => h("label", "check", Object.assign(box, { type: "checkbox" }), label);

/**
 * A field for a name, which a phone must not correct.
 * @param {Partial<HTMLInputElement>} [properties]
 */
export const nameInput = (properties) =>
  h("input", { autocapitalize: "off", autocomplete: "off", spellcheck: false, maxLength: 200, ...properties });

/**
 * @param {Iterable<readonly [value: string, label: string]>} choices
 * @param {string} [chosen]
 */
export const options = (choices, chosen) =>
  Array.from(choices, ([value, label]) => h("option", { value, selected: value === chosen }, label));
