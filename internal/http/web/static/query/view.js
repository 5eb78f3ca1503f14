// The view in which a learner writes and runs queries. It lives on while other views are shown.

/** @import { Workbench } from "../sandbox/workbench.js" */
import { h, quiet, section } from "../ui/dom.js";
import { steadyLoader } from "../ui/loader.js";
import { schemaList } from "./schema.js";
import { scriptList } from "./scripts.js";
import { Tabs } from "./tabs.js";

/** The least time between two readings of the lists for a learner who has been elsewhere. That of the schema takes a connection. */
const refreshPause = 30_000;

/**
 * @param {Workbench} bench
 * @param {Tabs} tabs
 */
function listen(bench, tabs) {
  const signal = bench.left;
  let refreshed = Date.now();
  let timer = 0;
  function refresh() {
    refreshed = Date.now();
    bench.emit("scripts", "schema");
  }
  /** The learner may come back from another client, or another window. */
  function onFocus() {
    bench.emit("sessions");
    clearTimeout(timer);
    timer = window.setTimeout(refresh, refreshed + refreshPause - Date.now());
  }
  /** @param {KeyboardEvent} event */
  function onKey(event) {
    if (!(event.ctrlKey || event.metaKey) || event.altKey || !tabs.dom.isConnected || document.querySelector("dialog")) return;
    const tab = tabs.current;
    const key = event.key.toLowerCase();
    if (key !== "enter" && key !== "s") return;
    event.preventDefault();
    event.stopPropagation();
    if (event.repeat) return;
    if (key === "s") void tab.save();
    else void (event.shiftKey ? tab.runner.runAll() : tab.runner.runStatement());
  }
  function flush() {
    for (const tab of tabs.all) tab.flush();
  }
  function onHide() {
    flush();
    for (const tab of tabs.all) tab.runner.session.close();
  }
  window.addEventListener("keydown", onKey, { signal, capture: true });
  window.addEventListener("focus", onFocus, { signal });
  document.addEventListener("visibilitychange", () => (document.hidden ? flush() : bench.emit("sessions")), { signal });
  window.addEventListener("beforeunload", (event) => tabs.all.some((tab) => tab.atRisk()) && event.preventDefault(), { signal });
  window.addEventListener("pagehide", onHide, { signal });
  signal.addEventListener("abort", () => {
    clearTimeout(timer);
    for (const tab of tabs.all) tab.close();
  });
}

/**
 * @param {Workbench} bench
 * @param {Api<"Schema"> | undefined} first The schema, if it could be read.
 */
export function queryView(bench, first) {
  const objects = first?.objects ?? [];
  const example = objects[0] && objects[0].query + (bench.engine.tables ? ";" : "");
  const tabs = new Tabs(bench, example ?? bench.engine.example);
  const unfolded = new Set(objects.slice(0, 1).map((object) => object.name));
  let fresh = first;
  const schema = steadyLoader(
    async () => fresh ?? bench.schema(),
    (found) => {
      fresh = undefined;
      tabs.setSchema(found.objects ?? []);
      return schemaList(found, unfolded, (query) => tabs.current.runner.runText(query));
    },
  );

  listen(bench, tabs);
  bench.on("schema", () => schema.reload());
  bench.on("sessions", () => Promise.all(tabs.all.map((tab) => tab.runner.session.look())));
  const notice = bench.own && bench.sandbox.notice;
  const aside = h("aside", "stack roomy", section("Schema", schema.dom), section("Scripts", scriptList(bench)), notice && quiet(notice));
  return { tabs, dom: h("div", "query", tabs.dom, aside) };
}
