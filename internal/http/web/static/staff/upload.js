// What the two forms that send a file share.

/** @import { Feedback } from "../ui/feedback.js" */
import { engineOf } from "../engines.js";
import { h } from "../ui/dom.js";
import { options } from "../ui/form.js";
import { size } from "../ui/format.js";

/**
 * Every engine that a gate serves has a built-in dataset.
 * @param {Api<"Dataset">[]} datasets
 */
export function engineChooser(datasets) {
  const served = new Set(datasets.map(({ engine }) => engine));
  return h(
    "select",
    {},
    options(
      Array.from(served, (engine) => [engine, engineOf(engine).title]),
      "postgres",
    ),
  );
}

/**
 * @param {Feedback} feedback
 * @param {string} text
 * @param {number} value
 * @param {number} max
 */
export const showProgress = (feedback, text, value, max) =>
  feedback.say([text, h("progress", { max: Math.max(1, max), value, ariaLabel: "Progress" })], "waiting progress");

/**
 * @param {HTMLInputElement} input
 * @param {Feedback} feedback
 * @param {AbortSignal} signal
 */
export async function sending(input, feedback, signal) {
  const file = input.files?.[0];
  if (!file) throw new Error("Choose a file first.");
  // A browser refuses to send a file that was edited after it was chosen, and reports that as a fault of the network.
  const reader = file.stream().getReader();
  await reader.read().catch(() => {
    input.value = "";
    throw new Error(`${file.name} has changed since you chose it. Choose it again.`);
  });
  await reader.cancel();
  signal.throwIfAborted();
  return {
    file,
    signal,
    sent: (/** @type {number} */ bytes) => showProgress(feedback, `Sent ${size(bytes)} of ${size(file.size)}…`, bytes, file.size),
  };
}

/** @param {readonly string[]} notes */
export const noteList = (notes) => notes.map((note) => h("p", "note", note));
