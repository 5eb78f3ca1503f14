/** @import { Content } from "./dom.js" */
import { explain } from "../api/failure.js";
import { button, fill, h } from "./dom.js";

/** The line beside a control that shows its wait, and then what came of it. */
export class Feedback {
  dom = h("div", { className: "feedback", role: "status" });
  busy = false;

  /**
   * @param {Content} content
   * @param {"" | "waiting" | "waiting progress" | "failed"} state
   */
  say(content, state = "") {
    this.dom.className = `feedback ${state}`;
    // A screen reader would read out each of thousands of steps.
    this.dom.ariaLive = state === "waiting progress" ? "off" : null;
    fill(this.dom, content);
  }

  /**
   * Does one piece of work at a time, and shows what it returns or throws.
   * @param {string} waiting
   * @param {() => Promise<Content>} work
   */
  async during(waiting, work) {
    if (this.busy) return;
    this.busy = true;
    this.say(waiting, "waiting");
    try {
      this.say(await work());
    } catch (error) {
      this.say(explain(error), "failed");
    }
    this.busy = false;
    this.dom.scrollIntoView({ block: "nearest" });
  }

  /**
   * Makes a button whose work this line reports.
   * @param {string} label
   * @param {string} waiting
   * @param {() => Promise<Content>} work
   * @param {Partial<HTMLButtonElement>} [properties]
   */
  button(label, waiting, work, properties) {
    return button(label, () => this.during(waiting, work), properties);
  }
}
