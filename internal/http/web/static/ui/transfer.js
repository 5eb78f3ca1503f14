// The two ways in which something leaves the page.

import { h } from "./dom.js";

/** @param {File} file */
export function download(file) {
  const link = h("a", { href: URL.createObjectURL(file), download: file.name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  return `Downloaded ${file.name}.`;
}

/**
 * Browsers give navigator.clipboard only to HTTPS and localhost, and a classroom's gate is often neither. The copy event works everywhere.
 * @param {string} text
 */
export function copy(text) {
  /** @param {ClipboardEvent} event */
  const supply = (event) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
    event.stopPropagation();
  };
  document.addEventListener("copy", supply, true);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", supply, true);
  if (!copied) throw new Error("The browser did not allow copying. Select the text, and copy it by hand.");
  return "Copied.";
}
