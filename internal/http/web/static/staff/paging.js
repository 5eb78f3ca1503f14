// Lists that the gate filters and cuts into pages. Their state is in the address, so going back finds them as they were.

/** @import { Place } from "../place.js" */
/** @import { Content } from "../ui/dom.js" */
import { amend, here, href } from "../place.js";
import { button, clipped, h } from "../ui/dom.js";
import { number } from "../ui/format.js";
import { Loader } from "../ui/loader.js";

const limit = 50;
const typingPause = 200;

export class PagedList {
  /** @type {Loader} */
  loader;
  #timer = 0;

  /** @param {(query: { search?: string, offset: number, limit: number }, place: Place) => Promise<{ total: number, content: Content }>} load */
  constructor(load) {
    this.loader = new Loader(async () => {
      const place = here();
      const offset = Number.parseInt(place.offset ?? "", 10) || 0;
      const { total, content } = await load({ search: place.search, offset, limit }, place);
      return [content, this.#pager(offset, total)];
    });
  }

  /** @param {Place} changes */
  async change(changes) {
    amend({ offset: undefined, ...changes });
    await this.loader.reload();
    const rows = this.loader.dom.querySelector(".scroll");
    rows?.scrollTo({ top: 0 });
    if (changes.offset) rows?.querySelector("tbody tr")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  /**
   * @param {number} offset
   * @param {number} total
   */
  #pager(offset, total) {
    if (offset === 0 && total <= limit) return undefined;
    const turn = (/** @type {string} */ label, /** @type {number} */ to, /** @type {boolean} */ disabled) =>
      button(label, () => this.change({ offset: String(to) }), { disabled });
    const range =
      offset < total && h("span", "quiet", `${number(offset + 1)} to ${number(Math.min(total, offset + limit))} of ${number(total)}`);
    return h(
      "div",
      "bar end",
      range,
      turn("Previous", Math.max(0, offset - limit), offset === 0),
      turn("Next", offset + limit, offset + limit >= total),
    );
  }

  searchBox() {
    const box = h("input", {
      type: "search",
      ariaLabel: "Find a learner",
      placeholder: "Find a learner",
      maxLength: 200,
      value: here().search ?? "",
    });
    box.oninput = () => {
      clearTimeout(this.#timer);
      this.#timer = window.setTimeout(() => box.isConnected && this.change({ search: box.value.trim() || undefined }), typingPause);
    };
    return box;
  }

  refreshButton() {
    return button("Refresh", () => this.loader.reload());
  }
}

/**
 * Names a learner, with a link to their sandbox if they have one.
 * @param {{ learner: string, name: string, sandbox?: string }} who
 */
export function learnerName({ learner, name, sandbox }) {
  const shown = clipped(name || learner);
  return h(
    "div",
    "learner",
    sandbox ? h("a", { href: href({ sandbox }) }, shown) : shown,
    name && name !== learner && h("small", "quiet", clipped(learner)),
  );
}

/**
 * @param {{ learner: string, sandbox?: string }} who
 * @param {"History" | "Submissions"} label
 */
export const viewLink = ({ learner, sandbox }, label) =>
  sandbox && h("a", { href: href({ sandbox, view: label.toLowerCase() }), ariaLabel: `${label} of ${learner}` }, label);
