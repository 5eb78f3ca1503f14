/** @import { Step } from "./plan.js" */
import { badge, h, quiet, scroller } from "../ui/dom.js";
import { counted, number } from "../ui/format.js";
import { readPlan } from "./plan.js";

/** The share of a plan from which a step is marked. */
const costly = 0.25;

/** @param {Step} step */
function rowsOf({ expectedRows, actualRows, loops }) {
  const parts = [
    expectedRows !== undefined && `${counted(expectedRows, "row")} expected`,
    actualRows !== undefined && `${number(actualRows)} found`,
    loops !== undefined && loops > 1 && `in each of ${number(loops)} loops`,
  ];
  return parts.filter(Boolean).join(", ");
}

/**
 * Draws a plan as a tree, with the share that each step takes by itself.
 * @param {string[]} lines
 */
export function planTree(lines) {
  const { root, timed, footer, sum } = readPlan(lines);
  /**
   * @param {Step} step
   * @returns {HTMLElement}
   */
  function draw(step) {
    const share = step.own / sum;
    const marked = share >= costly && root.inputs.length > 0;
    const level = h("span");
    level.style.width = `${share * 100}%`;
    const weight = sum > 0 && h("span", "share", h("span", "gauge", level), `${Math.round(share * 100)}%`);
    const head = h("div", "bar", h("strong", {}, step.title), marked && badge("Costly", "warn"), h("span", "quiet", rowsOf(step)), weight);
    const box = h("div", marked ? "step costly" : "step", head, step.details.length > 0 && h("code", {}, step.details.join("\n")));
    return h("li", {}, box, step.inputs.length > 0 && h("ul", {}, step.inputs.map(draw)));
  }
  const legend = sum > 0 && `Rows flow upward. A percentage is the step's own share of the ${timed ? "measured time" : "estimated cost"}.`;
  return scroller(
    "Query plan",
    h("div", "plan stack tight", h("ul", {}, draw(root)), quiet(legend), footer.length > 0 && h("code", {}, footer.join("\n"))),
  );
}
