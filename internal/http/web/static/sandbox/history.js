/** @import { Workbench } from "./workbench.js" */
import { badge, button, empty, h, quiet } from "../ui/dom.js";
import { checkbox } from "../ui/form.js";
import { duration, moment, shorten } from "../ui/format.js";
import { Loader } from "../ui/loader.js";
import { records } from "../ui/table.js";

const outcomes = /** @type {const} */ ({ ok: ["OK", "good"], error: ["Error", "bad"], refused: ["Refused", "warn"] });

/** @param {Api<"HistoryEntry">} entry */
function origin({ staff, tutor, source }) {
  // A learner chooses their tutor's name, and could choose an instructor's.
  if (staff || tutor) return badge(shorten(staff ? `Staff: ${staff}` : `Tutor: ${tutor}`, 40), "info");
  return source === "wire" ? "Own client" : "Page or API";
}

/** @param {Workbench} bench */
export function historyView(bench) {
  const failedOnly = h("input", { onchange: () => list.reload() });
  const notice = quiet();
  const list = new Loader(async () => {
    const history = await bench.api.call("GET /v1/sandboxes/{id}/history", { id: bench.id });
    const kept = history.kept || history.entries.length > 0;
    notice.textContent = kept
      ? (bench.own && history.notice) || ""
      : "This sandbox keeps no history, so these are only the runs since you opened the page.";
    const entries = (kept ? history.entries : bench.runs).filter(({ outcome }) => !failedOnly.checked || outcome !== "ok");
    if (entries.length === 0) return empty(failedOnly.checked ? "Nothing has failed." : "Nothing has been run yet.");
    return records("History", entries, [
      ["Statement", ({ statement, error }) => [h("code", {}, shorten(statement, 600)), error && h("p", "error-text", error)], "main"],
      ["Outcome", ({ outcome }) => badge(outcomes[outcome][0], outcomes[outcome][1])],
      ["When", ({ time }) => moment(time)],
      ["Took", ({ duration_ms }) => duration(duration_ms), "number"],
      ["From", origin],
      [
        "Actions",
        ({ statement }) => button("Open", () => bench.openTab({ text: statement }), { className: "small", title: "Open in a new tab" }),
        "actions",
      ],
    ]);
  });
  return h(
    "div",
    "stack",
    h(
      "div",
      "bar",
      notice,
      h(
        "div",
        "bar end",
        checkbox("Only what failed", failedOnly),
        button("Refresh", () => list.reload()),
      ),
    ),
    list.dom,
  );
}
