// Text reaches the page only as text nodes.

/** @typedef {import("../../types/content.js").Content} Content */

/** @param {Content[]} content */
const nodes = (content) => /** @type {(Node | string)[]} */ (/** @type {unknown[]} */ (content).flat(Infinity).filter(Boolean));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]> | string} properties A string is a className.
 * @param {...Content} content
 */
export function h(tag, properties = {}, ...content) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  for (const node of nodes(content)) element.append(node);
  return element;
}

/** @param {Element} control */
const labelOf = (control) => control.ariaLabel ?? control.textContent;

/**
 * Gives the focus of a control that is gone to the one with the same label in an element, or else to the element.
 * @param {HTMLElement} element
 * @param {Element} gone
 */
export function refocus(element, gone) {
  const twin = Array.from(element.querySelectorAll(`${gone.tagName}:not(:disabled)`)).find((control) => labelOf(control) === labelOf(gone));
  focusOn(twin instanceof HTMLElement ? twin : element);
}

/** @param {HTMLElement} element It need not be a control. */
export function focusOn(element) {
  if (element.tabIndex < 0) element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

/**
 * Replaces what an element holds, and keeps the keyboard's focus inside it.
 * @param {HTMLElement} element
 * @param {...Content} content
 */
export function fill(element, ...content) {
  const focused = element.contains(document.activeElement) && document.activeElement;
  element.replaceChildren(...nodes(content));
  if (focused && !element.contains(document.activeElement)) refocus(element, focused);
}

/**
 * @param {Content} label
 * @param {() => unknown} onclick
 * @param {Partial<HTMLButtonElement>} [properties]
 */
export const button = (label, onclick, properties) => h("button", { type: "button", onclick: () => void onclick(), ...properties }, label);

/** @param {...Content} content */
export const quiet = (...content) => h("p", "quiet", ...content);

/** @param {...Content} content */
export const bar = (...content) => h("div", "bar", ...content);

/** @param {...Content} content What stands where a list has nothing. */
export const empty = (...content) => h("p", "empty", ...content);

/** @typedef {"plain" | "good" | "warn" | "bad" | "info"} Tone */

/**
 * @param {string} text
 * @param {Tone} tone
 */
export const badge = (text, tone = "plain") => h("span", `badge ${tone}`, text);

/**
 * A name that may be too long to show whole.
 * @param {string} text
 */
export const clipped = (text) => h("bdi", { className: "clipped", title: text }, text);

/**
 * @param {string} title
 * @param {...Content} content
 */
export const section = (title, ...content) => h("section", "stack", h("h2", {}, title), ...content);

/**
 * A box that scrolls, also by keyboard.
 * @param {string} label
 * @param {Content} content
 */
export const scroller = (label, content) => h("div", { className: "card scroll", tabIndex: 0, role: "group", ariaLabel: label }, content);
