// Everything that needs other people's code. make bundles it into static/bundle.

export { makeEditor } from "./editor.js";
export { renderMarkdown } from "./markdown.js";
