/** @import { Token } from "markdown-it" */
import MarkdownIt from "markdown-it";

const parser = new MarkdownIt({ html: false });

/**
 * Makes the element that a token opens. A picture would be a request to another site, so it becomes a link.
 * @param {Token} token
 */
function elementOf(token) {
  const address = token.attrGet("href") ?? token.attrGet("src");
  if (address !== null) {
    const safe = /^(https?|mailto):/i.test(address);
    return safe
      ? Object.assign(document.createElement("a"), { href: address, target: "_blank", rel: "noopener" })
      : document.createElement("span");
  }
  // A prompt's headings stand below those of the page.
  const element = document.createElement(/^h\d$/.test(token.tag) ? "h3" : token.tag);
  if (element instanceof HTMLOListElement) element.start = Number(token.attrGet("start") ?? 1);
  if (token.block && token.tag === "code") element.className = "block";
  return element;
}

/**
 * @param {Element} root
 * @param {Token[]} tokens
 */
function build(root, tokens) {
  let parent = root;
  for (const token of tokens.filter(({ hidden }) => !hidden)) {
    if (token.nesting < 0) parent = parent.parentElement ?? root;
    else if (token.nesting > 0) parent = parent.appendChild(elementOf(token));
    else if (token.type === "inline") build(parent, token.children ?? []);
    else if (token.type === "softbreak") parent.append("\n");
    else if (token.tag) parent.appendChild(elementOf(token)).append(token.content || (token.attrGet("src") ?? ""));
    else parent.append(token.content);
  }
}

/**
 * Builds elements from Markdown's tokens, so that no text is ever parsed as HTML.
 * @param {string} text
 */
export function renderMarkdown(text) {
  const root = Object.assign(document.createElement("div"), { className: "markdown" });
  build(root, parser.parse(text, {}));
  return root;
}
