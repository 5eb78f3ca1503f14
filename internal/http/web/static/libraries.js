// What needs other people's code comes from a bundle that make builds. A gate built without it has plain stand-ins.

import { textareaEditor } from "./query/textarea.js";
import { h } from "./ui/dom.js";

/** @typedef {typeof import("../bundled/index.js")} Libraries */

/** @type {Libraries} */
const plain = { makeEditor: textareaEditor, renderMarkdown: (text) => h("div", "markdown plain", text) };

/** @returns {Promise<Libraries>} */
export const loadLibraries = () => import(new URL("bundle/index.js", import.meta.url).href).catch(() => plain);
