// The list of a course's sandboxes.

/** @import { Class } from "./class.js" */
import { engineOf } from "../engines.js";
import { here } from "../place.js";
import { badge, bar, button, clipped, empty, h } from "../ui/dom.js";
import { options } from "../ui/form.js";
import { day, moment, number, size } from "../ui/format.js";
import { records } from "../ui/table.js";
import { enrol } from "./enrol.js";
import { manage } from "./manage.js";
import { learnerName, PagedList, viewLink } from "./paging.js";

const orders = /** @type {const} */ ([
  ["learner", "By id"],
  ["last_used", "By last use"],
  ["storage", "By storage"],
]);

/** @param {Api<"SandboxTotals">} totals */
function totalCards({ learners, sandboxes, never_used, added_bytes }) {
  const cards = {
    Learners: number(learners),
    Sandboxes: number(sandboxes),
    "Never used": number(never_used),
    "Added by learners": size(added_bytes),
  };
  return h(
    "div",
    "totals",
    Object.entries(cards).map(([label, value]) => h("p", "card total", h("strong", {}, value), h("span", {}, label))),
  );
}

/** @param {Api<"Sandbox">} sandbox */
const database = ({ engine, dataset, profile, frozen, staff_copy }) =>
  bar(
    clipped([engineOf(engine).title, dataset].filter(Boolean).join(", ")),
    profile !== "default" && badge(profile),
    frozen && badge("Frozen", "info"),
    staff_copy && badge("Staff copy"),
  );

/** @param {Class} group */
export function learnersView(group) {
  const { api, course, manages } = group;

  /** @param {Api<"Sandbox">} sandbox */
  function actions(sandbox) {
    const who = { learner: sandbox.learner, sandbox: sandbox.id };
    const open = () => manage(api, sandbox).then(() => list.loader.reload());
    return bar(
      viewLink(who, "History"),
      sandbox.course && viewLink(who, "Submissions"),
      manages && button("Manage", open, { className: "link", ariaLabel: `Manage ${who.learner}` }),
    );
  }

  const list = new PagedList(async (query, place) => {
    const sort = orders.find(([name]) => name === place.sort)?.[0] ?? "learner";
    const { sandboxes, total = 0, totals } = await api.call("GET /v1/sandboxes", { query: { ...query, course, sort } });
    const table = records("Sandboxes", sandboxes, [
      ["Learner", (sandbox) => learnerName({ ...sandbox, sandbox: sandbox.id }), "main"],
      !course && ["Course", (sandbox) => clipped(sandbox.course ?? "–")],
      ["Database", database],
      ["Size", ({ storage_bytes }) => size(storage_bytes), "number"],
      ["Last used", ({ used, last_used_at }) => (used ? moment(last_used_at) : h("span", "quiet", "never"))],
      ["Expires", ({ expires_at }) => day(expires_at)],
      ["Actions", actions, "actions"],
    ]);
    const none = query.search ? "No sandbox matches." : "Nobody is enrolled yet.";
    return { total, content: [totals && totalCards(totals), sandboxes.length > 0 ? table : empty(none)] };
  });
  const order = h("select", { ariaLabel: "Order", onchange: () => list.change({ sort: order.value }) }, options(orders, here().sort));
  const add = manages && button("Enrol a roster", () => enrol(group).then(() => list.loader.reload()), { className: "primary" });
  return h("div", "stack", bar(list.searchBox(), order, h("div", "bar end", list.refreshButton(), add)), list.loader.dom);
}
