// How a token gets into the page, and where it is kept.

import { forget, recall, remember } from "./ui/storage.js";

/** This tab's own token comes first, so that a learner's link can be open beside the class. */
export const keptToken = () => recall("sessionStorage", "token") ?? recall("localStorage", "token");

/**
 * @param {string} token
 * @param {boolean} lasting Whether it outlives the tab.
 */
export function keepToken(token, lasting) {
  remember("sessionStorage", "token", token);
  if (lasting) remember("localStorage", "token", token);
}

/** @param {string} [token] The default is any. */
export function forgetToken(token) {
  for (const area of /** @type {const} */ (["sessionStorage", "localStorage"])) {
    if (!token || recall(area, "token") === token) forget(area, "token");
  }
}

/** Takes a link's token out of the address, so that it is not on show when a screen is shared. */
export function takeLinkToken() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const token = fragment.get("token") ?? undefined;
  if (token === undefined) return undefined;
  fragment.delete("token");
  history.replaceState(null, "", `#${fragment}`);
  return token;
}

/**
 * Finds the token in a pasted link or token. Mail and chat add quotes, a full stop or a line break.
 * @param {string} pasted
 */
export function readToken(pasted) {
  const text = pasted.replace(/[\s\u200b]/g, "");
  const inLink = text.match(/[#&;]token=(.*)/)?.[1];
  if (inLink === "" || (inLink === undefined && /:\/\/|sandbox=/.test(text))) {
    throw new Error("This link is cut short: the token at its end is missing. Copy the whole link.");
  }
  const token = (inLink ?? text).match(/^[^\p{L}\p{N}]*([\w-]+)(?:&.*|[^\p{L}\p{N}]*)$/u)?.[1];
  if (!token) throw new Error("This is neither a link nor a token. A token has only letters, digits and underscores.");
  return token;
}
