/** @import { Workbench } from "../sandbox/workbench.js" */
/** @import { Draft } from "./drafts.js" */
import { ask } from "../ui/dialog.js";
import { button, clipped, fill, h } from "../ui/dom.js";
import { recall, remember } from "../ui/storage.js";
import { Slot, slotsOf } from "./drafts.js";
import { Tab } from "./tab.js";

/** A sandbox's query tabs, of which one is on show. */
export class Tabs {
  /** @type {Tab[]} */
  all = [];
  #bench;
  #strip = h("div", { className: "tabs", role: "group", ariaLabel: "Query tabs" });
  #panel = h("div");
  /** @type {Api<"Object">[]} */
  #objects = [];
  dom = h("div", "work", this.#strip, this.#panel);

  /**
   * @param {Workbench} bench
   * @param {string} example What the first tab starts with.
   */
  constructor(bench, example) {
    this.#bench = bench;
    for (const slot of slotsOf(bench.draftOwner)) this.#add(slot.read(), slot);
    const last = recall("sessionStorage", "tab");
    this.current =
      this.all.find((tab) => String(tab.draft.opened) === last) ?? this.all.at(-1) ?? this.#add(this.#draft({ text: example }));
    this.#select(this.current);
  }

  /**
   * @param {Partial<Draft>} given
   * @returns {Draft}
   */
  #draft(given) {
    let n = 1;
    while (this.all.some((tab) => tab.draft.title === `Query ${n}`)) n++;
    return { title: `Query ${n}`, text: "", opened: Date.now(), ...given };
  }

  /** @param {Draft} draft */
  #add(draft, slot = new Slot(this.#bench.draftOwner)) {
    const tab = new Tab(this.#bench, draft, slot, () => this.#drawStrip());
    tab.editor.setSchema(this.#objects);
    this.all.push(tab);
    return tab;
  }

  /** @param {Tab} tab */
  #select(tab) {
    this.current = tab;
    remember("sessionStorage", "tab", String(tab.draft.opened));
    if (tab.dom.parentNode !== this.#panel) fill(this.#panel, tab.dom);
    this.#drawStrip();
  }

  /**
   * Shows the tab that fits, or else a new one.
   * @param {Partial<Draft>} draft
   * @param {(open: Draft) => boolean} fits
   */
  open(draft, fits = () => false) {
    const tab = this.all.find((each) => fits(each.draft)) ?? this.#add(this.#draft(draft));
    tab.keep();
    this.#enter(tab);
  }

  /** @param {Tab} tab */
  #enter(tab) {
    this.#select(tab);
    this.focus();
  }

  focus() {
    // On a phone, focus would cover half the page with the keyboard.
    if (matchMedia("(hover: none) and (pointer: coarse)").matches) this.dom.scrollIntoView({ block: "nearest" });
    else this.current.editor.focus();
  }

  /** @param {Api<"Object">[]} objects */
  setSchema(objects) {
    this.#objects = objects;
    for (const tab of this.all) tab.editor.setSchema(objects);
  }

  /** @param {Tab} tab */
  async #close(tab) {
    const losses = [
      tab.unsaved && "Its text is not saved.",
      tab.runner.session.running && "What it is running will be stopped.",
      tab.runner.session.inTransaction && "Its transaction will be rolled back.",
    ].filter(Boolean);
    const content = h("p", {}, losses.join(" "));
    if (losses.length > 0 && !(await ask({ title: `Close ${tab.draft.title}?`, content, verb: "Close the tab", danger: true }))) return;
    const place = this.all.indexOf(tab);
    this.all.splice(place, 1);
    tab.discard();
    this.#enter(tab === this.current ? (this.all[place] ?? this.all.at(-1) ?? this.#add(this.#draft({}))) : this.current);
  }

  /** @param {Tab} tab */
  #label(tab) {
    const { title, unsaved } = tab.draft;
    const { running, inTransaction } = tab.runner.session;
    const state = running ? "running" : inTransaction ? "in a transaction" : unsaved ? "not saved" : "";
    const dot = h("span", { className: `dot ${state.split(" ").at(-1)}`, title: state });
    const ariaLabel = state ? `${title}, ${state}` : title;
    const choose = button([clipped(title), dot], () => this.#enter(tab), { ariaLabel, ariaCurrent: String(tab === this.current) });
    return h(
      "div",
      "tab",
      choose,
      button("×", () => this.#close(tab), { className: "icon", ariaLabel: `Close ${title}` }),
    );
  }

  #drawStrip() {
    const add = button("+", () => this.open({}), {
      className: "icon",
      ariaLabel: "New tab",
      title: "New tab, with a connection of its own",
    });
    const labels = h(
      "div",
      {},
      this.all.map((tab) => this.#label(tab)),
      add,
    );
    // A button that is replaced between a press and its release loses the click.
    if (labels.innerHTML !== this.#strip.innerHTML) fill(this.#strip, Array.from(labels.childNodes));
  }
}
