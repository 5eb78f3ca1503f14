/** @import { Editor, EditorOptions } from "../../types/editor.js" */
import { h } from "../ui/dom.js";

/**
 * The editor of a gate that was built without the bundle. It marks and completes nothing.
 * @param {EditorOptions} options
 * @returns {Editor}
 */
export function textareaEditor({ text, label, changed }) {
  const box = h("textarea", { value: text, ariaLabel: label, spellcheck: false, autocapitalize: "off", rows: 9, oninput: changed });
  return {
    dom: box,
    text: () => box.value,
    selection: () => ({ from: box.selectionStart, to: box.selectionEnd }),
    moveTo(place) {
      box.setSelectionRange(place, place);
      box.focus();
    },
    focus: () => box.focus(),
    mark() {},
    setSchema() {},
    destroy() {},
  };
}
