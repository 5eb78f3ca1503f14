/** @import { Content } from "./dom.js" */
import { bar, button, fill, h, refocus } from "./dom.js";
import { Feedback } from "./feedback.js";

/**
 * @param {string} title
 * @param {string} className
 * @param {Content} content
 */
function open(title, className, content) {
  const opener = document.activeElement;
  const under = opener?.closest("dialog");
  const body = h("div", "stack", content);
  const dialog = h("dialog", { className, ariaLabel: title }, h("h2", {}, title), body);
  const close = button("×", () => dialog.close(), { className: "icon close", ariaLabel: "Close" });
  dialog.append(close);
  dialog.addEventListener("cancel", (event) => close.disabled && event.preventDefault());
  /** @type {Promise<void>} */
  const closed = new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      if (under && opener && !opener.isConnected) refocus(under, opener);
      resolve();
    };
  });
  document.body.append(dialog);
  dialog.showModal();
  return { dialog, body, close, closed };
}

export function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

/**
 * Shows something until it is closed.
 * @param {string} title
 * @param {Content} content
 */
export const show = (title, content) => open(title, "wide", content).closed;

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {Content} content
 * @property {string} verb The label of the button that says yes.
 * @property {boolean} [danger]
 * @property {boolean} [stoppable] Whether closing the dialog stops its work. If not, it cannot be closed meanwhile, as that would seem to.
 * @property {(feedback: Feedback, cancelled: AbortSignal) => Promise<Content>} [submit] The dialog stays open while this works, and after
 * it fails. What it returns takes the form's place, or if that is nothing, the dialog closes.
 */

/**
 * Asks before doing something, and reports whether it was done.
 * @param {Question} question
 */
export async function ask({ title, content, verb, danger = false, stoppable = false, submit }) {
  const feedback = new Feedback();
  const cancelled = new AbortController();
  const cancel = button("Cancel", () => dialog.close(), { autofocus: danger });
  const form = h("form", "stack", content, feedback.dom, h("div", "bar end", cancel, h("button", danger ? "danger" : "primary", verb)));
  const { dialog, body, close, closed } = open(title, "", form);
  let done = false;
  form.onsubmit = (event) => {
    event.preventDefault();
    void feedback.during("Working…", async () => {
      cancel.disabled = close.disabled = !stoppable;
      const outcome = await Promise.resolve(submit?.(feedback, cancelled.signal)).finally(() => {
        cancel.disabled = close.disabled = false;
      });
      done = true;
      if (outcome) fill(body, outcome, bar(button("Done", () => dialog.close())));
      else dialog.close();
      return "";
    });
  };
  await closed;
  cancelled.abort();
  return done;
}
