import { bar, button, h } from "./dom.js";
import { Feedback } from "./feedback.js";
import { copy } from "./transfer.js";

/**
 * Shows a text with its secret hidden, since screens get shared. Copying gives it whole.
 * @param {string} what
 * @param {string} text
 */
export function secret(what, text, hidden = text) {
  const feedback = new Feedback();
  const masked = text.replaceAll(hidden, "••••••••");
  const code = h("code", "secret", masked);
  const toggle = button("Show", () => {
    const reveal = code.textContent === masked;
    code.textContent = reveal ? text : masked;
    toggle.textContent = reveal ? "Hide" : "Show";
    toggle.ariaLabel = `${toggle.textContent} the ${what}`;
  });
  toggle.ariaLabel = `Show the ${what}`;
  return h(
    "div",
    "stack tight",
    code,
    bar(
      feedback.button(`Copy ${what}`, "", async () => copy(text)),
      toggle,
      feedback.dom,
    ),
  );
}

/** @param {string} token One that has just been made. */
export const shownOnce = (token) => [
  h("p", { className: "note good", role: "status" }, "Copy the token now. It is not shown again."),
  secret("token", token),
];
