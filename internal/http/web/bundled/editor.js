/** @import { Editor, EditorOptions } from "../types/editor.js" */
import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  closeBracketsKeymap,
  closeCompletion,
  moveCompletionSelection,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { searchKeymap } from "@codemirror/search";
import { Compartment, Prec } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { languageOf } from "./languages.js";
import { marks, setMarks } from "./marks.js";

/**
 * No completion is chosen until the learner chooses it, so Enter after an alias such as b starts a line, and does not write BEGIN.
 * Tab takes the first. Without any, it leaves the editor, as the keyboard's users need.
 * @param {EditorView} view
 */
const takeCompletion = (view) => acceptCompletion(view) || (moveCompletionSelection(true)(view) && acceptCompletion(view));

/**
 * @param {EditorOptions} options
 * @returns {Editor}
 */
export function makeEditor({ text, engine, label, changed }) {
  const language = new Compartment();
  const view = new EditorView({
    doc: text,
    extensions: [
      EditorView.cspNonce.of(document.getElementById("style-nonce")?.nonce ?? ""),
      EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
      EditorView.updateListener.of((update) => update.docChanged && changed()),
      EditorView.lineWrapping,
      lineNumbers(),
      history(),
      indentOnInput(),
      bracketMatching(),
      closeBrackets(),
      autocompletion({ icons: false, selectOnOpen: false, filterStrict: true }),
      syntaxHighlighting(classHighlighter),
      marks,
      language.of(languageOf(engine, [])),
      Prec.highest(keymap.of([{ key: "Tab", run: takeCompletion }])),
      keymap.of([...closeBracketsKeymap, ...defaultKeymap, ...searchKeymap, ...historyKeymap]),
    ],
  });
  return {
    dom: view.dom,
    text: () => view.state.doc.toString(),
    selection: () => view.state.selection.main,
    moveTo(place) {
      view.dispatch({ selection: { anchor: Math.min(place, view.state.doc.length) }, scrollIntoView: true });
      view.focus();
    },
    focus() {
      view.focus();
      // An editor that has been out of the page is back at its first line.
      if (view.scrollDOM.scrollTop === 0) view.dispatch({ scrollIntoView: true });
    },
    mark(wanted) {
      closeCompletion(view);
      view.dispatch({ effects: [setMarks.of(wanted), ...(wanted.error ? [EditorView.scrollIntoView(wanted.error.at)] : [])] });
    },
    setSchema: (objects) => view.dispatch({ effects: language.reconfigure(languageOf(engine, objects)) }),
    destroy: () => view.destroy(),
  };
}
