// Puts together the views of one sandbox, for its learner or for staff.

/** @import { Visitor } from "../frame.js" */
import { hasStatus } from "../api/failure.js";
import { frame } from "../frame.js";
import { loadLibraries } from "../libraries.js";
import { href } from "../place.js";
import { queryView } from "../query/view.js";
import { badge, clipped, h } from "../ui/dom.js";
import { recall } from "../ui/storage.js";
import { assignmentsView } from "./assignments.js";
import { diagramView } from "./diagram.js";
import { historyView } from "./history.js";
import { settingsView } from "./settings.js";
import { submissionsView } from "./submissions.js";
import { Workbench } from "./workbench.js";

/** @param {string} [course] */
const backLink = (course) => h("a", { href: recall("sessionStorage", "class") ?? href({ course: course ?? "" }) }, "← Back to the class");

/** @param {Api<"Sandbox">} sandbox */
function staffBanner({ name, learner, course, staff_copy }) {
  const whose = h("strong", {}, clipped(name || learner));
  const text = staff_copy
    ? ["This is the staff copy ", whose, "."]
    : ["This sandbox belongs to ", whose, ". What you run changes their data, under your name."];
  return h("div", "banner", backLink(course), h("p", {}, text));
}

/**
 * @param {Visitor} visitor
 * @param {string} id
 * @param {AbortSignal} left
 */
export async function openSandbox(visitor, id, left) {
  const { api } = visitor;
  const [sandbox, libraries] = await Promise.all([
    api.call("GET /v1/sandboxes/{id}", { id }).catch((error) => {
      if ([400, 403, 404].some((status) => hasStatus(error, status))) return undefined;
      throw error;
    }),
    loadLibraries(),
  ]);
  if (!sandbox) {
    const missing = () => h("div", "failure", h("p", {}, "This sandbox has been deleted, or it is not in your course."), backLink());
    return frame(visitor, { title: "No such sandbox", home: { sandbox: id }, views: [["query", "Sandbox", missing]] });
  }
  const bench = new Workbench(visitor, sandbox, libraries, left);
  // If this fails, the list of tables asks again and says why.
  const schema = await bench.schema().catch(() => undefined);
  left.throwIfAborted();
  const query = queryView(bench, schema);
  bench.tabs = query.tabs;

  function showQuery() {
    queueMicrotask(() => query.tabs.focus());
    return query.dom;
  }
  const { course, dataset, profile, frozen } = sandbox;
  const labels = [bench.engine.title, dataset, profile !== "default" && profile, course].map((label) => label && badge(label));
  const framed = frame(visitor, {
    title: sandbox.name || sandbox.learner,
    beside: [labels, frozen && badge("Frozen: read only", "warn")],
    banner: !bench.own && staffBanner(sandbox),
    home: { sandbox: id },
    views: [
      ["query", "Query", showQuery],
      Boolean(course) && ["assignments", "Assignments", () => assignmentsView(bench)],
      Boolean(course) && ["submissions", "Submissions", () => submissionsView(bench)],
      Boolean(bench.engine.tables) && ["diagram", "Diagram", () => diagramView(bench)],
      ["history", "History", () => historyView(bench)],
      ["sandbox", "Sandbox", () => settingsView(bench)],
    ],
  });
  return { ...framed, tabs: query.tabs };
}
