/** @import { Content } from "./dom.js" */
import { explain } from "../api/failure.js";
import { button, fill, h } from "./dom.js";

/** A part of the page that comes from the gate. It shows the wait, and offers to try again after a failure. */
export class Loader {
  dom = h("div", "stack loader");
  #load;
  #latest = new AbortController();
  /** @type {Content} */
  #shown;

  /** @param {(overtaken: AbortSignal) => Promise<Content>} load It returns undefined, or what is shown, to leave that. */
  constructor(load) {
    this.#load = load;
    this.#retry();
  }

  #retry() {
    const late = h("p", "quiet late", "The server is slow to answer. This page keeps waiting for it.");
    fill(this.dom, h("p", { className: "waiting", role: "status" }, "Loading…"), late);
    this.#shown = undefined;
    void this.reload();
  }

  async reload() {
    this.#latest.abort();
    this.#latest = new AbortController();
    const { signal } = this.#latest;
    this.dom.ariaBusy = "true";
    const content = await this.#load(signal).catch((error) =>
      h(
        "div",
        { className: "failure", role: "alert" },
        h("p", {}, explain(error)),
        button("Try again", () => this.#retry()),
      ),
    );
    if (signal.aborted) return;
    this.dom.ariaBusy = null;
    if (content === undefined || content === this.#shown) return;
    this.#shown = content;
    const scrolled = () => this.dom.querySelector(".scroll, .schema");
    const place = { left: scrolled()?.scrollLeft, top: scrolled()?.scrollTop };
    fill(this.dom, content);
    scrolled()?.scrollTo(place);
  }
}

/**
 * A Loader for what is read again unasked. It draws only a change, since a control that is replaced under the pointer loses its click.
 * @template Data
 * @param {() => Promise<Data>} read
 * @param {(data: Data) => Content} draw
 */
export function steadyLoader(read, draw) {
  /** @type {{ text: string, content: Content } | undefined} */
  let drawn;
  return new Loader(async (overtaken) => {
    const data = await read();
    overtaken.throwIfAborted();
    const text = JSON.stringify(data);
    if (drawn?.text !== text) drawn = { text, content: draw(data) };
    return drawn.content;
  });
}
