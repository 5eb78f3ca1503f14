// Marks the statement that was last run, and the place of its error.

/** @import { Editor } from "../types/editor.js" */
/** @import { EditorState, StateEffectType } from "@codemirror/state" */
import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView } from "@codemirror/view";

/** @typedef {Parameters<Editor["mark"]>[0]} Marks */

/** @type {StateEffectType<Marks>} */
export const setMarks = StateEffect.define();

/**
 * @param {EditorState} state
 * @param {Marks} wanted
 */
function decorate(state, { ran, error }) {
  const { length } = state.doc;
  const ranges = [];
  if (ran && ran.from < Math.min(ran.to, length)) ranges.push(Decoration.mark({ class: "ran" }).range(ran.from, Math.min(ran.to, length)));
  if (error && length > 0) {
    // An error at the end of the input is marked on the last character.
    const at = Math.min(error.at, length - 1);
    const to = Math.max(state.wordAt(at)?.to ?? 0, at + 1);
    ranges.push(Decoration.line({ class: "error-line" }).range(state.doc.lineAt(at).from));
    ranges.push(Decoration.mark({ class: "error-mark", attributes: { title: error.message } }).range(at, to));
  }
  return Decoration.set(ranges, true);
}

export const marks = StateField.define({
  create: () => Decoration.none,
  update(decorations, transaction) {
    const wanted = transaction.effects.find((effect) => effect.is(setMarks));
    if (wanted) return decorate(transaction.state, wanted.value);
    return transaction.docChanged ? Decoration.none : decorations;
  },
  provide: (field) => EditorView.decorations.from(field),
});
