// Who has run into which rule.

/** @import { Class } from "./class.js" */
import { bar, clipped, empty, h, quiet, section } from "../ui/dom.js";
import { moment, number } from "../ui/format.js";
import { records } from "../ui/table.js";
import { learnerName, PagedList, viewLink } from "./paging.js";

const rulesForEach = 3;

/** @param {Api<"RefusedLearner">} learner */
const latest = ({ rules }) => [
  rules
    .slice(0, rulesForEach)
    .map(({ rule, count, excerpt }) => h("p", {}, h("code", {}, excerpt), h("small", "quiet", `${rule} × ${number(count)}`))),
  rules.length > rulesForEach && quiet(`and ${number(rules.length - rulesForEach)} more`),
];

/** @param {Class} group */
export function refusalsView({ api, course }) {
  const list = new PagedList(async (query) => {
    const { total, rules, learners } = await api.call("GET /v1/refusals/learners", { query: { ...query, course } });
    if (rules.length === 0) return { total, content: empty("Nothing has been refused.") };
    const byLearner = records("Refusals by learner", learners, [
      ["Learner", learnerName],
      !course && ["Course", (learner) => clipped(learner.course ?? "–")],
      ["Latest statements", latest, "main"],
      ["Refusals", ({ count }) => number(count), "number"],
      ["Last", ({ last }) => moment(last)],
      ["Actions", (learner) => viewLink(learner, "History"), "actions"],
    ]);
    const byRule = records("Refusals by rule", rules, [
      ["Rule", ({ rule }) => h("code", {}, rule), "main"],
      ["Learners", ({ learners }) => number(learners), "number"],
      ["Refusals", ({ count }) => number(count), "number"],
    ]);
    return {
      total,
      content: h("div", "pair", section("By learner", total > 0 ? byLearner : empty("No learner matches.")), section("By rule", byRule)),
    };
  });
  return h("div", "stack", bar(list.searchBox(), h("div", "bar end", list.refreshButton())), list.loader.dom);
}
