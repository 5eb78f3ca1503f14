/** @import { Content } from "./dom.js" */
import { explain } from "../api/failure.js";
import { button, fill, h } from "./dom.js";

/** A part of the page that comes from the gate. It shows the wait, and offers to try again after a failure. */
export class Loader {
  dom = h("div", "stack loader");
  #load;
  #latest = 0;

  /** @param {() => Promise<Content | undefined>} load It returns undefined to leave what is shown. */
  constructor(load) {
    this.#load = load;
    this.#retry();
  }

  #retry() {
    const late = h("p", "quiet late", "The server is slow to answer. This page keeps waiting for it.");
    fill(this.dom, h("p", { className: "waiting", role: "status" }, "Loading…"), late);
    void this.reload();
  }

  async reload() {
    const mine = ++this.#latest;
    this.dom.ariaBusy = "true";
    const content = await this.#load().catch((error) =>
      h(
        "div",
        { className: "failure", role: "alert" },
        h("p", {}, explain(error)),
        button("Try again", () => this.#retry()),
      ),
    );
    if (mine !== this.#latest) return;
    this.dom.ariaBusy = null;
    if (content !== undefined) fill(this.dom, content);
  }
}
