// The view in which a learner writes and runs queries. It lives on while other views are shown.

/** @import { Workbench } from "../sandbox/workbench.js" */
import { h, quiet, section } from "../ui/dom.js";
import { Loader } from "../ui/loader.js";
import { schemaList } from "./schema.js";
import { scriptList } from "./scripts.js";
import { Tabs } from "./tabs.js";

/**
 * @param {Tabs} tabs
 * @param {AbortSignal} signal
 */
function listen(tabs, signal) {
  const sessions = () => tabs.all.map((tab) => tab.runner.session);
  /** @param {KeyboardEvent} event */
  function onKey(event) {
    if (!(event.ctrlKey || event.metaKey) || event.altKey || !tabs.dom.isConnected || document.querySelector("dialog")) return;
    const tab = tabs.current;
    if (event.key === "Enter") void (event.shiftKey ? tab.runner.runAll() : tab.runner.runStatement());
    else if (event.key.toLowerCase() === "s") void tab.save();
    else return;
    event.preventDefault();
    event.stopPropagation();
  }
  function onHide() {
    for (const tab of tabs.all) tab.flush();
    for (const session of sessions()) session.close();
  }
  window.addEventListener("keydown", onKey, { signal, capture: true });
  window.addEventListener("beforeunload", (event) => sessions().some((session) => session.inTransaction) && event.preventDefault(), {
    signal,
  });
  window.addEventListener("pagehide", onHide, { signal });
  signal.addEventListener("abort", () => {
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
  const schema = new Loader(async () => {
    const found = fresh ?? (await bench.schema());
    fresh = undefined;
    tabs.setSchema(found.objects ?? []);
    return schemaList(found, unfolded, (query) => tabs.current.runner.runText(query));
  });

  listen(tabs, bench.left);
  bench.on("schema", () => schema.reload());
  bench.on("sessions", () => Promise.all(tabs.all.map((tab) => tab.runner.session.look())));
  const notice = bench.own && bench.sandbox.notice;
  const aside = h("aside", "stack roomy", section("Schema", schema.dom), section("Scripts", scriptList(bench)), notice && quiet(notice));
  return { tabs, dom: h("div", "query", tabs.dom, aside) };
}
